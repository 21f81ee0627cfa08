/** Well inside the minute after which proxies commonly drop a silent connection. */
const KEEP_ALIVE_MS = 15_000;

/** A body that is pulled from `chunks` as fast as it is read, with `filler` between them while they are slow. */
export function keptAlive(chunks: AsyncGenerator<string, void>, filler: string): ReadableStream<Uint8Array> {
  let timer: NodeJS.Timeout | undefined;
  let isCancelled = false;
  return new ReadableStream({
    async pull(controller) {
      timer = setInterval(() => controller.enqueue(Buffer.from(filler)), KEEP_ALIVE_MS);
      const { done, value } = await chunks.next().finally(() => clearInterval(timer));
      if (isCancelled) return;
      if (done) controller.close();
      else controller.enqueue(Buffer.from(value));
    },
    cancel() {
      isCancelled = true;
      clearInterval(timer);
      chunks.return().catch(() => {});
    },
  });
}
