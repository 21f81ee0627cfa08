import { messageOf } from "../../schemas/errors.ts";
import { withinTime } from "./within-time.ts";

/** The indexes of the lines that match a model's pattern. */
export function matchLines(pattern: string, lines: readonly string[]): number[] | { problem: string } {
  try {
    const regex = pattern.startsWith("(?i)") ? new RegExp(pattern.slice(4), "i") : new RegExp(pattern);
    const chars = lines.reduce((sum, line) => sum + line.length + 1, 0);
    const found = withinTime(chars, () => [...lines.keys()].filter((index) => regex.test(lines[index] ?? "")));
    return found?.result ?? { problem: "it takes too long to match" };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
