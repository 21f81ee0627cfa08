import { setImmediate as nextTick } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Event } from "../../schemas/events.ts";
import type { Tool } from "../../schemas/tool.ts";
import { forkRun, type ModelOutcome, type ToolOutcome } from "../core/index.ts";
import { step, teamOf, tool } from "../core/story.fixture.ts";
import { fakeClock } from "../sdk/testing/index.ts";
import { type Batch, type Ports, RunHost, ruleEnvOf } from "./index.ts";

const reply = (rest: object): ModelOutcome => ({ kind: "reply", text: "", calls: [], finish: "stop", ...rest });
const calling = (name: string) => reply({ calls: [{ name, arguments: "{}" }] });

/** A host whose model calls and tool calls wait in `open` until the test ends them. One model call runs at a time. */
async function hosted(team: object, equipment: Tool[] = [], more: Partial<Ports> = {}, sync = async () => {}) {
  const clock = fakeClock();
  const log: Event[] = [];
  const open: ((outcome: ModelOutcome | ToolOutcome) => void)[] = [];
  const wait = <Outcome>(signal: AbortSignal, aborted: Outcome) =>
    new Promise<Outcome>((resolve) => {
      open.push(resolve as (typeof open)[number]);
      signal.addEventListener("abort", () => resolve(aborted));
    });
  const ports: Ports = {
    clock,
    observer: {},
    models: {
      capacity: () => ({ line: "one", limit: 1 }),
      call: ({ signal }) => wait<ModelOutcome>(signal, { kind: "transient", message: "Aborted." }),
    },
    tools: {
      run: (_, __, signal) => wait<ToolOutcome>(signal, { status: "unknown", output: "" }),
      equip: async () => ({ tools: equipment }),
      instructions: async () => [],
      memories: async () => [],
      release: async () => {},
    },
    workspaces: {
      folder: async () => "/",
      acquire: async () => ({ release: async () => {} }),
      snapshot: async () => undefined,
      changedSince: async () => ({ paths: [], count: 0 }),
      keepFolder: async () => {},
      onFoundFiles: (_, call) => call("/"),
      track: async (_, call) => ({ result: await call() }),
      diff: async () => "",
      land: async () => ({}),
      tidy: async () => {},
    },
    ...more,
  };
  const append = ({ events }: Batch, onWritten?: () => void) => {
    log.push(...events);
    onWritten?.();
    return sync();
  };
  const host = new RunHost("r", { history: [], append }, ports);
  await host.send({
    type: "start",
    id: "c",
    run: "r",
    request: "Go.",
    constraints: [],
    team: teamOf(team),
    workspace: "/",
  });
  await nextTick();
  async function end(outcome: ModelOutcome | ToolOutcome, afterMs = 0) {
    clock.advance(afterMs);
    await nextTick();
    open.shift()?.(outcome);
    await nextTick();
  }
  return { host, log, open, end, ports };
}

test("time in a provider's queue counts towards neither timeout nor deadline", async () => {
  const { host, end } = await hosted({
    plan: ["a", "b", "c", "slow"].map((id) => step(id)),
    roles: { worker: { timeout: "12s", deadline: "10s" } },
  });
  for (const tookMs of [8000, 8000, 8000, 11_000]) await end(reply({ text: "Done." }), tookMs);
  expect(host.summary?.tasks.map(({ status, error }) => error?.code ?? status)).toEqual([
    "completed",
    "completed",
    "completed",
    "deadline_exceeded",
  ]);
});

test("a drain records the once call in flight, and starts nothing after it", async () => {
  const { host, log, open, end } = await hosted({
    lead: "a",
    roles: { a: { tools: ["pay"] } },
    tools: { pay: tool() },
  });
  await end(calling("pay"));
  const drained = host.drain();
  await end({ status: "ok", output: "Paid." });
  await drained;
  expect([log.at(-1)?.type, open]).toEqual(["tool.completed", []]);
});

test("an MCP tool can be called even if its schema cannot be compiled here", async () => {
  const parameters = { type: "object", properties: { name: { pattern: "(?i)x" } } };
  const far: Tool = {
    kind: "mcp",
    name: "far__act",
    server: "far",
    remoteName: "act",
    description: "",
    effect: "none",
    parameters,
  };
  const { log, end } = await hosted(
    { lead: "a", roles: { a: { tools: ["far.*"] } }, mcp: { far: { command: ["server"] } } },
    [far],
  );
  await end(calling("far__act"));
  expect(log.at(-1)?.type).toBe("tool.started");
});

