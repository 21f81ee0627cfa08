import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { billOf, JOBS, MODELS, prose } from "../../test/support/billed-jobs.mjs";
import { startBillingService } from "../../test/support/billing-service.mjs";
import { scratchFolder } from "../../test/support/scratch.ts";
import { filesWith } from "../../test/support/traces-of.ts";
import * as sdk from "./index.ts";
import * as testing from "./testing/index.ts";

const { defineTeam, defineTool, openArtel } = sdk;
const PRICE = { input: 2, output: 10, cachedInput: 0.1, cacheWrite: 2.5 };

test.each(Object.keys(JOBS))(
  "in %s, nothing is written to Claude's cache twice, and the cost is the bill",
  async (name) => {
    const { calls, bill, least, usage } = await billOf({ ...sdk, ...testing }, name, MODELS.Claude, scratchFolder());
    expect(bill / least).toBeLessThan(1.25);
    expect(usage.cost).toBeCloseTo((bill * PRICE.input + calls.length * 10 * PRICE.output) / 1e6, 6);
    expect(usage.modelCalls).toBe(calls.filter(({ isRefresh }) => !isRefresh).length);
  },
);

test("diagnose says why a cache was lost", async () => {
  const clock = testing.fakeClock();
  const service = await startBillingService(clock.now, ({ turn }) =>
    turn === 0 ? { calls: [["ask_user", { question: "Which?" }]] } : { text: "Done." },
  );
  onTestFinished(service.close);
  const roles = { clerk: { instructions: prose(5000, "rule"), tools: ["ask_user"] } };
  const team = defineTeam({ name: "desk", model: MODELS.Claude, providers: service.providers, lead: "clerk", roles });
  const artel = await openArtel({ data: scratchFolder(), teams: [team], clock });
  onTestFinished(() => artel.close());
  const { questions } = await artel.run({ team: "desk", id: "r1", request: "Go.", workspace: scratchFolder() });
  clock.advance(3_600_000);
  await artel.answer("r1", questions[0].id, "That.");
  await artel.wait("r1");
  expect((await artel.diagnose("r1")).findings).toMatchObject([{ kind: "voided_cache", text: /it was idle/ }]);
});

test.each([
  [{ roles: { a: { model: "anthropic/claude", tier: "flex" } } }, /has no tier "flex"/],
  [{ roles: { a: { model: "ollama/qwen", tier: "batch" } } }, /has no tier "batch"/],
  [{ providers: { openai: { body: { stream: false } } } }, /Artel sets "stream"/],
  [{ providers: { openai: { body: { metadata: { api_key: "abc" } } } } }, /carries a secret/],
  [{ lead: undefined, plan: [{ id: "s", role: "a", each: [1], eager: true }] }, /cannot be eager/],
])("a team with %j is refused", (parts, problem) => {
  expect(() => defineTeam({ name: "t", model: "openai/m", lead: "a", roles: { a: {} }, ...parts } as never)).toThrow(
    problem,
  );
});

