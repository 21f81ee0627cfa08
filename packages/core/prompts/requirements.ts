import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { FIRST_WORDING, WORDING } from "../state/wording.ts";
import { amendmentsOf } from "../state/words.ts";
import { askingParts } from "./request-parts.ts";

export interface Requirement {
  readonly id: string;
  readonly text: string;
}

const LIST_ITEM = /^\s*(?:[-*+•]|\d+[.)])\s+/;
const FENCE = /^\s*(?:```|~~~)/;

/** In the first wording, every part of a request is a requirement. */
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

/** What the verifier checks: what the request asks for, each constraint, and each amendment. */
export function requirementsOf(brief: {
  readonly request: string;
  readonly constraints: readonly string[];
  readonly amendments?: readonly string[];
  readonly wording?: number;
}): Requirement[] {
  const partsOf = (brief.wording ?? WORDING) === FIRST_WORDING ? paragraphsAndItems : askingParts;
  return [...partsOf(brief.request), ...brief.constraints, ...(brief.amendments ?? [])].map((text, index) => ({
    id: `R${index + 1}`,
    text,
  }));
}

/** With the amendments that came before the seq `before`. A child team answers only for the task that it was given. */
export function requirementsNow(state: Run, verifier?: Task, before: number = Number.POSITIVE_INFINITY): Requirement[] {
  const amendments = amendmentsOf(state).flatMap(({ seq, text }) => (seq < before ? text : []));
  return requirementsOf({
    ...state.context,
    request: verifier?.teamStep?.step.task ?? state.context.request,
    amendments,
  });
}
