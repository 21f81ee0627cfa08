import type { RunEntry } from "../../../schemas/types.ts";
import { remembering } from "../remember.ts";
import type { Run } from "../state/run.ts";
import type { RunContext } from "../state/run-chart.ts";
import { dueAt } from "../state/wait.ts";
import { excerpt } from "../text.ts";
import { statusOf } from "./status.ts";
import { starterOf } from "./summary.ts";

const TITLE_CHARS = 100;

const titleOf = (request: string): string =>
  excerpt(
    request
      .trimStart()
      .slice(0, 10 * TITLE_CHARS)
      .split(/\n\s*\n|\n(?=\s*[-*] )/, 1)[0] ?? "",
    TITLE_CHARS,
  );

const openings = remembering<RunContext, Pick<RunEntry, "title" | "context" | "startedAt" | "startedBy">>();

export function entryOf(state: Run): RunEntry {
  const { context } = state;
  const status = statusOf(state);
  const due = dueAt(state);
  const opening = openings(context, [], () => ({
    title: titleOf(context.request),
    ...(Object.keys(context.labels).length > 0 && { context: context.labels }),
    startedAt: context.startedAt,
    ...starterOf(state),
  }));
  return {
    id: state.id,
    team: state.team.name,
    status,
    updatedAt: state.updatedAt,
    seq: state.seq,
    openQuestions: state.questions.size > 0 ? state.openQuestions.length : 0,
    live: status === "running" && !state.isDormant,
    workspace: context.workspace,
    ...opening,
    ...(due && { dueAt: due }),
  };
}
