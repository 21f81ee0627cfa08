import type { RunEntry, Summary, TaskSummary } from "../../../schemas/types.ts";
import type { LeftBatch } from "../state/batches.ts";
import type { OpenQuestion, Run } from "../state/run.ts";
import { usageTotal } from "../state/spending.ts";
import type { PersonMessage } from "../state/talk.ts";
import type { Task } from "../state/task.ts";
import { isUndone } from "../state/undo.ts";
import { timeOf } from "../state/wait.ts";
import { amendmentsOf } from "../state/words.ts";
import { timeAt } from "../task/backoff.ts";
import { parseArguments } from "../toolset/arguments.ts";
import { childRunId, idWithin, runOf, seenFrom } from "./child-runs.ts";
import { childRunStatus, isTakenBack, statusOf, taskStatus } from "./status.ts";

export const starterOf = ({ context: { startedBy } }: Run): Pick<RunEntry, "startedBy"> =>
  startedBy === undefined ? {} : { startedBy };

function summarizeTask(state: Run, task: Task): TaskSummary {
  const { step, kind, role, parent, context, spending, teamStep } = task;
  const isTeams = parent === teamStep;
  const isStep = isTeams ? state.teamOf(task).plan !== undefined && !step.verifies : !task.isDelegated && !task.partOf;
  const run = childRunId(state, task);
  const team = kind.hasParts ? undefined : kind.team?.(step);
  return {
    id: idWithin(task),
    ...(isStep && { step: step.id }),
    ...(role !== undefined && { role }),
    ...(task.tool !== undefined && { tool: task.tool }),
    ...(kind.hasParts && { items: task.everyPlan[0]?.context.steps.size ?? 0 }),
    ...(team !== undefined && { team }),
    ...(run && { run }),
    ...(kind.onlyWaits && !kind.hasParts && { wait: kind.gist(step) }),
    ...(parent && !isTeams && { parent: idWithin(parent) }),
    attempts: context.attempts,
    status: taskStatus(state, task),
    ...(isTakenBack(state, task) && { compensated: true }),
    ...(context.error && { error: context.error }),
    ...((role !== undefined || run) && { usage: usageTotal(spending) }),
  };
}

function summarizeQuestion({
  id,
  kind,
  text,
  options,
  task,
  topic,
  call,
  tool,
  groups,
  mayRepeat,
  expiresAt,
}: OpenQuestion): Summary["questions"][number] {
  const made = topic === "call" ? task.context.calls.find((each) => each.id === call) : undefined;
  return {
    id,
    kind,
    text,
    options,
    task: task.id,
    topic,
    ...(groups && { groups }),
    ...(mayRepeat && { mayRepeat }),
    ...(expiresAt && { expiresAt }),
    ...(made && {
      tool: tool ?? made.name,
      args: ((tool ?? made.name) === made.name && parseArguments(made.arguments)) || {},
    }),
  };
}

export function withReply({ text, reply }: PersonMessage): NonNullable<Summary["messages"]> {
  const said = { from: "person", text } as const;
  return reply === undefined ? [said] : [said, { from: "agent", text: reply }];
}

function stepWaits(state: Run, task: Task): Summary["waits"] {
  const waits = (state.mayMove(task) && state.waits.get(task)) || [];
  const { waitingFor, batch } = task.context;
  if (waits.length > 0 && waitingFor === "batch" && batch?.sentMs)
    return [{ task: task.id, batchedAt: timeAt(batch.sentMs) }];
  return waits.flatMap(({ ofStep, untilMs }) => {
    const until = timeOf({ untilMs });
    return ofStep
      ? { task: task.id, ...(until && { until }), ...(ofStep.name !== undefined && { for: ofStep.name }) }
      : [];
  });
}

/** The result that was kept of a run with unmet requirements is no longer current, but it is what the user gets. */
export function assumptionsOf(task: Task): Summary["assumptions"] {
  const result = task.context.error?.code === "unmet_requirements" ? task.lastResult : task.result;
  return (result?.assumptions ?? []).map((text) => ({ task: task.id, text }));
}

const summarizeLeft = ({ id, sentMs, calls }: LeftBatch): NonNullable<Summary["leftBatches"]>[number] => ({
  ...(id !== undefined && { id }),
  sentAt: timeAt(sentMs),
  calls,
});

type Own = Pick<
  Summary,
  "id" | "team" | "parent" | "status" | "messages" | "leftBatches" | "output" | "error" | "usage"
>;

function ofRun(state: Run): Own {
  const { output, error } = state.context;
  return {
    id: state.id,
    team: state.team.name,
    status: statusOf(state),
    ...(state.talk.all.length > 0 && { messages: state.talk.all.flatMap(withReply) }),
    ...(state.batches.left.size > 0 && { leftBatches: [...state.batches.left.values()].map(summarizeLeft) }),
    ...(output !== undefined && { output }),
    ...(error && { error }),
    usage: usageTotal(state.spending),
  };
}

function ofChildRun(state: Run, step: Task): Own {
  const status = childRunStatus(state, step);
  const error = status === "failed" ? (step.context.error ?? state.context.error) : undefined;
  return {
    id: childRunId(state, step) ?? state.id,
    team: state.teamUnder(step).name,
    parent: runOf(state, step),
    status,
    ...(step.result && { output: step.result.output }),
    ...(error && { error }),
    usage: usageTotal(step.spending),
  };
}

/**
 * The run or, with `within`, the child run of that step. A log cannot tell whether a process is at work, so `live` is
 * for the caller to set.
 */
export function summarize(state: Run, within?: Task): Summary {
  const { request, constraints, attachments } = state.context;
  const { steps } = state;
  const here = <Item extends { task: string }>(items: readonly Item[]): Item[] =>
    items.flatMap((item) => {
      const task = state.tasks.get(item.task);
      const seen = task && seenFrom(within, task);
      return seen ? { ...item, task: idWithin(seen) } : [];
    });
  const replies = here(
    state.replies.flatMap(({ task = "", by, data: { question, byName, reply } }) =>
      by ? { question, task, by, ...(byName && { byName }), reply } : [],
    ),
  );
  const { id, team, status, usage, ...rest } = within ? ofChildRun(state, within) : ofRun(state);
  return {
    id,
    team,
    ...starterOf(state),
    status,
    live: false,
    undone: isUndone(state),
    request,
    constraints: [...constraints],
    amendments: amendmentsOf(state).map(({ text }) => text),
    ...(attachments.length > 0 && { attachments: attachments.map(({ name }) => name) }),
    context: { ...state.context.labels },
    ...(state.context.branch !== undefined && { branch: state.context.branch }),
    ...rest,
    tasks: steps.filter(({ teamStep }) => teamStep === within).map((task) => summarizeTask(state, task)),
    assumptions: here(steps.flatMap(assumptionsOf)),
    questions: here(state.openQuestions.map(summarizeQuestion)),
    waits: here([...state.waits.keys()].flatMap((task) => stepWaits(state, task))),
    effects: here(state.ledger.lines),
    ...(replies.length > 0 && { replies }),
    usage,
  };
}
