import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scratchFolder, until } from "../../../test/support/scratch.ts";
import { defineTeam, defineTool, openArtel } from "../index.ts";
import { fakeClock, type Script, scriptedModel } from "./index.ts";

const pay = defineTool({
  description: "Pays.",
  parameters: z.object({ to: z.string() }),
  effect: "idempotent",
  run: async ({ to }) => `paid ${to}`,
});
const payAda = { tool: "pay", args: { to: "Ada" } };
const request = { team: "billing", request: "Pay the bills.", id: "r1" };

async function open(script: Script, { role = {}, ...options }: Record<string, object | string> = {}) {
  const model = scriptedModel(script);
  const clerk = { instructions: "Be exact.", tools: ["pay", "ask_user"], ...(role as object) };
  const team = defineTeam({ name: "billing", model, lead: "clerk", roles: { clerk }, tools: { pay } });
  const artel = await openArtel({ data: scratchFolder(), teams: [team], ...options });
  onTestFinished(() => artel.close());
  return { model, artel };
}

test("a list drives a real run, and the calls are recorded", async () => {
  const { model, artel } = await open([[payAda, { tool: "pay", args: { to: "Bob" } }], "Done."]);
  expect(await artel.run(request)).toMatchObject({ status: "completed", output: "Done." });
  expect(model.calls).toMatchObject([
    { turn: 0, text: expect.stringMatching(/Be exact.*Pay the bills/s), tools: expect.arrayContaining(["pay"]) },
    { turn: 1, news: "paid Ada\npaid Bob" },
  ]);
});

test("a new model goes on at the right reply after a resume", async () => {
  const script = [payAda, { tool: "ask_user", args: { question: "More?" } }, "Done."];
  const data = scratchFolder();
  const first = await open(script, { data });
  const { questions } = await first.artel.run(request);
  await first.artel.close();
  const { model, artel } = await open(script, { data });
  await artel.answer("r1", questions[0].id, "No.");
  expect(await artel.resume("r1")).toMatchObject({ output: "Done." });
  expect(model.calls.map(({ turn }) => turn)).toEqual([2]);
});

test("a list that runs out fails the run, and shows what the model was told", async () => {
  const { artel } = await open([payAda]);
  expect((await artel.run(request)).error?.message).toMatch(/no reply for turn 1.*paid Ada/);
});

test("with the fake clock, an hour's backoff takes no time", async () => {
  const clock = fakeClock({ start: 0 });
  const script = () => (clock.now() < 3_600_000 ? { status: 503 } : "Done.");
  const { model, artel } = await open(script, { clock, role: { backoff: "1h" } });
  const summary = artel.run(request);
  await until(async () => {
    if (model.calls.length === 0) return false;
    for await (const { type } of artel.events("r1")) if (type === "model.failed") return true;
    return false;
  });
  await until(() => {
    if (model.calls.length === 1) clock.advance(2 * 3_600_000);
    return model.calls.length === 2;
  });
  expect(await summary).toMatchObject({ output: "Done." });
});
