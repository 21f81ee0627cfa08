import { once } from "node:events";
import type { Worker } from "node:worker_threads";

const HEAP_MB = 512;

/**
 * For work whose cost an outsider's input decides, such as a model's regular expression: only a thread can be stopped
 * in the middle of it. The work is given as text, so that it runs alike from source and from the build.
 */
export class Thread<Question, Answer> {
  readonly #worker: Worker;

  /** `work` is the source of a function that takes a question, and `data`, and returns the answer. */
  constructor(work: string, data: unknown) {
    const source = `
      const { parentPort, workerData } = require("node:worker_threads");
      parentPort.on("message", async (question) => parentPort.postMessage(await (${work})(question, workerData)));`;
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_MB };
    // Loaded only now, since most runs need no thread.
    const threads = process.getBuiltinModule("node:worker_threads");
    this.#worker = new threads.Worker(source, { eval: true, execArgv: [], workerData: data, resourceLimits });
    this.#worker.on("error", () => {});
  }

  /** Undefined if the work threw, or ran out of time or memory. One question is open at a time. */
  async ask(question: Question, timeoutMs: number, signal: AbortSignal): Promise<Answer | undefined> {
    signal.throwIfAborted();
    const control = new AbortController();
    const stop = (): void => control.abort();
    const timer = setTimeout(stop, timeoutMs);
    signal.addEventListener("abort", stop);
    try {
      this.#worker.postMessage(question);
      return (await once(this.#worker, "message", { signal: control.signal }))[0] as Answer;
    } catch {
      signal.throwIfAborted();
      return undefined;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
