import type { Run } from "../state/run.ts";
import { amendmentsOf } from "../state/words.ts";
import { earlierAccount } from "../task/account.ts";
import { commitSubject } from "../task/commit-subject.ts";
import { resultStep } from "../team/root-steps.ts";
import { excerpt } from "../text.ts";

const TITLE_CHARS = 300;

/** What a run on a branch of its own commits each time that it completes. */
export interface BranchCommit {
  readonly run: string;
  readonly task: string;
  readonly subject: string | undefined;
  readonly title: string;
  /** Of the latest result. It tells one completion from another, and an answer to a question leaves it as it is. */
  readonly resultSeq: number;
}

export function branchCommitOf(state: Run): BranchCommit | undefined {
  const { branch, output = null, request, team } = state.context;
  if (branch === undefined || state.phase !== "completed") return undefined;
  const title = excerpt(amendmentsOf(state).at(-1)?.text ?? request, TITLE_CHARS);
  const resultSeq = state.steps.reduce((latest, { result }) => Math.max(latest, result?.version ?? 0), 0);
  const subject = commitSubject(earlierAccount(state)?.output ?? output);
  return { run: state.id, task: resultStep(team), subject, title, resultSeq };
}
