import type { JsonObject, Tool } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import { standInFor } from "../run/trial.ts";
import { isBuiltin } from "../toolset/builtins.ts";
import { fillKey } from "../toolset/key-template.ts";
import { answer, type Calling, refuse } from "./calling.ts";
import { describeCall, unseenTwin, withdrawnCalls } from "./past-calls.ts";
import { approves, askPerson, consult, denial } from "./people.ts";
import { sentTo } from "./queues.ts";
import { event, type Move } from "./rule.ts";
import { fail } from "./stopping.ts";
import { lacksWorkspace } from "./workspace.ts";

/** Unique across runs, forks and data folders, and short enough for every provider. */
export const callId = (state: RunState, index: number, eventsBefore = 0): string =>
  `call_${state.context.nonce}_${state.seq + 1 + eventsBefore}_${index}`;

interface Terms {
  /** A check is there to be run again. */
  readonly isCheck?: boolean;
  /** The task is this one call, so to call again is to repeat it. */
  readonly isWholeTask?: boolean;
}

function keyOf(
  { state, task, call, env }: Calling,
  tool: Tool,
  args: JsonObject,
  terms: Terms,
): ReturnType<typeof fillKey> {
  const { nonce } = state.context;
  // The call's place in the log, under the nonce of the run that makes it: a fork's calls are not its parent's.
  if (tool.effect !== "idempotent") return { key: [nonce, ...call.id.split("_").slice(2)].join("-") };
  if (tool.key !== undefined) return fillKey(tool.key, args, state.context.labels);
  const [first, written] = [
    state.origins[0]?.nonce ?? nonce,
    tool.name === call.name || !isBuiltin(call.name) ? call.arguments : "{}",
  ];
  return { key: state.intents.keyFor(first, task, tool.name, written, terms.isWholeTask === true, env.digest) };
}

/** Why a `once` call may be a second one, if it may. */
function whyRepeated(
  { state, task, call }: Calling,
  tool: Tool,
  args: JsonObject,
  { isWholeTask }: Terms,
): string | undefined {
  // A command that fails says so itself. A function may throw on its way out.
  const threw =
    tool.kind === "function" && task.context.pastCalls.some(({ isOnce, status }) => isOnce && status === "failed");
  if (isWholeTask && (task.context.actedOnce || threw))
    return "This step has run before, and its effect cannot be undone. ";
  const wasDoneByParent = state.context.pastEffects.some(
    (past) => past.tool === tool.name && (past.args === undefined || past.args === JSON.stringify(args)),
  );
  if (wasDoneByParent) return "The run that this one was forked from has already done this. ";
  for (let each = isWholeTask ? task.parent : task; each; each = each.parent) {
    // A new item is a new intent, whatever the others did.
    if (each.step.reviews?.length || each.step.each) continue;
    const made = withdrawnCalls(each).findLast((past) => past.tool === tool.name);
    if (made) return `Before its work was invalidated, "${each.id}" had already called ${describeCall(made)}\n`;
    const twin = task.step.reviews?.length ? undefined : unseenTwin(each, task, tool.name, call.arguments);
    if (twin) return `An earlier child of "${each.id}" has already called ${describeCall(twin)}\n`;
  }
  return undefined;
}

/** Why a person must see this call first, if one must. */
function reasonToAsk(calling: Calling, tool: Tool, args: JsonObject, terms: Terms): string | undefined {
  if (calling.call.approved) return undefined;
  const repeated = tool.effect === "once" && !terms.isCheck ? whyRepeated(calling, tool, args, terms) : undefined;
  return repeated ?? (tool.approval ? "" : undefined);
}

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

/** Starts a tool that an adapter runs, once every approval is in and the task has the workspace. */
export function execute(calling: Calling, tool: Tool, args: JsonObject, terms: Terms = {}): Move {
  const { state, task, call } = calling;
  const inPlace = tool.name !== call.name && isBuiltin(call.name);
  const keyed = keyOf(calling, tool, args, terms);
  if ("problem" in keyed) return refuse(calling, `${tool.name} was not run. ${keyed.problem}`);
  const start = (): Move => {
    const standIn = standInFor(state, tool, args, call);
    if (standIn?.status === "broken") return fail(task, "not_given", standIn.output);
    if (lacksWorkspace(state, task)) return "workspace";
    const sent = sentTo(state, task, calling.env, tool);
    if (tool.effect === "once" && calling.env.isHandingOn && !sent.queue) return undefined;
    const started = { call: call.id, tool: tool.name, effect: tool.effect, key: keyed.key, ...sent };
    return [event("tool.started", task, { ...started, ...(inPlace && { args }) })];
  };
  const ifApproved = (topic: "call" | "change", text: () => string): Move =>
    consult(state, task, { topic, call: call.id, tool: tool.name, text }, (reply) =>
      approves(reply) ? start() : answer(calling, "denied", denial(reply)),
    );

  const { held } = call;
  if (held)
    return held.topic === "unconfined"
      ? afterConsent(calling, held.text, start)
      : ifApproved("change", () => held.text);
  const reason = reasonToAsk(calling, tool, args, terms);
  if (reason === undefined) return start();
  return ifApproved(
    "call",
    () => `${reason}May "${task.id}" run ${tool.name} with these arguments?\n${JSON.stringify(args, null, 2)}`,
  );
}
