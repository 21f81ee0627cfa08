import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** How long an exiting process waits for one answer of the collector, and for all of them. */
const PATIENCE_MS = 1500;
const LONGEST_MS = 10_000;
const CHECK_MS = 50;

/** Resolves only if nothing listens there. The exporter would go on retrying such a collector for ten seconds. */
function refusal(endpoint: string | undefined, signal: AbortSignal): Promise<void> {
  return new Promise((refused) => {
    if (!endpoint || !/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint)) return;
    const { hostname, port, protocol } = new URL(endpoint);
    const host = hostname.replace(/^\[|\]$/g, "");
    const socket = connect({ host, port: Number(port) || (protocol === "https:" ? 443 : 80), signal });
    socket.on("connect", () => socket.destroy()).on("error", () => refused());
  });
}

async function silence(unansweredSinceMs: () => number | undefined, signal: AbortSignal): Promise<void> {
  const endMs = performance.now() + LONGEST_MS;
  const hasPatience = (nowMs: number): boolean => nowMs < endMs && nowMs - (unansweredSinceMs() ?? nowMs) < PATIENCE_MS;
  do await sleep(CHECK_MS, undefined, { signal });
  while (hasPatience(performance.now()));
}

/** Waits for the last exports for as long as the collector keeps answering. Returns whether they finished. */
export async function farewell(
  exports: Promise<unknown>,
  endpoint: string | undefined,
  unansweredSinceMs: () => number | undefined,
): Promise<boolean> {
  const over = new AbortController();
  const givenUp = Promise.race([refusal(endpoint, over.signal), silence(unansweredSinceMs, over.signal)]);
  try {
    return await Promise.race([exports.then(() => true), givenUp.then(() => false)]);
  } finally {
    over.abort();
  }
}
