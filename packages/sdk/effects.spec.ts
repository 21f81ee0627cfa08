import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../../test/support/scratch.ts";
import { defineTeam, defineTool, NotDone, openArtel, type TeamDefinition, type ToolDefinition } from "./index.ts";
import { scriptedModel } from "./testing/index.ts";

async function paying(
  tool: Partial<ToolDefinition>,
  team: Partial<TeamDefinition> = { plan: [{ id: "a", tool: "pay" }] },
) {
  const pay = defineTool({ description: "Pays.", parameters: z.object({}), run: () => "Paid.", ...tool });
  const artel = await openArtel({ data: scratchFolder(), teams: [defineTeam({ name: "t", tools: { pay }, ...team })] });
  onTestFinished(() => artel.close());
  const workspace = scratchFolder();
  return { artel, run: (id = "r1") => artel.run({ team: "t", request: "Pay.", id, workspace }) };
}

test("a once function that threw is not run again without approval", async () => {
  let calls = 0;
  const { artel, run } = await paying({ run: () => (++calls === 1 ? Promise.reject(new Error("Reset.")) : "Paid.") });
  expect((await run()).status).toBe("failed");
  const { questions } = await artel.resume("r1");
  expect([calls, questions.length]).toEqual([1, 1]);
  await artel.approve("r1", questions[0]?.id ?? "");
  expect([(await artel.resume("r1")).status, calls]).toEqual(["completed", 2]);
});

test("a function that throws NotDone is run again unasked", async () => {
  let calls = 0;
  const { artel, run } = await paying({
    run: () => (++calls === 1 ? Promise.reject(new NotDone("Closed.")) : "Paid."),
  });
  await run();
  expect((await artel.resume("r1")).effects.map(({ outcome }) => outcome)).toEqual(["not_done", "done"]);
});

test.each([
  ["says no", () => false, "completed"],
  ["says yes", () => true, "waiting"],
  ["says no in time", async () => false, "completed"],
  ["forgets to say", () => undefined, "waiting"],
  ["throws", () => JSON.parse("{"), "waiting"],
])("a call whose approval.when %s is asked about or not", async (_, when, status) => {
  const { artel, run } = await paying({ approval: { groups: ["finance"], when } });
  const { questions, effects, ...first } = await run();
  expect(first.status).toBe(status);
  if (status === "completed") return;
  expect([questions[0]?.groups, effects]).toEqual([["finance"], []]);
  await artel.approve("r1", questions[0]?.id ?? "");
  expect(await artel.resume("r1")).toMatchObject({ status: "completed", effects: [{ outcome: "done" }] });
});

test.each([false, { groups: ["support"] }])(
  "a tool that has come to need finance gets that in a run that recorded %j",
  async (recorded) => {
    const data = scratchFolder();
    const workspace = scratchFolder();
    const paid: unknown[] = [];
    const deployed = (approval: ToolDefinition["approval"]) => {
      const pay = defineTool({ description: "Pays.", parameters: z.object({}), approval, run: () => paid.push(1) });
      const plan = [
        { id: "ok", ask: "Pay?" },
        { id: "a", tool: "pay", needs: ["ok"] },
      ];
      return openArtel({ data, teams: [defineTeam({ name: "t", tools: { pay }, plan })] });
    };
    const before = await deployed(recorded);
    const { questions } = await before.run({ team: "t", request: "Pay.", id: "r1", workspace });
    await before.close();
    const after = await deployed({ groups: ["finance"] });
    onTestFinished(() => after.close());
    await after.approve("r1", questions[0]?.id ?? "");
    if (recorded) await after.approve("r1", (await after.resume("r1")).questions[0]?.id ?? "");
    expect([(await after.resume("r1")).questions, paid]).toMatchObject([[{ tool: "pay", groups: ["finance"] }], []]);
  },
);

test("a once function that returns has succeeded, whatever it returns", async () => {
  const { run } = await paying({ run: () => ({ cents: 10n }) });
  expect(await run()).toMatchObject({ status: "completed", output: "{ cents: 10n }" });
});

test("a function is tried again under its key, which another run does not share", async () => {
  const keys: string[] = [];
  const { run } = await paying({
    effect: "idempotent",
    retries: 1,
    backoff: "1ms",
    run: (_, { idempotencyKey }) => (keys.push(idempotencyKey) % 2 ? Promise.reject(new Error("Busy.")) : "Paid."),
  });
  expect([(await run()).status, (await run("r2")).status]).toEqual(["completed", "completed"]);
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 2]);
});

test("runs whose tools are all functions share a folder", async () => {
  const waiting: (() => void)[] = [];
  const meet = () =>
    new Promise<string>((resolve) => {
      if (waiting.push(() => resolve("Met.")) === 2) for (const release of waiting) release();
    });
  const model = scriptedModel([{ tool: "pay" }, "Done."]);
  const { run } = await paying({ run: meet }, { model, lead: "clerk", roles: { clerk: { tools: ["pay"] } } });
  expect(await Promise.all([run(), run("r2")])).toMatchObject([{ status: "completed" }, { status: "completed" }]);
});
