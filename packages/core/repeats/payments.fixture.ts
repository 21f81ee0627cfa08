import type { ToolOutcome } from "../index.ts";
import { step, type story, tool } from "../story.fixture.ts";

export type Story = ReturnType<typeof story>;

export const TIMEOUT = { status: "unknown", output: "Timed out." } as const;
export const BAD_GATEWAY = { status: "failed", output: "502" } as const;
export const REFUSED = { status: "failed", output: "No such order.", notDone: true } as const;

/** An agent "a" that can refund, itself or through children. */
export const shop = (settings = {}, rest = {}) => ({
  plan: [step("a")],
  roles: {
    worker: { tools: ["refund"], delegates: ["helper"], workspace: "shared" },
    helper: { tools: ["refund"], workspace: "shared" },
  },
  tools: {
    refund: tool("once", { parameters: { type: "object", properties: { order: {} } }, network: true, ...settings }),
  },
  ...rest,
});

export const paying = (run: Story) => run.effects().flatMap(({ kind, task }) => (kind === "tool" ? task : []));

/** Has the agent call `refund`, and says whether the call was made. */
export function refund(run: Story, task: string, order: unknown = 17, outcome?: ToolOutcome) {
  run.calls(task, ["refund", { order }]);
  const isMade = paying(run).includes(task);
  if (isMade) run.toolReturns(task, outcome);
  return isMade ? "made" : "held";
}

export function delegate(run: Story) {
  run.calls("a", ["delegate", { role: "helper", task: "Refund." }]);
  return run.thinking()[0] ?? "";
}

/** Lets every call that starts succeed, and counts them. */
export function payAll(run: Story) {
  let count = 0;
  for (; paying(run).length > 0; count++) run.toolReturns(paying(run)[0] ?? "");
  return count;
}

export const outcomes = (run: Story) => run.summary().effects.map(({ outcome }) => outcome);
export const question = (run: Story) => run.summary().questions[0];
export const rework = (run: Story, name = "a") => run.order({ type: "rework", step: name, feedback: "Again." });
