import type { Run } from "../state/run.ts";
import { amendmentsOf } from "../state/words.ts";
import { earlierAccount } from "../task/account.ts";
import { commitSubject } from "../task/commit-subject.ts";
import { resultStep } from "../team/root-steps.ts";
import { excerpt } from "../text.ts";

const TITLE_CHARS = 300;

/** What a run on a branch of its own commits each time that it completes, or is undone or redone. */
export interface BranchCommit {
  readonly run: string;
  readonly task: string;
  readonly subject: string | undefined;
  readonly title: string;
  /** Of the latest result or undo. It tells one commit from another, and an answer to a question leaves it as it is. */
  readonly resultSeq: number;
}

function subjectOfUndo({ type, data }: Run["undos"][number]): string {
  if (type === "run.redone") return "Redo the work that was undone";
  return "last" in data && data.last ? "Undo the latest work of the run" : "Undo the work of the run";
}

export function branchCommitOf(state: Run): BranchCommit | undefined {
  const { branch, output = null, request, team, resumedSeq } = state.context;
  if (branch === undefined) return undefined;
  const undo = state.undos.at(-1);
  // Any other undo, and a redo, may leave unfinished work in the files.
  const isAllUndone = undo?.type === "run.undone" && !undo.data.last && undo.seq > resumedSeq;
  if (state.phase !== "completed" && !isAllUndone) return undefined;
  const about = { run: state.id, task: resultStep(team) };
  const resultSeq = state.steps.reduce((latest, { result }) => Math.max(latest, result?.version ?? 0), 0);
  if (undo && undo.seq > resultSeq) return { ...about, subject: subjectOfUndo(undo), title: "", resultSeq: undo.seq };
  const title = excerpt(amendmentsOf(state).at(-1)?.text ?? request, TITLE_CHARS);
  return { ...about, subject: commitSubject(earlierAccount(state)?.output ?? output), title, resultSeq };
}
