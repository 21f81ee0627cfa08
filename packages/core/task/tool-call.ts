import type { JsonObject, Tool } from "../../../schemas/types.ts";
import { resultAgent } from "../plan/inputs.ts";
import { intentOf } from "../repeats/keys.ts";
import { isCheck } from "../state/judges.ts";
import type { Calling } from "../state/rule.ts";
import { event, type Move } from "../state/rule.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { standInFor } from "../state/trial.ts";
import { isGuarded } from "../team/guarded.ts";
import { isBuiltin } from "../toolset/builtins.ts";
import { awaitsVerdicts } from "../verdicts/repeating.ts";
import { answer, refuse } from "./calling.ts";
import { clearTheWay } from "./compensating.ts";
import { approves, askPerson, consult, denyCall } from "./people.ts";
import { withPermission } from "./permission.ts";
import { sentTo } from "./queues.ts";
import { fail } from "./stopping.ts";
import { whyUnheard } from "./unheard.ts";
import { lacksWorkspace } from "./workspace.ts";

/** Unique across runs, forks and data folders, and short enough for every provider. */
export const callId = (state: Run, index: number, eventsBefore = 0): string =>
  `call_${state.context.nonce}_${state.seq + 1 + eventsBefore}_${index}`;

/** One question serves the whole run, however many commands are waiting on it. */
function afterConsent(calling: Calling, text: string, proceed: () => Move): Move {
  const { state, task, call } = calling;
  const { unconfined } = state.context;
  if (unconfined) return proceed();
  if (unconfined === false)
    return answer(
      calling,
      "denied",
      "There is no sandbox here, and the person did not allow commands to run without one.",
    );
  const isAsked = [...state.questions.values()].some(({ topic }) => topic === "unconfined");
  return isAsked ? "person" : [askPerson(state, task, { topic: "unconfined", call: call.id, text: () => text })];
}

/** Goes on with a call that its tool has held back, once a person has agreed to what the tool said. */
function afterHold(calling: Calling, tool: Tool, proceed: () => Move): Move {
  const { state, task, call } = calling;
  const { held } = call;
  if (held?.topic === "unconfined") return afterConsent(calling, held.text, proceed);
  if (held?.topic !== "change") return proceed();
  return consult(state, task, { topic: "change", call: call.id, tool: tool.name, text: () => held.text }, (reply) =>
    approves(reply) ? proceed() : denyCall(calling, reply),
  );
}

const isPlainStep = (task: Task): boolean => !isCheck(task) && !task.takesBack;

/**
 * What cannot be taken back is not done on the word of a stale verdict. An agent may be half way through its work, which
 * is not worth a check before each call that it could make again.
 */
function waitsForVerdicts({ state, task }: Calling, tool: Tool): boolean {
  const isFinal = task.role === undefined ? isPlainStep(task) : tool.effect === "once";
  return (
    isFinal && task.questions.size === 0 && isGuarded(state.teamOf(task), tool) && awaitsVerdicts(state, task, true)
  );
}

/** Starts a tool that an adapter runs, once every approval is in and the task has the workspace. */
export function execute(calling: Calling, tool: Tool, args: JsonObject): Move {
  const { state, task, call } = calling;
  const inPlace = tool.name !== call.name && isBuiltin(call.name);
  const intent = intentOf(calling, tool, args);
  if ("problem" in intent) return refuse(calling, `${tool.name} was not run. ${intent.problem}`);
  // The result's agent hears it as a follow-up in the end.
  const unheard =
    task.role === undefined &&
    !task.takesBack &&
    isGuarded(state.teamOf(task), tool) &&
    !resultAgent(state) &&
    whyUnheard(state);
  if (unheard) return fail(task, "unmet_requirements", `"${task.id}" was not run. ${unheard}`);
  const clearing = clearTheWay(state, task, tool);
  if (clearing) return clearing;
  if (waitsForVerdicts(calling, tool)) return "checks";
  const start = (): Move => {
    const standIn = standInFor(calling, tool, args);
    if (standIn?.status === "broken") return fail(task, "not_given", standIn.output);
    if (lacksWorkspace(state, task)) return "workspace";
    // The files as the run found them are still being stored.
    if (task.context.hasWorkspace && !state.hasSnapshot) return undefined;
    const sent = sentTo(state, task, calling.env, tool);
    if (tool.effect === "once" && calling.env.isHandingOn && !sent.queue) return undefined;
    const started = { call: call.id, tool: tool.name, effect: tool.effect, key: intent.key, ...sent };
    return [event("tool.started", task, { ...started, ...(inPlace && { args }) })];
  };
  return withPermission(calling, intent, () => afterHold(calling, tool, start));
}
