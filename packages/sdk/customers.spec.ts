import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scratchFolder, until } from "../../test/support/scene.ts";
import { filesWith } from "../../test/support/traces-of.ts";
import { type ArtelOptions, defineTeam, defineTool, openArtel } from "./index.ts";
import { fakeClock, type Script, type ScriptedReply, scriptedModel } from "./testing/index.ts";

async function open({ model: _, ...options }: ArtelOptions & { model?: unknown }) {
  const artel = await openArtel({ data: scratchFolder(), ...options });
  onTestFinished(() => artel.close());
  return artel;
}

function desk(script: Script, clerk = {}, team = {}) {
  const model = scriptedModel(script);
  return { model, teams: [defineTeam({ name: "desk", model, lead: "clerk", roles: { clerk, expert: {} }, ...team })] };
}

const job = () => ({ team: "desk", id: "r1", request: "Hello.", workspace: scratchFolder() });

async function all(pieces: AsyncIterable<string>) {
  const read: string[] = [];
  for await (const piece of pieces) read.push(piece);
  return read;
}

function later<Value>() {
  const given = { resolve: (_: Value) => {} };
  const promise = new Promise<Value>((resolve) => Object.assign(given, { resolve }));
  return { ...given, promise };
}

describe("a chat", () => {
  test("stream gives each message's reply as it is written", async () => {
    const second = { write: () => {} };
    async function* slowly() {
      yield "On ";
      await new Promise<void>((resolve) => Object.assign(second, { write: resolve }));
      yield "Monday.";
    }
    const artel = await open(desk(({ turn }) => (turn === 0 ? slowly() : "By post.")));
    await artel.start(job());
    const pieces: string[] = [];
    for await (const piece of artel.stream("r1")) {
      pieces.push(piece);
      second.write();
    }
    expect(pieces).toEqual(["On ", "Monday."]);
    const said = artel.say("r1", "And how?");
    expect((await all(artel.stream("r1"))).join("")).toBe("By post.");
    await said;
    await expect(all(artel.stream("none"))).rejects.toMatchObject({ code: "not_found" });
  });

  test("a chat that has the id of an erased one gets none of its words", async () => {
    const held = later<string>();
    const replies = ["Ada's secret.", held.promise];
    const { model, teams } = desk(() => replies.shift() ?? "");
    const artel = await open({ teams });
    await artel.run(job());
    await artel.delete("r1");
    await artel.start(job());
    await until(() => model.calls.length === 2);
    const pieces = all(artel.stream("r1"));
    setTimeout(held.resolve, 50, "Hello.");
    expect(await pieces).toEqual(["Hello."]);
  });

  test("a message that comes during a turn is shown the question of that turn", async () => {
    const held = later<ScriptedReply>();
    const { model, teams } = desk(() => held.promise, { tools: ["ask_user"] });
    const artel = await open({ teams });
    await artel.start(job());
    await until(() => model.calls.length === 1);
    const said = artel.say("r1", "Are you there?");
    await until(async () => (await artel.show("r1")).messages?.length === 1);
    held.resolve({ tool: "ask_user", args: { question: "Which order?" } });
    expect((await all(artel.stream("r1"))).join("")).toBe("Which order?");
    await said;
  });

  const LONG = "Here is a polite answer of a usual length, which goes on for some words. ".repeat(3);
  test.each<[string, number, Script]>([
    ["text", 1000, () => LONG],
    ["finish", 300, () => ({ tool: "finish", args: { result: LONG } })],
    [
      "a delegate",
      300,
      ({ tools, news }) =>
        tools.includes("delegate") && /Message \d+/.test(news)
          ? { tool: "delegate", args: { role: "expert", task: `Judge number ${/Message (\d+)/.exec(news)?.[1]}.` } }
          : LONG,
    ],
  ])("that replies with %s goes on for %i messages within 8,000 tokens", async (_, count, script) => {
    const { model, teams } = desk(script, { contextTokens: 8000, delegates: ["expert"] });
    const artel = await open({ teams });
    await artel.run(job());
    for (let n = 1; n <= count; n++) {
      const { status } = await artel.say("r1", `Message ${n}: where is my order, and when may I hope to have it here?`);
      expect(status, `message ${n}`).toBe("completed");
    }
    expect(Math.max(...model.calls.map(({ text }) => text.length))).toBeLessThan(8000 * 4);
    expect(model.calls.at(-1)?.text).toContain(`Message ${count}:`);
  });
});

