import type { JsonObject, Tool } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import { isBuiltin } from "../toolset/builtins.ts";
import { answer, type Calling } from "./calling.ts";
import { approves, askPerson, consult, denial } from "./people.ts";
import { event, type Move } from "./rule.ts";
import { lacksWorkspace } from "./workspace.ts";

/** Unique across runs, forks and data folders, and short enough for every provider. */
export const callId = (state: RunState, index: number): string =>
  `call_${state.context.nonce}_${state.seq + 1}_${index}`;

/** The call's place in the log, under the nonce of the run that makes it: a fork's calls are not its parent's. */
const keyOf = ({ state, call }: Calling): string => [state.context.nonce, ...call.id.split("_").slice(2)].join("-");

interface Terms {
  /** A check is there to be run again. */
  readonly isCheck?: boolean;
  readonly isRepeat?: boolean;
}

/** Why a person must see this call first, if one must. */
function reasonToAsk({ state, call }: Calling, tool: Tool, args: JsonObject, terms: Terms): string | undefined {
  if (call.approved) return undefined;
  if (tool.effect === "once" && !terms.isCheck) {
    if (terms.isRepeat) return "This step has run before, and its effect cannot be undone. ";
    const wasDoneByParent = state.context.pastEffects.some(
      (past) => past.tool === tool.name && (past.args === undefined || past.args === JSON.stringify(args)),
    );
    if (wasDoneByParent) return "The run that this one was forked from has already done this. ";
  }
  return tool.approval ? "" : undefined;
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
  const start = (): Move =>
    lacksWorkspace(state, task)
      ? "workspace"
      : [
          event("tool.started", task, {
            call: call.id,
            tool: tool.name,
            effect: tool.effect,
            key: keyOf(calling),
            ...(inPlace && { args }),
          }),
        ];
  const ifApproved = (topic: "call" | "change", text: () => string): Move =>
    consult(state, task, { topic, call: call.id, text }, (reply) =>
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
