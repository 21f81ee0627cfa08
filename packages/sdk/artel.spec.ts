import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { scratchFolder, until } from "../../test/support/scratch.ts";
import * as library from "./index.ts";
import {
  type ArtelOptions,
  defineTeam,
  defineTool,
  type Event,
  openArtel,
  replay,
  type TeamDefinition,
  type ToolDefinition,
} from "./index.ts";
import { fakeClock, scriptedModel } from "./testing/index.ts";

async function open(options: ArtelOptions) {
  const artel = await openArtel(options);
  onTestFinished(() => artel.close());
  return artel;
}

/** A clerk who pays once, and then says what it was told. */
function billing(tool: Partial<ToolDefinition>, role = {}) {
  const model = scriptedModel(({ turn, news }) => (turn === 0 ? { tool: "pay", args: { to: "Ada" } } : news));
  const pay = defineTool({
    description: "Pays.",
    parameters: z.object({ to: z.string() }),
    run: () => "Paid.",
    ...tool,
  });
  const team = defineTeam({
    name: "billing",
    model,
    lead: "clerk",
    roles: { clerk: { tools: ["pay"], ...role } },
    tools: { pay },
  });
  const job = { team: "billing", request: "Pay Ada.", id: "r1", workspace: scratchFolder() };
  return { model, job, options: { data: scratchFolder(), teams: [team] } };
}

async function collect(events: AsyncIterable<Event>) {
  const all: Event[] = [];
  for await (const event of events) all.push(event);
  return all;
}
const never = () => new Promise(() => {});

test("the library exports seven things", () => {
  expect(Object.keys(library).sort()).toEqual([
    "NotDone",
    "defineTeam",
    "defineTool",
    "loadTeam",
    "openArtel",
    "replay",
    "startWorker",
  ]);
});

describe("a run", () => {
  test("calls a function with parsed arguments, and replays to the same summary", async () => {
    const { job, options } = billing({
      run: (args, { idempotencyKey }) => ({ args, hasKey: idempotencyKey.length > 16 }),
    });
    const artel = await open(options);
    const summary = await artel.run(job);
    expect(summary.output).toBe('{"args":{"to":"Ada"},"hasKey":true}');
    const events = await collect(artel.events("r1"));
    expect(replay(events)).toEqual(summary);
    expect(replay(events, { until: 4 }).status).toBe("running");
  });

  test("is not replayed from what is no list of events, or with a wrong option", async () => {
    const { job, options } = billing({});
    const artel = await open(options);
    await artel.run(job);
    const events = await collect(artel.events("r1"));
    const refusal = (text: string) =>
      expect.objectContaining({ code: "invalid_request", message: expect.stringContaining(text) });
    for (const given of [artel.events("r1"), JSON.stringify(events), null, undefined])
      expect(() => replay(given as never)).toThrow(refusal("list of events"));
    expect(() => replay(events, { untl: 4 } as never)).toThrow(refusal("until"));
    expect(() => replay(events, { until: 0 })).toThrow(refusal("replay.until"));
  });

  test("is done once however often its id is run, and refuses another brief", async () => {
    const { job, options, model } = billing({});
    const artel = await open(options);
    const [first, second] = await Promise.all([artel.run(job), artel.run(job)]);
    expect([second, await artel.run(job)]).toEqual([first, first]);
    await expect(artel.run({ ...job, request: "Pay Bob." })).rejects.toMatchObject({ code: "conflict" });
    expect(model.calls).toHaveLength(2);
  });

  test("returns when it waits for a person, and a reply from elsewhere starts no work", async () => {
    const paid: unknown[] = [];
    const { job, options } = billing({ approval: true, run: (args) => paid.push(args) });
    const artel = await open(options);
    const { status, questions } = await artel.run(job);
    await (await open({ data: options.data })).approve("r1", questions[0]?.id ?? "");
    expect([status, paid]).toEqual(["waiting", []]);
    expect((await artel.resume("r1")).status).toBe("completed");
    expect(paid).toEqual([{ to: "Ada" }]);
  });

  test("is owned by one process, which takes a cancel from another", async () => {
    const signals: AbortSignal[] = [];
    const { job, options } = billing({ run: (_, { signal }) => signals.push(signal) && never() });
    const first = await open(options);
    const second = await open(options);
    const running = first.run(job);
    await until(() => signals.length);
    const followed = collect(second.events("r1", { follow: true }));
    await expect(second.resume("r1")).rejects.toMatchObject({ code: "run_busy" });
    await second.cancel("r1");
    expect([(await running).status, signals[0]?.aborted]).toEqual(["cancelled", true]);
    expect((await followed).at(-1)?.type).toBe("run.cancelled");
  });

  test.each([
    ["Pay Ada.", "run_busy"],
    ["Pay Bob.", "conflict"],
  ])("that two processes start at once goes to one, and %j is refused as %s", async (request, code) => {
    const { job, options } = billing({ run: never });
    const first = await open(options);
    const second = await open(options);
    const starts = [first.run(job), second.run({ ...job, request })].map((start) => start.catch((error) => error));
    expect(await Promise.race(starts)).toMatchObject({ code });
  });

  test("can be followed and cancelled as soon as it has been asked for", async () => {
    const { job, options } = billing({ run: never });
    const artel = await open(options);
    const [summary, events] = await Promise.all([
      artel.run(job),
      collect(artel.events("r1", { follow: true })),
      artel.cancel("r1"),
    ]);
    expect([summary.status, events[0]?.type, events.at(-1)?.type]).toEqual([
      "cancelled",
      "run.started",
      "run.cancelled",
    ]);
  });

  test("that was given no id gets one that starts with the day", async () => {
    const { job, options } = billing({});
    expect((await (await open(options)).run({ ...job, id: undefined })).id).toMatch(/^\d{6}-\w{12}$/);
  });

  test("cannot be reached after close", async () => {
    const { job, options } = billing({});
    const artel = await open(options);
    await artel.run(job);
    await artel.close();
    for (const call of [() => artel.run(job), () => artel.cancel("r1"), () => collect(artel.events("r1"))])
      await expect(call()).rejects.toMatchObject({ code: "interrupted" });
  });

  test("is left resumable by close, and repeats an idempotent call under its key", async () => {
    const keys: string[] = [];
    const { job, options } = billing({
      effect: "idempotent",
      run: (_, { idempotencyKey }) => (keys.push(idempotencyKey) === 1 ? never() : "Paid."),
    });
    const artel = await open(options);
    const interrupted = expect(artel.run(job)).rejects.toMatchObject({ code: "interrupted" });
    await until(() => keys.length);
    await artel.close();
    await interrupted;
    await expect((await open({ data: options.data })).resume("r1")).rejects.toThrow(/function tool "pay".*openArtel/);
    expect((await (await open(options)).resume("r1")).output).toBe("Paid.");
    expect(keys).toEqual([keys[0], keys[0]]);
  });

  test("has a once call that timed out in doubt, even if the function never returns", async () => {
    const clock = fakeClock();
    const { job, options, model } = billing({ timeout: "1h", run: never });
    const running = (await open({ ...options, clock })).run(job);
    await until(() => {
      if (model.calls.length === 1) clock.advance(10 * 60_000);
      return model.calls.length === 2;
    });
    expect((await running).output).toMatch(/outcome of this call is unknown.*timed out after 1h/);
  });
});

