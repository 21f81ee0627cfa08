import { expect, test } from "vitest";
import { step, story, tool } from "../../story.fixture.ts";

const TIMEOUT = { status: "unknown", output: "It timed out." } as const;

test("a person's word that one team's tool may repeat says nothing of another team's", () => {
  const sender = { tools: { send: tool("once") }, roles: { worker: { tools: ["send"] } } };
  const run = story({
    ...sender,
    teams: { bank: { ...sender, plan: [step("b")] } },
    plan: [step("a"), { id: "sub", team: "bank" }],
  });
  const sendsAgain = (task: string) => {
    run.calls(task, ["send", {}]);
    run.toolReturns(task, TIMEOUT);
    run.calls(task, ["send", {}]);
  };
  sendsAgain("a");
  run.person({ approve: true, always: true });
  run.toolsSucceed();
  sendsAgain("sub.b");
  expect(run.summary().questions).toMatchObject([{ tool: "send", mayRepeat: true }]);
});
