import { getHeapStatistics } from "node:v8";

const CHECK_MS = 5000;
/** Less growth than this since the last time is not worth a full collection. */
const MIN_GROWTH_BYTES = 32 * 1024 * 1024;

/** The inspector is the one supported way to ask V8 for a collection that also shrinks the heap. It opens no port. */
async function shrinkHeap(): Promise<void> {
  const session = new (await import("node:inspector/promises")).Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage").finally(() => session.disconnect());
}

/** After a burst of work V8 keeps a heap many times the size of what is in it, and may do so for minutes. */
export function giveBackMemoryWhen(isIdle: () => boolean): void {
  const heapBytes = (): number => getHeapStatistics().total_heap_size;
  let keptBytes = heapBytes();
  let wasIdle = false;
  setInterval(async () => {
    const staysIdle = wasIdle && isIdle();
    wasIdle = isIdle();
    if (!staysIdle || heapBytes() < keptBytes + MIN_GROWTH_BYTES) return;
    // Node may have been built without the inspector.
    await shrinkHeap().catch(() => {});
    keptBytes = heapBytes();
  }, CHECK_MS).unref();
}
