import type { RunEntry, RunStatus, Summary, TaskStatus, TaskSummary } from "../../../schemas/types.ts";
import { remembering } from "../remember.ts";
import type { OpenQuestion, Run } from "../state/run.ts";
import type { RunContext } from "../state/run-chart.ts";
import { usageTotal } from "../state/spending.ts";
import type { PersonMessage } from "../state/talk.ts";
import type { Task } from "../state/task.ts";
import { isUndone } from "../state/undo.ts";
import { dueAt } from "../state/wait.ts";
import { amendmentsOf } from "../state/words.ts";
import { excerpt } from "../text.ts";
import { parseArguments } from "../toolset/arguments.ts";

const TITLE_CHARS = 100;

const starterOf = ({ context: { startedBy } }: Run): Pick<RunEntry, "startedBy"> =>
  startedBy === undefined ? {} : { startedBy };

export function statusOf({ phase, waits, busy, comparison }: Run): RunStatus {
  if (phase === "cancelling") return "running";
  // A task whose wait does not rest is busy.
  return phase === "running" && waits.size > 0 && busy.size === 0 && !comparison ? "waiting" : phase;
}

export function taskStatus(state: Run, task: Task): TaskStatus {
  if (task.isPassedOver) return "skipped";
  // Its verdict had to be made again, and could not be.
  if (task.state === "completed" && task.context.error) return "failed";
  if (task.hasEnded) return task.state as TaskStatus;
  // A spent budget ends the run around its unfinished tasks.
  if (state.hasEnded) return task.isUnstarted ? "skipped" : "failed";
  return task.isUnstarted ? "pending" : task.is("waiting") ? "waiting" : "running";
}

function summarizeTask(state: Run, task: Task): TaskSummary {
  const { id, step, role, plan, parent, context, spending } = task;
  const isStep = plan?.owner ? !task.isDelegated && !task.partOf : state.team.plan !== undefined && !step.verifies;
  return {
    id,
    ...(isStep && { step: step.id }),
    ...(role !== undefined && { role }),
    ...(task.tool !== undefined && { tool: task.tool }),
    ...(task.kind.hasParts && { items: task.everyPlan[0]?.context.steps.size ?? 0 }),
    ...(parent && { parent: parent.id }),
    attempts: context.attempts,
    status: taskStatus(state, task),
    ...(context.error && { error: context.error }),
    ...(role !== undefined && { usage: usageTotal(spending) }),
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

function withReply({ text, reply }: PersonMessage): NonNullable<Summary["messages"]> {
  const said = { from: "person", text } as const;
  return reply === undefined ? [said] : [said, { from: "agent", text: reply }];
}

/** A log cannot tell whether a process is at work, so `live` is for the caller to set. */
export function summarize(state: Run): Summary {
  const { request, constraints, attachments, team, output, error } = state.context;
  const tasks = state.steps;
  // The result that was kept of a run with unmet requirements is no longer current, but it is what the user gets.
  const shown = (task: Task): readonly string[] =>
    (task.context.error?.code === "unmet_requirements" ? task.lastResult : task.result)?.assumptions ?? [];
  const open = state.phase === "running" ? [...state.questions.values()] : [];
  return {
    id: state.id,
    team: team.name,
    ...starterOf(state),
    status: statusOf(state),
    live: false,
    undone: isUndone(state),
    request,
    constraints: [...constraints],
    amendments: amendmentsOf(state).map(({ text }) => text),
    ...(state.talk.all.length > 0 && { messages: state.talk.all.flatMap(withReply) }),
    ...(attachments.length > 0 && { attachments: attachments.map(({ name }) => name) }),
    context: { ...state.context.labels },
    ...(state.context.branch !== undefined && { branch: state.context.branch }),
    ...(output !== undefined && { output }),
    ...(error && { error }),
    tasks: tasks.map((task) => summarizeTask(state, task)),
    assumptions: tasks.flatMap((task) => shown(task).map((text) => ({ task: task.id, text }))),
    questions: open.map(summarizeQuestion),
    effects: state.ledger.lines,
    ...(state.replies.length > 0 && {
      replies: state.replies.map(({ task = "", by = "", data: { question, reply } }) => ({
        question,
        task,
        by,
        reply,
      })),
    }),
    usage: usageTotal(state.spending),
  };
}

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
    openQuestions: state.phase === "running" ? state.questions.size : 0,
    live: status === "running" && !state.isDormant,
    workspace: context.workspace,
    ...opening,
    ...(due && { dueAt: due }),
  };
}
