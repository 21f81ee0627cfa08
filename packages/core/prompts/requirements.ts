import type { Run } from "../state/run.ts";
import { amendmentsOf } from "../state/words.ts";

export interface Requirement {
  readonly id: string;
  readonly text: string;
}

const LIST_ITEM = /^\s*(?:[-*+•]|\d+[.)])\s+/;
const FENCE = /^\s*(?:```|~~~)/;

function paragraphsAndItems(request: string): string[] {
  const parts: string[][] = [[]];
  let inCode = false;
  for (const line of request.split(/\r\n|\r|\n/)) {
    if (FENCE.test(line)) inCode = !inCode;
    if (!inCode && (line.trim() === "" || LIST_ITEM.test(line))) parts.push([line.replace(LIST_ITEM, "")]);
    else parts.at(-1)?.push(line);
  }
  return parts.map((lines) => lines.join("\n").trim()).filter(Boolean);
}

/** What the verifier checks: the request's paragraphs and list items, each constraint, and each amendment. */
export function requirementsOf(brief: {
  readonly request: string;
  readonly constraints: readonly string[];
  readonly amendments?: readonly string[];
}): Requirement[] {
  return [...paragraphsAndItems(brief.request), ...brief.constraints, ...(brief.amendments ?? [])].map(
    (text, index) => ({
      id: `R${index + 1}`,
      text,
    }),
  );
}

/** With the amendments that came before the seq `before`. */
export function requirementsNow(state: Run, before: number = Number.POSITIVE_INFINITY): Requirement[] {
  const amendments = amendmentsOf(state).flatMap(({ seq, text }) => (seq < before ? text : []));
  return requirementsOf({ ...state.context, amendments });
}
