import { isJsonObject, type JsonObject, own } from "../../../../../schemas/json.ts";
import type { Tool } from "../../../../../schemas/types.ts";
import type { Call } from "../../../state/context.ts";
import type { Calling, Move } from "../../../state/rule.ts";
import { isBehind, unheardBy } from "../../../state/words.ts";
import { answer, argumentsOf, lacking, refuse } from "../../../task/calling.ts";
import { execute } from "../../../task/tool-call.ts";
import { paragraphs } from "../../../text.ts";
import { parseArguments } from "../../../toolset/arguments.ts";
import {
  type BuiltinName,
  endsTask,
  handsOutWork,
  isBuiltin,
  PERMISSION,
  readsWorkspace,
} from "../../../toolset/builtins.ts";
import type { Agent } from "../context.ts";
import { answerDeferring } from "../prompt/deferred.ts";
import { isWithdrawal } from "../withdrawn.ts";
import { askAgent, askPermission, askUser, awaitAnswer } from "./asking.ts";
import { finish, giveUp, rejectCall, review, verify } from "./ending.ts";
import type { Handler } from "./handler.ts";
import { awaitPlan, continuePlan, delegate, plan } from "./planning.ts";
import { readResult } from "./read-result.ts";
import { stepDone } from "./step-done.ts";

const HANDLERS: { readonly [Name in BuiltinName]?: Handler<Name> } = {
  finish,
  give_up: giveUp,
  review,
  verify,
  delegate,
  plan,
  continue_plan: continuePlan,
  ask_agent: askAgent,
  ask_user: askUser,
  [PERMISSION]: askPermission,
  read_result: readResult,
  step_done: stepDone,
};

const OVERTAKEN = "Not done: the user has said something since you wrote this. Read it, then decide again.";
const WITHDRAWN = "Nobody is being asked to approve it any more. If it is still wanted, make the call again now.";

function takenName({ state, task }: Calling<Agent>, name: string): boolean {
  const isOfServer = task.context.equipment?.some((tool) => tool.name === name && tool.kind !== "script");
  return isBuiltin(name) || own(state.teamOf(task).tools, name) !== undefined || !!isOfServer;
}

/** Whether a call does what a person's word could no longer change. Children hear of amendments themselves. */
function commits({ name, effect }: Tool, call: Call): boolean {
  const steps = handsOutWork(name) ? parseArguments(call.arguments)?.steps : undefined;
  const runsTools = Array.isArray(steps) && steps.some((step) => isJsonObject(step) && step.tool);
  return effect !== "none" || endsTask(name) || name === "step_done" || name === PERMISSION || runsTools;
}

/** Refuses one call, or hands it to what carries it out. */
export function carryOut(calling: Calling<Agent>, tool: Tool | undefined, offered: readonly Tool[]): Move {
  const { state, task, call } = calling;
  if (call.plan !== undefined) return awaitPlan(calling, call.plan);
  if (call.message) return awaitAnswer(calling, call.message);
  if (task.context.reply?.finish === "length") {
    return refuse(
      calling,
      "Your reply was cut off at the length limit, so this call was not run. Make it again, in smaller parts.",
    );
  }
  const deferring = tool ? undefined : answerDeferring(calling);
  if (deferring) return deferring;
  if (!tool)
    return refuse(calling, paragraphs([lacking(calling, offered), task.kind.whyWithheld(state, task, call.name)]));
  // A result can be handed in before a message is heard, since nothing is begun on it until then.
  const mustListen = endsTask(tool.name) ? unheardBy(state, task).length > 0 : isBehind(state, task);
  if (mustListen && commits(tool, call)) {
    const why = tool.approval ? `${OVERTAKEN} ${WITHDRAWN}` : OVERTAKEN;
    return answer(calling, "refused", why, isWithdrawal(calling, tool) ? { withdrawn: true } : {});
  }
  if (task.context.preparation === "told_to_start" && readsWorkspace(tool.name)) {
    return refuse(calling, "You have read enough. Start the work; after another kind of call you may read again.");
  }
  const checked = argumentsOf(calling, tool, true);
  if ("problem" in checked) return (endsTask(tool.name) ? rejectCall : refuse)(calling, checked.problem);
  const { args } = checked;
  if (tool.name === "save_script" && takenName(calling, String(args.name))) {
    return refuse(calling, `There is already a tool named "${args.name}". Choose another name.`);
  }
  const handler = own(HANDLERS, tool.name) as ((calling: Calling<Agent>, args: JsonObject) => Move) | undefined;
  return handler ? handler(calling, args) : execute(calling, tool, args);
}
