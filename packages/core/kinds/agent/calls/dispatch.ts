import { CAPS } from "../../../../../schemas/caps.ts";
import { isJsonObject, type JsonObject, own } from "../../../../../schemas/json.ts";
import type { Tool, WaitReason } from "../../../../../schemas/types.ts";
import { paragraphs } from "../../../prompts/notes.ts";
import type { RunState } from "../../../run/run-state.ts";
import { argumentsOf, type Calling, lacking, refuse } from "../../../task/calling.ts";
import type { Call } from "../../../task/context.ts";
import type { Move, RuleEnv, Wait } from "../../../task/rule.ts";
import { execute } from "../../../task/tool-call.ts";
import { unheardBy } from "../../../task/words.ts";
import { parseArguments } from "../../../toolset/arguments.ts";
import {
  type BuiltinName,
  endsTask,
  handsOutWork,
  isBuiltin,
  PERMISSION,
  readsWorkspace,
  waitsForOthers,
} from "../../../toolset/builtins.ts";
import { findTool } from "../../../toolset/look-up.ts";
import type { Agent } from "../context.ts";
import { failForRefusal } from "../judge.ts";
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

/** The wait that a task reports when its calls wait for different things. */
const WAIT_ORDER: readonly WaitReason[] = ["workspace", "person", "checks", "children", "answer"];

function takenName({ state, task }: Calling<Agent>, name: string): boolean {
  const isOfServer = task.context.equipment?.some((tool) => tool.name === name && tool.kind !== "script");
  return isBuiltin(name) || own(state.team.tools, name) !== undefined || !!isOfServer;
}

/** Whether a call does what a person's word could no longer change. Children hear of amendments themselves. */
function commits({ name, effect }: Tool, call: Call): boolean {
  const steps = handsOutWork(name) ? parseArguments(call.arguments)?.steps : undefined;
  const runsTools = Array.isArray(steps) && steps.some((step) => isJsonObject(step) && step.tool);
  return effect !== "none" || endsTask(name) || name === "step_done" || name === PERMISSION || runsTools;
}

function carryOut(calling: Calling<Agent>, tool: Tool | undefined, offered: readonly Tool[]): Move {
  const { state, task, call } = calling;
  if (call.plan !== undefined) return awaitPlan(calling, call.plan);
  if (call.message) return awaitAnswer(calling, call.message);
  if (task.context.reply?.finish === "length") {
    return refuse(
      calling,
      "Your reply was cut off at the length limit, so this call was not run. Make it again, in smaller parts.",
    );
  }
  if (!tool)
    return refuse(calling, paragraphs([lacking(calling, offered), task.kind.whyWithheld(state, task, call.name)]));
  if (commits(tool, call) && unheardBy(state, task).length > 0)
    return refuse(calling, "Not done: the user has said something since you wrote this. Read it, then decide again.");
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

/**
 * Moves the calls of a turn on. Those that only read, delegate or ask run side by side. One with an effect waits for the
 * tools before it and holds back all after it, so that a reply which writes and then reads gets what it wrote.
 * A call that ends the task goes last.
 */
export function dispatch(state: RunState, task: Agent, env: RuleEnv): Move {
  const { reply } = task.context;
  // The service's safeguards stopped the reply, and its calls with it.
  if (reply?.finish === "refusal") return failForRefusal(task, reply.text);
  const offered = task.kind.offers(state, task);
  const open = task.context.calls.filter((call) => !call.result);
  const others = open.filter((call) => !endsTask(call.name));
  const waits = new Set<Wait>();
  const running = open.filter((call) => call.running).length;
  let isToolOpen = false;
  for (const call of others.length > 0 ? others : open.slice(0, 1)) {
    const tool = findTool(offered, call.name);
    const hasEffect = (call.running?.effect ?? tool?.effect ?? "none") !== "none" || call.name === "step_done";
    if ((hasEffect && isToolOpen) || (!call.running && running >= CAPS.callsAtOnce)) break;
    const move = call.running ? undefined : carryOut({ state, task, call, env }, tool, offered);
    if (typeof move === "object") return move;
    if (move) waits.add(move);
    if (hasEffect) break;
    isToolOpen ||= !waitsForOthers(call.name);
  }
  return running > 0 ? undefined : WAIT_ORDER.find((reason) => waits.has(reason));
}