test("a new owner grants a queue's worker its claim only once the task has the workspace again", async () => {
  let hear = (_: { worker: string }) => {};
  const listen = (_: unknown, listener: typeof hear) => {
    hear = listener;
    return () => {};
  };
  const team = { plan: [{ id: "a", tool: "pay" }], roles: {}, tools: { pay: tool("once", { queue: "bank" }) } };
  const { log, ports } = await hosted(team, [], { queues: { listen } });
  let grant = () => {};
  const acquire = () =>
    new Promise<{ release(): Promise<void> }>((resolve) => {
      grant = () => resolve({ release: async () => {} });
    });
  const append = async ({ events }: Batch) => void log.push(...events);
  new RunHost("r", { history: [...log], append }, { ...ports, workspaces: { ...ports.workspaces, acquire } });
  await nextTick();
  hear({ worker: "w" });
  await nextTick();
  expect(log.at(-1)?.type).toBe("run.recovered");
  grant();
  await nextTick();
  expect(log.at(-1)?.type).toBe("call.claimed");
});

test("a fork that rework wakes sets all its tasks going", async () => {
  const { log, ports } = await hosted({ plan: [step("a"), step("b")], roles: { worker: {} } });
  const { events } = forkRun(log, { from: "r", at: log.length, id: "fork" }, ruleEnvOf(ports.clock));
  let calls = 0;
  const call: Ports["models"]["call"] = () => new Promise(() => calls++);
  const models = { capacity: () => ({ line: "two", limit: 2 }), call };
  const fork = new RunHost("fork", { history: events.concat(), append: async () => {} }, { ...ports, models });
  await nextTick();
  expect(calls).toBe(0);
  await fork.send({ type: "rework", id: "again", run: "fork", step: "a", feedback: "Again." });
  await nextTick();
  expect(calls).toBe(2);
});

test("the model is called while the snapshot is taken, and a tool only once the log has that", async () => {
  const { ports } = await hosted({ plan: [step("a")], roles: { worker: {} } });
  let capture = (_: string) => {};
  const capturing = new Promise<string>((resolve) => {
    capture = resolve;
  });
  const workspaces = { ...ports.workspaces, acquire: async () => ({ capturing, release: async () => {} }) };
  const team = { plan: [step("a")], roles: { worker: { tools: ["edit"] } }, tools: { edit: tool() } };
  const { log, open, end } = await hosted(team, [], { workspaces });
  await end(calling("edit"));
  expect([log.at(-1)?.type, open.length]).toEqual(["model.replied", 0]);
  capture("tree");
  await nextTick();
  expect([log.at(-2)?.data, log.at(-1)?.type, open.length]).toEqual([{ snapshot: "tree" }, "tool.started", 1]);
});

/** A host whose syncs, from the first reply on, end only when the test says so. */
async function withSlowSync(effect: string, more: Partial<Ports> = {}, approval = false) {
  const syncs: (() => void)[] = [];
  let isSlow = false;
  const sync = async () => (isSlow ? new Promise<void>((resolve) => syncs.push(resolve)) : undefined);
  const team = { lead: "a", roles: { a: { tools: ["t"] } }, tools: { t: tool(effect, { approval }) } };
  const hosting = await hosted(team, [], more, sync);
  isSlow = true;
  hosting.ports.models.capacity = () => ({ line: "all", limit: Number.POSITIVE_INFINITY });
  async function endSync() {
    syncs.shift()?.();
    await nextTick();
  }
  return { ...hosting, endSync };
}

test("a reading tool and a model call start during the sync, and never two commits ahead", async () => {
  const { open, end, endSync, log } = await withSlowSync("none");
  await end(calling("t"));
  expect(open).toHaveLength(1);
  await end({ status: "ok", output: "Read." });
  expect([log.at(-1)?.type, open]).toEqual(["tool.started", []]);
  await endSync();
  expect([log.at(-1)?.type, open.length]).toEqual(["model.requested", 1]);
});

test.each([
  ["once", {}],
  ["idempotent", {}],
  ["none", { isTracing: () => true }],
])("a tool whose effect is %s waits for the sync, given the observer %o", async (effect, observer) => {
  const { open, end, endSync } = await withSlowSync(effect, { observer });
  await end(calling("t"));
  expect(open).toEqual([]);
  while (open.length === 0) await endSync();
  expect(open).toHaveLength(1);
});

test("a reading tool that a person has approved waits until the approval is synced", async () => {
  const { host, open, end, endSync } = await withSlowSync("none", {}, true);
  await end(calling("t"));
  await endSync();
  const question = host.summary?.questions[0]?.id ?? "";
  void host.send({ type: "reply", id: "yes", run: "r", question, reply: { approve: true } });
  await nextTick();
  expect(open).toEqual([]);
  await endSync();
  expect(open).toHaveLength(1);
});

test("an observer hears of a call that began ahead only after the sync, and then of its output", async () => {
  const heard: string[] = [];
  const observer: Ports["observer"] = {
    committed: (events) => heard.push(events.at(-1)?.type ?? ""),
    signalled: ({ type }) => heard.push(type),
  };
  const { ports, end, endSync } = await withSlowSync("none", { observer });
  ports.tools.run = ({ onOutput }) => new Promise(() => onOutput?.("A line."));
  heard.length = 0;
  await end(calling("t"));
  expect(heard).toEqual([]);
  await endSync();
  expect(heard).toEqual(["tool.started", "output"]);
});