test("a tenant's budget comes back as its time passes", async () => {
  const clock = fakeClock();
  const artel = await open({ ...desk(() => "Done.", {}, { tenant: { by: "shop", tokens: 1, per: "1h" } }), clock });
  const start = (id: string) => artel.run({ ...job(), id, context: { shop: "acme" } });
  await start("r1");
  clock.advance(59 * 60_000);
  await expect(start("r2")).rejects.toMatchObject({ code: "over_budget" });
  clock.advance(2 * 60_000);
  expect((await start("r2")).status).toBe("completed");
});

describe("redact", () => {
  const redact = (text: string) => text.replace(/4111\d+/g, "[card]");
  const look = defineTool({
    description: "Looks.",
    parameters: z.object({ fails: z.boolean() }),
    effect: "none",
    run: ({ fails }) => (fails ? Promise.reject(new Error("No 41110001.")) : { "41110002": 41110003 }),
  });

  test("takes what people, callers and tools give out of the log and the requests", async () => {
    const data = scratchFolder();
    const looks = [true, false].map((fails) => ({ tool: "look", args: { fails } }));
    const model = scriptedModel(({ turn }) => (turn === 0 ? looks : "Done."));
    const plan = [
      { id: "parcel", wait: { for: "parcel", timeout: "1d" } },
      { id: "work", role: "clerk", needs: ["parcel"] },
      { id: "ok", ask: "Fine?", needs: ["work"] },
    ];
    const roles = { clerk: { tools: ["look"] } };
    const team = defineTeam({ name: "desk", model, plan, result: "work", roles, tools: { look }, redact });
    const artel = await open({ data, teams: [team] });
    const brief = {
      request: "A 41110004",
      constraints: ["B 41110005"],
      attachments: [{ name: "a", content: "41110006" }],
    };
    await artel.run({ ...job(), ...brief });
    await artel.run({ ...job(), ...brief });
    await artel.tell("r1", "C 41110007");
    await artel.send("r1", "parcel", { card: 41110008 });
    const { questions } = await artel.wait("r1");
    await artel.deny("r1", questions[0].id, "D 41110009");
    await artel.wait("r1");
    await artel.rework("r1", "work", "E 41110010");
    await artel.wait("r1");
    await artel.say("r1", "F 41110011");

    const sent = model.calls.map(({ text }) => text).join("\n");
    for (const source of ["A", "B", "C", "E", "F", "No"]) expect(sent).toContain(`${source} [card]`);
    expect(sent).not.toContain("4111");
    expect(filesWith(data, "411100")).toEqual([]);
  });

  test("a run may be started again though its placeholders are numbered", async () => {
    let count = 0;
    const numbering = (text: string) => text.replace(/4111\d+/g, () => `[card ${++count}]`);
    const artel = await open(desk(() => "Done.", {}, { redact: numbering }));
    const run = (cents: number) => artel.run({ ...job(), request: `Pay ${cents} to 41110001.` });
    const first = await run(1);
    expect(await run(1)).toMatchObject({ status: "completed", request: first.request, usage: first.usage });
    await expect(run(2)).rejects.toThrow(/another brief/);
  });

  test("a process that lacks it refuses input, and one that throws records nothing", async () => {
    const data = scratchFolder();
    const first = await open({ ...desk(() => "Done.", {}, { redact }), data });
    await first.run(job());
    await expect((await open({ data })).tell("r1", "41110001")).rejects.toThrow(/redacts its input/);
    const throwing = desk(() => "Done.", {}, { redact: (text: string) => JSON.parse(text) });
    const refused = (await open({ ...throwing, data })).say("r1", "Card 41110002");
    await expect(refused).rejects.toThrow(/^The redact function of team "desk" threw an error\. It must/);
    expect(filesWith(data, "411100")).toEqual([]);
  });
});

test("a tool with other parameters is not called for a run that recorded the former ones", async () => {
  const data = scratchFolder();
  const paid: unknown[] = [];
  const withParameters = (parameters: z.ZodObject) => {
    const pay = defineTool({ description: "Pays.", parameters, approval: true, run: (args) => paid.push(args) });
    return desk([{ tool: "pay", args: { amount: 5 } }, "Paid."], { tools: ["pay"] }, { tools: { pay } });
  };
  const former = await open({ ...withParameters(z.object({ amount: z.number() })), data });
  const { questions } = await former.run(job());
  await former.close();

  const changed = await open({ ...withParameters(z.object({ cents: z.number() })), data });
  await changed.approve("r1", questions[0].id);
  await expect(changed.resume("r1")).rejects.toThrow(/pay has other parameters/);
  expect([await changed.recover(), paid]).toEqual([[], []]);
  await changed.close();

  const reworded = await open({ ...withParameters(z.object({ amount: z.number().describe("In dollars.") })), data });
  expect((await reworded.resume("r1")).status).toBe("completed");
  expect(paid).toEqual([{ amount: 5 }]);
});
