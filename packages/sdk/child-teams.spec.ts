import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../../test/support/scratch.ts";
import { defineTeam, defineTool, loadTeam, openArtel, type Team } from "./index.ts";
import { scriptedModel } from "./testing/index.ts";

async function open<const Teams extends readonly Team<string, unknown>[]>(teams: Teams) {
  const artel = await openArtel({ data: scratchFolder(), teams });
  onTestFinished(() => artel.close());
  return artel;
}

const job = <const Name extends string>(team: Name) => ({ team, request: "Go.", workspace: scratchFolder() });
const giving = (result: unknown) =>
  defineTool({ description: "Looks.", parameters: z.object({}), effect: "none", run: () => result });
const looking = (name: string, result: unknown) =>
  defineTeam({ name, plan: [{ id: "look", tool: "look" }], tools: { look: giving(result) } });
const calling = <const Name extends string>(name: Name, team: Team<string, unknown>) =>
  defineTeam({ name, plan: [{ id: "child", team }] });

test("a child's functions and models come with its parent, and it cannot be started by itself", async () => {
  const model = scriptedModel(({ turn, news }) => (turn === 0 ? { tool: "look", args: {} } : news));
  const fraud = defineTeam({
    name: "fraud",
    model,
    lead: "analyst",
    roles: { analyst: { tools: ["look"] } },
    tools: { look: giving("clean") },
  });
  const artel = await open([calling("top", calling("middle", fraud))]);
  expect(await artel.run(job("top"))).toMatchObject({ status: "completed", output: "clean" });
  await expect(artel.run(job("fraud"))).rejects.toThrow(/fraud/);
});

test("each parent gets its own child, though others have that name", async () => {
  const artel = await open([
    looking("fraud", "listed"),
    calling("a", looking("fraud", "of a")),
    calling("b", looking("fraud", "of b")),
  ]);
  expect((await artel.run(job("a"))).output).toBe("of a");
  expect((await artel.run(job("b"))).output).toBe("of b");
  expect((await artel.run(job("fraud"))).output).toBe("listed");
});

test("two children of one name are refused, even if only their functions differ", () => {
  const one = looking("fraud", 1);
  const both = (other: Team<string, unknown>) => () =>
    defineTeam({
      name: "top",
      plan: [
        { id: "a", team: one },
        { id: "b", team: calling("middle", other) },
      ],
    });
  expect(both(one)).not.toThrow();
  expect(both(looking("fraud", 2))).toThrow('team.plan[1].team: Two teams that work together are named "fraud"');
});

test("a child may come from a file, and a path or a promise is refused", async () => {
  const file = join(scratchFolder(), "pause.yaml");
  writeFileSync(file, "name: pause\nplan: [{ id: nap, wait: 1ms }]\n");
  const artel = await open([calling("top", await loadTeam(file))]);
  expect((await artel.run(job("top"))).status).toBe("completed");
  for (const team of [file, Promise.resolve()])
    expect(() => calling("top", team as never)).toThrow("team.plan[0].team: In code, give what defineTeam returned");
});

test("a step's output is the child's, beside waits and a compensation", async () => {
  const fraud = defineTeam({
    name: "fraud",
    model: scriptedModel(() => '{"risk":1}'),
    plan: [{ id: "judge", role: "analyst" }],
    roles: { analyst: { input: z.object({ order: z.string() }), output: z.object({ risk: z.number() }) } },
  });
  const top = defineTeam({
    name: "top",
    plan: [
      { id: "label", tool: "look", compensate: "undo" },
      { id: "parcel", wait: { for: "parcel", timeout: "1ms" } },
      { id: "nap", wait: "1ms" },
      { id: "fraud", team: fraud, input: { order: { $from: "label" } } },
    ],
    tools: {
      look: { ...giving("A-1"), effect: "idempotent" },
      undo: { ...giving(""), parameters: z.object({ result: z.string() }), effect: "idempotent" },
    },
  });
  const { output } = await (await open([top])).run(job("top"));
  expect(output).toEqual({ risk: 1 });
});
