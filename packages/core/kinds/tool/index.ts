import type { Step } from "../../../../schemas/step.ts";
import { isCheck } from "../../state/judges.ts";
import type { StepKind } from "../../state/kind.ts";
import type { State } from "../../state/task-chart.ts";
import { mayWait, STAY, type Transitions, to } from "../../state/task-chart.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { equipment, preparing } from "../../task/preparation.ts";
import { CALLS, callRetries, runningCalls, showCalls } from "../../task/running-call.ts";
import { HANDS_IN, landing } from "../../task/workspace.ts";
import { choices, quote } from "../../text.ts";
import { isBuiltin } from "../../toolset/builtins.ts";
import { lookUpTool } from "../../toolset/look-up.ts";
import { USUAL } from "../usual.ts";
import { CHECK_MEMORY } from "./check.ts";
import { conclude, makeCall, ownTool, requestCall, settleDoubt } from "./rules.ts";

/** Older logs have a step that looks its tool up again after the call, once its team has changed. */
const AFTER_CALL: Transitions = {
  ...HANDS_IN,
  "task.preparing": STAY,
  "task.equipped": STAY,
  "tool.requested": to("calling"),
};

function whyCannotCompensate({ id, reviews }: Step, tool: string): string | false {
  if (reviews?.length) return `Step "${id}" is a check, which is made again as files change. Remove "compensate".`;
  return (
    isBuiltin(tool) &&
    `A compensation is called with { args, result }, which ${tool} does not take. Declare a tool for it.`
  );
}

/** A call that is in doubt leads to the state `doubting`. */
export const calling = (doubting: string): State =>
  mayWait({
    description: "It gets leave for its call, and makes it.",
    meta: {
      rule: makeCall,
      awaits: (state, task) => runningCalls(state, task, { isCheck: isCheck(task) }),
      waits: callRetries,
      shows: showCalls,
    },
    on: { ...CALLS, "tool.completed": to("concluding"), "tool.in_doubt": to(doubting) },
  });

/** A step that is one tool call, with no model. */
export const toolStep: StepKind = {
  ...USUAL,
  key: "tool",
  ownKeys: ["args", "baseline", "compensate"],
  chart: stepChart(
    "tool",
    {
      ready: {
        description: "It fills in its arguments.",
        meta: { rule: requestCall },
        on: { "task.preparing": to("preparing"), "tool.requested": to("calling") },
      },
      preparing: preparing((state, task) => [equipment(state, task, { tools: [task.step.tool ?? ""] })]),
      calling: calling("inDoubt"),
      inDoubt: mayWait({
        description: "A person says what became of the call.",
        meta: { rule: settleDoubt },
        on: AFTER_CALL,
      }),
      concluding: mayWait({
        description: "The call's outcome is its result, or a verdict.",
        meta: { rule: conclude },
        on: AFTER_CALL,
      }),
      landing: landing("concluding"),
    },
    CHECK_MEMORY,
  ),
  givesLog: true,
  tool: ({ tool }) => tool,
  compensation: ({ compensate }) => compensate,
  checks: ({ reviews }) => !!reviews?.length,
  doer: ({ tool = "" }) => tool,
  gist: ({ tool }) => tool,
  describe: ({ tool, args = {} }) => `run ${tool} ${JSON.stringify(args)}`,
  check(step, { tools, allowsTool }) {
    const { id, baseline, reviews, compensate } = step;
    for (const key of ["tool", "compensate"] as const) {
      const name = step[key];
      if (name !== undefined && !allowsTool(name))
        return { path: [key], message: `Step "${id}" cannot use the tool ${quote(name)}. ${choices(name, tools)}` };
    }
    const unfit = compensate !== undefined && whyCannotCompensate(step, compensate);
    if (unfit) return { path: ["compensate"], message: unfit };
    const message = `"baseline" is for a check, and step "${id}" reviews nothing. Add "reviews", or remove it.`;
    return baseline && !reviews?.length ? { path: ["baseline"], message } : undefined;
  },
  // An MCP tool's effect is not known before its server runs, and is `once` unless the server says otherwise.
  actsOnce: ({ tool = "", reviews, compensate }, team) =>
    !reviews?.length && compensate === undefined && (lookUpTool(tool, team)[0]?.effect ?? "once") === "once",
  hasEffect: ({ tool = "" }, team) => lookUpTool(tool, team)[0]?.effect !== "none",
  tools: ownTool,
};
