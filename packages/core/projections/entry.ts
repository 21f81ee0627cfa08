import type { RunEntry } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { remembering } from "../remember.ts";
import type { Run } from "../state/run.ts";
import type { RunContext } from "../state/run-chart.ts";
import { usageTotal } from "../state/spending.ts";
import type { Task } from "../state/task.ts";
import { shareOf, tenantOf } from "../state/tenant.ts";
import { teamStepsOf } from "../state/under-review.ts";
import { undonePart } from "../state/undo.ts";
import { dueAt, earliestMs, timeOf, type Wait, waitsOf } from "../state/wait.ts";
import { excerpt } from "../text.ts";
import { nthChildRunId, runOf } from "./child-runs.ts";
import { childRunStatus, statusOf } from "./status.ts";
import { starterOf } from "./summary.ts";

const TITLE_CHARS = 100;
const AWAITED_NAMES = 5;

const titleOf = (request: string): string =>
  excerpt(
    request
      .trimStart()
      .slice(0, 10 * TITLE_CHARS)
      .split(/\n\s*\n|\n(?=\s*[-*] )/, 1)[0] ?? "",
    TITLE_CHARS,
  );

function awaitsOf(all: readonly Wait[]): Pick<RunEntry, "awaits"> {
  const waits = all.filter(({ ofStep }) => ofStep);
  const names = new Set(waits.flatMap(({ ofStep }) => ofStep?.name ?? []));
  const until = timeOf({ untilMs: earliestMs(waits) });
  return waits.length > 0 ? { awaits: { for: [...names].slice(0, AWAITED_NAMES), ...(until && { until }) } } : {};
}

function askedOf({ openQuestions }: Run): Pick<RunEntry, "askedOf"> {
  if (!openQuestions.some(({ groups }) => groups?.length)) return {};
  const counts = new Map<string, { groups: string[]; count: number }>();
  for (const { groups = [] } of openQuestions)
    kept(counts, JSON.stringify(groups), () => ({ groups, count: 0 })).count++;
  return { askedOf: [...counts.values()] };
}

const openings = remembering<
  RunContext,
  Pick<RunEntry, "title" | "tenant" | "share" | "context" | "startedAt" | "startedBy" | "childTeams">
>();

export function entryOf(state: Run): RunEntry {
  const { context } = state;
  const status = statusOf(state);
  const due = dueAt(state);
  const undone = undonePart(state);
  const { inherited, outlay } = state;
  const opening = openings(context, [], () => ({
    title: titleOf(context.request),
    ...(tenantOf(state) !== undefined && { tenant: tenantOf(state), share: shareOf(state) }),
    ...(Object.keys(context.labels).length > 0 && { context: context.labels }),
    startedAt: context.startedAt,
    ...starterOf(state),
    ...(state.team.teams && { childTeams: Object.keys(state.team.teams) }),
  }));
  return {
    id: state.id,
    team: state.team.name,
    status,
    updatedAt: state.updatedAt,
    seq: state.seq,
    openQuestions: state.questions.size > 0 ? state.openQuestions.length : 0,
    ...(state.questions.size > 0 && askedOf(state)),
    live: status === "running" && !state.isDormant,
    workspace: context.workspace,
    ...opening,
    ...(status !== "running" && { usage: usageTotal(state.spending) }),
    ...(status === "failed" && { error: context.error?.code }),
    ...(state.isDormant && status !== "completed" && { dormant: true }),
    ...(undone && { undone }),
    ...(inherited && { inherited: usageTotal(inherited) }),
    ...(outlay && { outlay }),
    ...(status === "waiting" && awaitsOf(waitsOf(state))),
    ...(due && { dueAt: due }),
  };
}

/** Those of its child runs, in the order in which they began. No store keeps them. */
export function childEntriesOf(state: Run): RunEntry[] {
  const { title, tenant, context, startedBy, updatedAt, seq } = entryOf(state);
  const waitsInside = new Map<Task, Wait[]>();
  for (const [task, waits] of state.waits)
    for (const step of teamStepsOf(task)) kept(waitsInside, step, (): Wait[] => []).push(...waits);
  return state.teamSteps.map((step, index) => {
    const status = childRunStatus(state, step);
    return {
      id: nthChildRunId(state.id, index + 1),
      team: state.teamUnder(step).name,
      parent: runOf(state, step),
      status,
      ...(status === "failed" && { error: (step.context.error ?? state.context.error)?.code }),
      ...(tenant !== undefined && { tenant }),
      title: titleOf(step.kind.gist(step.step) ?? title),
      ...(context && { context }),
      startedAt: step.everyPlan[0]?.startedAt ?? updatedAt,
      ...(startedBy !== undefined && { startedBy }),
      updatedAt,
      seq,
      openQuestions: 0,
      ...(status === "waiting" && awaitsOf(waitsInside.get(step) ?? [])),
    };
  });
}
