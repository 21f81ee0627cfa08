import { createContext, Script } from "node:vm";

/** Ample for any honest check, and short enough that a pattern which backtracks holds up no other run. */
const LIMIT_MS = 40;
const CHARS_PER_MS = 50_000;
/** One overrun may be a pause for garbage. */
const OVERRUNS = 2;
const MAX_TRIES = 10;

const script = new Script("work()");
let context: { work?: (() => unknown) | undefined } | undefined;

/**
 * Does work whose cost someone else's pattern or schema decides, on an input of `chars` characters. Undefined if it
 * takes too long. Only the time limit of a script can stop a regex. The work may be begun more than once.
 */
export function withinTime<Result>(chars: number, work: () => Result): { readonly result: Result } | undefined {
  context ??= createContext();
  const timeout = LIMIT_MS + Math.ceil(chars / CHARS_PER_MS);
  for (let tries = 0, overruns = 0; tries < MAX_TRIES && overruns < OVERRUNS; tries++) {
    const before = process.cpuUsage();
    context.work = work;
    try {
      return { result: script.runInContext(context, { timeout }) };
    } catch (error) {
      if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      // A process that was starved or suspended has not had its time.
      if (process.cpuUsage(before).user / 1000 > timeout / 2) overruns++;
    } finally {
      context.work = undefined;
    }
  }
  return undefined;
}

/** What a model is told of a value that could not be checked in time. */
export const tooSlowToCheck = (pattern?: string): string =>
  pattern === undefined
    ? "it takes too long to check against the schema. Give a smaller or plainer value"
    : `a text takes too long to check against the pattern ${JSON.stringify(pattern)}, which it most likely does not match`;