describe("reuse", () => {
  async function audit() {
    const [data, clock, seen] = [scratchFolder(), testing.fakeClock(), { text: "x".repeat(40_000), fails: false }];
    const look = defineTool({ description: "Looks.", parameters: z.object({}), effect: "none", run: () => seen.text });
    const model = testing.scriptedModel(({ turn, news }) => {
      const cut = /call_\w+/.exec(news)?.[0];
      if (turn === 0) return { tool: "look" };
      if (cut && turn === 1) return { tool: "read_result", args: { task: cut, offset: 39_990 } };
      return seen.fails ? { status: 400 } : `Verdict zqx${model.calls.length}: ${news.slice(0, 10)}`;
    });
    const roles = { auditor: { tools: ["look"], reuse: "7d" } };
    const team = defineTeam({ name: "audit", model, lead: "auditor", roles, tools: { look } });
    const before = defineTeam({
      name: "audit",
      model,
      lead: "auditor",
      roles: { auditor: { tools: ["look"] } },
      tools: { look },
    });
    const artel = await openArtel({ data, teams: [team], clock });
    onTestFinished(() => artel.close());
    async function runWithoutReuse(id: string, more = {}) {
      const earlier = await openArtel({ data, teams: [before], clock });
      await earlier.run({ team: "audit", id, request: "Audit.", workspace: scratchFolder(), ...more });
      await earlier.close();
    }
    const run = (id: string, more = {}) =>
      artel.run({ team: "audit", id, request: "Audit.", workspace: scratchFolder(), ...more });
    const counts = async (id: string, more = {}) => {
      const { usage } = await run(id, more);
      return [usage.modelCalls, usage.reusedCalls ?? 0];
    };
    return { artel, clock, seen, data, run, counts, runWithoutReuse };
  }

  test("holds on another day and in another folder, up to where a tool says something else", async () => {
    const { clock, seen, run, counts } = await audit();
    const { output } = await run("r1");
    clock.advance(6 * 86_400_000);
    expect(await run("r2")).toMatchObject({ output, usage: { modelCalls: 0, reusedCalls: 3, inputTokens: 0 } });
    expect(await counts("other", { context: { tenant: "b" } })).toEqual([3, 0]);
    seen.text = "Changed.";
    expect(await counts("r3")).toEqual([1, 1]);
    // A reply that was reused does not become younger.
    clock.advance(2 * 86_400_000);
    expect(await counts("r4")).toEqual([1, 1]);
  });

  test("finds the replies of a run from before the role had `reuse`, until that run is erased", async () => {
    const { artel, data, counts, runWithoutReuse } = await audit();
    await runWithoutReuse("first");
    await runWithoutReuse("other", { context: { tenant: "b" } });
    expect(await counts("r1")).toEqual([0, 3]);
    expect(await counts("r2", { context: { tenant: "b" } })).toEqual([0, 3]);
    for (const id of ["first", "other", "r1", "r2"]) await artel.delete(id);
    expect(filesWith(data, "zqx")).toEqual([]);
  });

  test("gives no reply again that a person sent back, though an earlier run paid for it", async () => {
    const { artel, clock, run, counts } = await audit();
    await run("r1");
    await run("r2");
    clock.advance(1000);
    await artel.rework("r2", "auditor", "That is wrong.");
    await artel.resume("r2");
    clock.advance(1000);
    expect([await counts("r3"), await counts("r4")]).toEqual([
      [3, 0],
      [0, 3],
    ]);
  });

  async function nightly(script: Parameters<typeof testing.scriptedModel>[0], parts: object) {
    const model = testing.scriptedModel(script);
    const team = defineTeam({ name: "t", model, roles: { a: { reuse: "7d" } }, ...parts });
    const artel = await openArtel({ data: scratchFolder(), teams: [team] });
    onTestFinished(() => artel.close());
    return { artel, run: (id: string) => artel.run({ team: "t", id, request: "Go.", workspace: scratchFolder() }) };
  }

  test("does not give up again because a run did once, before it was resumed", async () => {
    const replies = [{ tool: "give_up", args: { reason: "Flaky." } }];
    const { artel, run } = await nightly(() => replies.shift() ?? "Done.", { lead: "a" });
    await run("r1");
    await artel.resume("r1");
    expect((await run("r2")).output).toBe("Done.");
  });

  test.each([
    [[{ id: "s", role: "a", each: ["x", "x", "x"] }]],
    [["p", "q", "r"].map((id) => ({ id, role: "a", task: "Vote." }))],
  ])("keeps the votes of %j apart", async (plan) => {
    let votes = 0;
    const { run } = await nightly(() => `Vote ${votes++}.`, { plan });
    const { output } = await run("r1");
    expect(await run("r2")).toMatchObject({ output, usage: { modelCalls: 0 } });
  });

  test("takes nothing from a run that failed or is erased, and gives nothing to a fork", async () => {
    const { artel, seen, data, run, counts } = await audit();
    seen.fails = true;
    await run("failed");
    seen.fails = false;
    expect(await counts("r1")).toEqual([3, 0]);
    await artel.fork("r1", { at: 1, id: "fork" });
    expect((await artel.resume("fork")).usage.modelCalls).toBe(3);
    for (const id of ["fork", "r1"]) await artel.delete(id);
    expect(filesWith(data, "zqx")).toEqual([]);
    expect(await counts("r2")).toEqual([3, 0]);
  });
});
