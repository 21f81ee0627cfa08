import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Refusal } from "../refusal.ts";

const MATCH_TIMEOUT_MS = 5000;
const SHOWN_LINE_CHARS = 300;
const MAX_MATCHES_PER_FILE = 5000;

export interface Match {
  readonly line: number;
  readonly text: string;
}

// Given as text, so that it runs alike from source, from the build and from a user's bundle.
const THREAD = `
const { parentPort, workerData: pattern } = require("node:worker_threads");
parentPort.on("message", (content) => {
  const matches = [];
  for (const [index, line] of content.split(/\\r?\\n/).entries()) {
    const at = line.search(pattern);
    if (at < 0) continue;
    const from = line.length > ${SHOWN_LINE_CHARS} ? Math.max(0, at - ${SHOWN_LINE_CHARS / 3}) : 0;
    const text = line.slice(from, from + ${SHOWN_LINE_CHARS}).toWellFormed();
    if (matches.push({ line: index + 1, text }) === ${MAX_MATCHES_PER_FILE}) break;
  }
  parentPort.postMessage(matches);
});`;

/** Runs a model's regular expression in a thread of its own: some take years, and nothing else can stop one. */
export class Matcher {
  readonly #thread: Worker;
  readonly #timeoutMs: number;

  constructor(pattern: RegExp, timeoutMs: number = MATCH_TIMEOUT_MS) {
    this.#thread = new Worker(THREAD, { eval: true, execArgv: [], workerData: pattern });
    this.#thread.on("error", () => {});
    this.#timeoutMs = timeoutMs;
  }

  async match(content: string, signal: AbortSignal): Promise<Match[]> {
    signal.throwIfAborted();
    const control = new AbortController();
    const stop = (): void => control.abort();
    const timer = setTimeout(stop, this.#timeoutMs);
    signal.addEventListener("abort", stop);
    try {
      this.#thread.postMessage(content);
      const [matches] = await once(this.#thread, "message", { signal: control.signal });
      return matches as Match[];
    } catch {
      throw new Refusal(
        "The pattern takes too long to match. Write a simpler one, with no repetition inside a repetition.",
      );
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }

  async close(): Promise<void> {
    await this.#thread.terminate();
  }
}
