import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { resultAgent } from "../../plan/inputs.ts";
import { event } from "../../state/rule.ts";
import type { Task } from "../../state/task.ts";
import { followUp } from "../../state/words.ts";
import { resultStep } from "../../team/root-steps.ts";
import { choices, quote, shortList } from "../../text.ts";
import type { RunState } from "../run-state.ts";
import { canGoBack, refuseWhileEnding, rework } from "./rework.ts";

const MAX_NAMED = 20;

/** A step with `each` has no role of its own, but passes what it is told on to its items. */
export const canBeTold = (task: Task): boolean =>
  task.kind.canBeTold && (task.hasEnded ? canGoBack(task) : !!task.plan?.includes(task));

/** Whether it has a turn ahead, if only once the run is resumed. */
export const willGoOn = (state: RunState, task: Task): boolean =>
  !task.hasEnded || (task.isLost && state.phase === "failed" && task.plan === state.root);

const mayBePassedOver = ({ step, isUnstarted }: Task): boolean => isUnstarted && step.when !== undefined;

function amend(state: RunState, told: Draft): Draft[] {
  const agent = resultAgent(state);
  const hearers = state.steps.filter((task) => task === agent || (canBeTold(task) && !task.result));
  if (state.phase !== "completed" && (!state.root || !hearers.every(mayBePassedOver))) return [told];
  if (state.phase !== "completed" && hearers.length > 0)
    throw new ArtelError(
      "conflict",
      `Run ${state.id} may never hear that: its only agents with work left have a \`when\`, and may be passed over.`,
      `Name one of them to tell, in case it runs: ${shortList(
        hearers.map(({ id }) => id),
        MAX_NAMED,
      )}. Or cancel the run.`,
      { means: [{ setting: "to" }] },
    );
  if (agent) return [event("run.resumed", undefined, {}), told, followUp(agent)];
  const ids = state.steps.filter((task) => canBeTold(task) && !task.step.verifies && !task.partOf).map(({ id }) => id);
  throw new ArtelError(
    "conflict",
    `No agent of run ${state.id} has work left, and its result comes from "${resultStep(state.team)}", which is no agent that could go on.`,
    ids.length > 0 ? `Name a step to reopen: ${shortList(ids, MAX_NAMED)}.` : "Start a new run.",
    { means: ids.length > 0 ? [{ setting: "to" }] : [] },
  );
}

export function addressee(state: RunState, name: string): Task {
  const all = state.steps.filter(canBeTold);
  const alike = all.filter(({ step, role }) => step.id === name || role === name);
  const open = alike.filter(({ hasEnded }) => !hasEnded);
  const [task, another] = [all.filter(({ id }) => id === name), open, alike].find((some) => some.length > 0) ?? [];
  if (task && !another) return task;
  const problem = task ? "has several tasks that go by" : "has no agent that can be told anything as";
  const ids = (task ? alike : all).map(({ id }) => id);
  throw new ArtelError("not_found", `Run ${state.id} ${problem} ${quote(name)}.`, choices(name, ids));
}

/** The tasks at work that rest on its result. A person's step loses nothing by being asked again. */
function atWorkOn(task: Task): Task[] {
  const resting = new Set([task]);
  for (const each of resting) {
    for (const dependent of each.dependents) resting.add(dependent);
    if (each.parent?.hasEnded) resting.add(each.parent);
  }
  return [...resting].filter(({ isActive, kind }) => isActive && !kind.isDoneByPerson);
}

const finishedItems = ({ parts, everyPlan: [plan] }: Task): Task[] =>
  plan?.state === "running" ? parts.filter(({ state }) => state === "completed") : [];

export function tell(state: RunState, { id, run, text, to }: CommandOf<"tell">): Draft[] {
  refuseWhileEnding(state);
  if (state.phase === "cancelled")
    throw new ArtelError(
      "conflict",
      `Run ${run} was cancelled.`,
      "Send one of its steps back with rework, or start a new run.",
    );
  if (to === undefined) return amend(state, event("run.told", undefined, { text, command: id }));
  const task = addressee(state, to);
  if (willGoOn(state, task))
    return [event("run.told", undefined, { text, to: task.id, command: id }), ...finishedItems(task).map(followUp)];
  const stopped = atWorkOn(task).map((each) => each.id);
  if (stopped.length === 0) return rework(state, { id, run, step: task.id, feedback: text });
  throw new ArtelError(
    "conflict",
    `"${task.id}" has ended, and to reopen it would stop ${shortList(stopped)}.`,
    "Tell the whole run instead, or send the step back with rework.",
  );
}
