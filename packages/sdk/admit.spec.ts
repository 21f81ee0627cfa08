import { join } from "node:path";
import { expect, test } from "vitest";
import type { Team } from "../../schemas/types.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { childTeam } from "../core/team/child-teams.ts";
import type { QueuedWork } from "../hosting/queue/taken-call.ts";
import { admission } from "./admit.ts";
import { defineTeam } from "./index.ts";
import { StandIns } from "./stand-ins.ts";
import { partsOf } from "./team-parts.ts";

function family(program: string) {
  const tools = { pay: { command: [program], queue: "bank" } };
  const child = defineTeam({ name: "child", tools, plan: [{ id: "pay", tool: "pay" }] });
  const parent = defineTeam({ name: "parent", protect: ["books"], plan: [{ id: "sub", team: child }] });
  return { child: partsOf(child).recorded, parent: partsOf(parent).recorded };
}

function admitted(own: Team) {
  const team = childTeam(family("of-the-log").parent, "child");
  const folder = scratchFolder();
  const invocation = { team, tool: team?.tools.pay, args: {}, run: "r", nonce: "n", workspace: folder };
  const standIns = new StandIns(folder, () => 0);
  const options = { queue: "bank", teams: new Map([[own.name, own]]), standIns, workspaces: join(folder, "..") };
  return admission(options, { lacks: () => undefined })({ type: "tool", invocation } as QueuedWork);
}

test.each(["parent", "child"] as const)("a queue's worker that has the %s makes a child's call as its own", (given) => {
  expect(admitted(family("its-own")[given])).toMatchObject({
    invocation: { tool: { command: ["its-own"] }, team: { name: "child", protect: ["books"] } },
  });
});

test("it does not take the child of another parent for that one", () => {
  expect(admitted({ ...family("its-own").parent, name: "other" })).toEqual({ lacks: 'It has no team "child".' });
});