describe("bad input", () => {
  const model = scriptedModel(["Done."]);
  const team = { name: "team", model, lead: "a", roles: { a: {} } };

  test.each([
    [{ roles: { a: { tols: [] } } }, /tols[\s\S]*tools/],
    [{ tools: { pay: { description: "", parameters: { type: "object" }, run() {} } } }, /"pay".*zod/],
    [{ tools: { pay: { description: "", parameters: z.string(), run() {} } } }, /must be an object/],
    [{ tools: { bash: { description: "", parameters: z.object({}), run() {} } } }, /built-in/],
  ])("in a team is named: %#", (change, message) => {
    expect(() => defineTeam({ ...team, ...change } as TeamDefinition)).toThrow(message);
  });

  test.each([
    [{ team: "teem" }, /Did you mean "team"/],
    [{ id: "../up" }, /id: Use up to 128/],
    [{ request: " " }, /request: It cannot be empty/],
    [{ request: "x".repeat(4_000_001) }, /at most 4000000/],
    [{ constraints: "UTF-8" as never }, /constraints: Expected a list/],
    [{ constraint: ["UTF-8"] }, /Did you mean "constraints"/],
    [{ workspace: "/no/such/folder" }, /does not exist/],
  ])("to run is refused: %#", async (change, message) => {
    const artel = await open({ data: scratchFolder(), teams: [defineTeam(team)] });
    await expect(artel.run({ team: "team", request: "Go.", ...change })).rejects.toThrow(message);
  });

  test("to events is not taken for a damaged log", async () => {
    const artel = await open({ data: scratchFolder(), teams: [defineTeam(team)] });
    const { id } = await artel.run({ team: "team", request: "Go." });
    await expect(collect(artel.events(id, { after: -1 }))).rejects.toMatchObject({ code: "invalid_request" });
    await expect(collect(artel.events(true as never))).rejects.toMatchObject({ code: "not_found" });
  });
});

test("loadTeam takes a URL", async () => {
  expect(await library.loadTeam(new URL("../../examples/minimal/artel.yaml", import.meta.url))).toHaveProperty("name");
});
