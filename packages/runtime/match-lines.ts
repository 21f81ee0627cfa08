import { createContext, Script } from "node:vm";
import { messageOf } from "../../schemas/errors.ts";

/** Ample for the longest stored result, and short enough that a pattern which backtracks holds up no other run. */
const LIMIT_MS = 250;

const script = new Script("work()");
let context: { work?: (() => number[]) | undefined } | undefined;

/** The indexes of the lines that match a model's pattern. Only the time limit of a script can stop a regex. */
export function matchLines(pattern: string, lines: readonly string[]): number[] | { problem: string } {
  context ??= createContext();
  try {
    const regex = pattern.startsWith("(?i)") ? new RegExp(pattern.slice(4), "i") : new RegExp(pattern);
    context.work = () => lines.flatMap((line, index) => (regex.test(line) ? index : []));
    return script.runInContext(context, { timeout: LIMIT_MS });
  } catch (error) {
    return { problem: error instanceof SyntaxError ? messageOf(error) : "it takes too long to match" };
  } finally {
    context.work = undefined;
  }
}
