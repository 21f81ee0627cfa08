import type { Event, Reply } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import { claimOf } from "../state/place.ts";
import type { Task } from "../state/task.ts";
import { asText, excerpt, shortList } from "../text.ts";

const QUOTED_CHARS = 300;
const MAX_NAMES = 8;

const idOf = ({ id }: Task): string => id;

export const brief = (text: string): string => excerpt(text, QUOTED_CHARS);

export const names = (tasks: Iterable<Task>): string => shortList(Array.from(tasks, idOf), MAX_NAMES);

export const unfinishedChildren = (task: Task): Task[] => task.plans.flatMap((plan) => [...plan.unfinished]);

export const takesTurns = (state: RunState, task: Task): boolean => claimOf(state, task) === "exclusive";

export const between = (earlier: Event, later: Event): string =>
  `${(Math.max(0, Date.parse(later.at) - Date.parse(earlier.at)) / 1000).toFixed(1)}s`;

const NOTES: Readonly<Record<string, string>> = {
  invalid_output: "had its result sent back as invalid",
  cut_off: "had a reply cut off at its length limit",
  prep_limit: "was told to stop reading and start",
  conflict: "could not be merged",
  unmerged: "was told which of its files will not be merged",
  no_progress: "was warned that it gets nowhere",
  told: "was shown what a person had said",
  report: "was asked to put its report into its result",
};

function replyOf(reply: Reply): string {
  if ("text" in reply) return `was answered by a person: ${brief(reply.text)}`;
  return `was ${reply.approve ? "given" : "denied"} approval${reply.reason ? `: ${brief(reply.reason)}` : "."}`;
}

/** What an event did to a task, with the task as the sentence's subject. Undefined for ordinary work. */
export function whatHappened(state: RunState, task: Task, event: Event): string | undefined {
  const { type, data } = event;
  switch (type) {
    case "task.queued":
      return `was queued behind ${names(task.plan?.siblings.working ?? []) || "others"}: limits.children is ${state.team.limits.children}.`;
    case "task.started":
      if (data.again !== undefined) return `started again, since files had changed: ${brief(data.again)}`;
      return data.attempt === 1 ? "started." : `started attempt ${data.attempt}.`;
    case "task.waiting":
      if (data.for === "children") return `waited for ${names(unfinishedChildren(task)) || "the work it handed out"}.`;
      if (data.for === "checks") return "waited for checks and reviews to be made again on the changed files.";
      // Every other wait has an event of its own that says more.
      return data.for === "budget"
        ? state.reserved.size > 0
          ? "waited for calls that had the budget reserved."
          : "was stopped: the run's budget was spent."
        : undefined;
    case "task.completed":
      return data.rework
        ? `asked for rework of ${data.rework.tasks.join(", ")}: ${brief(data.rework.feedback)}`
        : "completed.";
    case "task.failed":
      return `failed with ${data.error.code}: ${brief(data.error.message)}`;
    case "task.sent_back":
      return data.by ? `was sent back by ${data.by}.` : `was sent back by a person: ${brief(data.feedback)}`;
    case "task.invalidated":
      return `was invalidated: its work rested on ${data.because}, whose work no longer stood.`;
    case "task.skipped":
      return data.because
        ? `was skipped: it needs ${data.because}, which has no result.`
        : "was skipped: its plan no longer wanted it.";
    case "task.passed_over":
      return `was passed over, since ${data.reason}.`;
    case "task.cancelled":
      return "was cancelled.";
    case "task.reopened":
      return "was given another go.";
    case "task.noted":
      return NOTES[data.about] && `${NOTES[data.about]}: ${brief(data.text)}`;
    case "context.compacted":
      return `had its ${data.resultChars ? "results cut further" : "oldest exchanges compacted"}, to fit its context.`;
    case "workspace.set_up":
      return data.status === "held"
        ? "had its setup held for a person's approval."
        : `had ${data.tool} set its folder up (${data.status}).`;
    case "workspace.acquired":
      return data.lacks && `got a worktree without ${brief(data.lacks.join(", "))}, which is too large to copy.`;
    case "workspace.changed":
      return data.gap && `may have changed files that were not recorded: ${brief(data.gap)}`;
    case "model.failed":
      return `had a model call fail (${data.kind})${data.retryAt ? ", to be tried again" : ""}: ${brief(data.message)}`;
    case "model.switched":
      return `went on with ${data.model}. ${brief(data.reason)}`;
    case "model.awaited":
      return `waited for ${data.model}, until ${data.until} at most: ${brief(data.reason)}`;
    case "tool.retrying":
      return `had a call of ${data.tool} fail, to be tried again: ${brief(data.reason)}`;
    case "tool.completed":
      return data.status === "ok"
        ? undefined
        : `called ${data.tool}, which ended as "${data.status}": ${brief(asText(data.output))}`;
    case "call.undelivered":
      return `had a call go unanswered, to be made again: ${brief(data.reason)}`;
    case "tool.in_doubt":
      return `called ${data.tool}, whose outcome is unknown: ${brief(data.reason)}`;
    case "message.asked":
      return `asked ${data.to}${data.wait ? ", and waited" : ""}: ${brief(data.question)}`;
    case "message.answered":
      return `was answered: ${brief(data.answer)}`;
    case "message.undeliverable":
      return `got no answer: ${brief(data.reason)}`;
    case "person.asked":
      return `waited for a person (${data.kind} ${data.id}): ${brief(data.text)}`;
    case "person.replied":
      return data.expired
        ? "had its question expire, which counts as a denial."
        : `${replyOf(data.reply)}${event.by ? ` The person was ${brief(event.by)}.` : ""}`;
    case "plan.stopped":
      return "stopped its plan.";
    case "plan.revised":
      return task.step.each
        ? `made its list anew, with ${data.steps.length} items.`
        : "replaced the steps of its plan that had not started.";
    default:
      return undefined;
  }
}

export function whatHappenedToRun({ type, data }: Event): string | undefined {
  switch (type) {
    case "run.recovered":
      return `The process that drove the run had ${data.crashed ? "died" : "stopped"}. What was in flight was taken up again.`;
    case "run.resumed":
      return "The run was resumed.";
    case "run.told":
      return `A person ${data.to === undefined ? "added to the brief" : `told ${data.to}`}: ${brief(data.text)}`;
    case "run.undone":
      return "A person took the run's changes out of the files.";
    case "run.redone":
      return "A person put the run's changes back.";
    case "run.cancelling":
      return "A person cancelled the run.";
    case "run.failed":
      return `The run failed with ${data.error.code}: ${brief(data.error.message)}`;
    case "run.forked":
      return `The run was forked from ${data.from}.`;
    case "run.team_changed":
      return "The run got a new team.";
    default:
      return undefined;
  }
}
