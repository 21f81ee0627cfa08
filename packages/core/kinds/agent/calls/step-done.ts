import { own } from "../../../../../schemas/json.ts";
import type { Effect } from "../../../state/effect.ts";
import { event } from "../../../state/rule.ts";
import type { Run } from "../../../state/run.ts";
import { answer, refuse } from "../../../task/calling.ts";
import { runningCalls } from "../../../task/running-call.ts";
import { execute } from "../../../task/tool-call.ts";
import type { Agent } from "../context.ts";
import { currentStep } from "../rights.ts";
import { type Handler, hasUnseenFailure } from "./handler.ts";
export const stepDone: Handler<"step_done"> = (calling) => {
  const { state, task, call } = calling;
  const step = currentStep(task);
  if (!step)
    return refuse(
      calling,
      "No playbook step is open. Do a step once you have been shown it; after the last one, finish.",
    );
  // A closed step never opens again, and its tools go with it.
  if (hasUnseenFailure(calling))
    return refuse(
      calling,
      "Not yet: another call of this turn did not succeed. Look at it, then call step_done again.",
    );
  if (step.check === undefined) return [event("playbook.step_done", task, { step: step.id, call: call.id })];
  const check = own(state.teamOf(task).tools, step.check);
  return check
    ? execute(calling, check, {})
    : answer(calling, "broken", `The team does not declare the check "${step.check}".`);
};

/** The check of a playbook step runs in place of `step_done`, which succeeds or fails with it. */
export function agentCalls(state: Run, task: Agent): Effect[] {
  const { playbook, stepsShown } = task.context;
  const shown = playbook?.steps[stepsShown - 1];
  const end: typeof answer = (calling, status, output, facts) => {
    const step = calling.call.name === "step_done" ? currentStep(task) : undefined;
    if (!step) return answer(calling, status, output, facts);
    if (status === "ok") return [event("playbook.step_done", task, { step: step.id, call: calling.call.id })];
    return answer(calling, status, `The step is not done: its check ${step.check} failed.\n${output}`, facts);
  };
  return runningCalls(state, task, { playbook: playbook && shown && { name: playbook.name, step: shown.id }, end });
}
