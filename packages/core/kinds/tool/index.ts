import { STAY, type Transitions } from "../../task/chart.ts";
import { type StepKind, USUAL } from "../../task/kind.ts";
import { stepChart } from "../../task/lifecycle.ts";
import { equipment, preparing } from "../../task/preparation.ts";
import { CALLS, runningCalls, showCalls } from "../../task/running-call.ts";
import { HANDS_IN, landing } from "../../task/workspace.ts";
import { choices, quote } from "../../text.ts";
import { lookUpTool } from "../../toolset/look-up.ts";
import { isCheck } from "../../verdicts/judges.ts";
import { CHECK_MEMORY } from "./check.ts";
import { conclude, makeCall, ownTool, requestCall, settleDoubt } from "./rules.ts";

/** Older logs have a step that looks its tool up again after the call, once its team has changed. */
const AFTER_CALL: Transitions = { ...HANDS_IN, "task.preparing": STAY, "task.equipped": STAY };

/** A step that is one tool call, with no model. */
export const toolStep: StepKind = {
  ...USUAL,
  key: "tool",
  ownKeys: ["args", "baseline"],
  chart: stepChart(
    "tool",
    {
      ready: { on: { "task.preparing": "preparing", "tool.requested": "calling" }, rule: requestCall },
      preparing: preparing((state, task) => equipment(state, task, { tools: [task.step.tool ?? ""] })),
      calling: {
        on: { ...CALLS, "tool.completed": "concluding", "tool.in_doubt": "inDoubt" },
        mayWait: true,
        rule: makeCall,
        awaits: (state, task) => runningCalls(state, task, { isCheck: isCheck(task) }),
        shows: showCalls,
      },
      inDoubt: { on: { ...AFTER_CALL, "tool.requested": "calling" }, mayWait: true, rule: settleDoubt },
      concluding: { on: { ...AFTER_CALL, "tool.requested": "calling" }, mayWait: true, rule: conclude },
      landing: landing("concluding"),
    },
    CHECK_MEMORY,
  ),
  givesLog: true,
  doer: ({ tool = "" }) => tool,
  gist: ({ tool }) => tool,
  describe: ({ tool, args = {} }) => `run ${tool} ${JSON.stringify(args)}`,
  check({ id, tool = "", baseline, reviews }, { tools, allowsTool }) {
    if (!allowsTool(tool))
      return { path: ["tool"], message: `Step "${id}" cannot use the tool ${quote(tool)}. ${choices(tool, tools)}` };
    const message = `"baseline" is for a check, and step "${id}" reviews nothing. Add "reviews", or remove it.`;
    return baseline && !reviews?.length ? { path: ["baseline"], message } : undefined;
  },
  // An MCP tool's effect is not known before its server runs, and is `once` unless the server says otherwise.
  actsOnce: ({ tool = "", reviews }, team) =>
    !reviews?.length && (lookUpTool(tool, team)[0]?.effect ?? "once") === "once",
  hasEffect: ({ tool = "" }, team) => lookUpTool(tool, team)[0]?.effect !== "none",
  tools: ownTool,
};
