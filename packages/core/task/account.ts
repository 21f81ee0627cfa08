import type { Result } from "../state/result.ts";
import type { Run } from "../state/run.ts";
import { resultStep } from "../team/root-steps.ts";
import { commitSubject } from "./commit-subject.ts";

/** The beginnings of its words, so that "adds" meets "added". */
const stemsOf = (subject = ""): Set<string> =>
  new Set(subject.toLowerCase().match(/(?<![\p{L}\p{N}])(?!the\b|and\b)[\p{L}\p{N}]{3}/gu));

function retells(later: Result, earlier: Result): boolean {
  const told = [...stemsOf(commitSubject(earlier.output))];
  const again = stemsOf(commitSubject(later.output));
  return told.filter((stem) => again.has(stem)).length >= told.length / 2;
}

/**
 * An agent that was sent back may reply with only what it mended. This is its earlier result in that case, which tells of the
 * work since a person last spoke.
 */
export function earlierAccount(state: Run): Result | undefined {
  const task = state.root?.taskOf(resultStep(state.team));
  if (task?.role === undefined || !task.result || task.context.reworks === 0) return undefined;
  const sinceSeq = Math.max(task.context.openedSeq, state.words.at(-1)?.seq ?? 0);
  let account: Result | undefined;
  for (const result of state.results.values()) {
    if (result.task === task && result.version > sinceSeq && (!account || retells(result, account))) account = result;
  }
  return account === task.result ? undefined : account;
}
