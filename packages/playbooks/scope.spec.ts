import fc from "fast-check";
import { expect, test } from "vitest";
import { note, open } from "./knowledge.fixture.ts";

/** Runs of several teams and contexts on one store. A playbook of null is none. */
function shop() {
  const opened = open();
  const runOf = ({ name = "crew", by, context = {}, playbook = "notes", run = "r1" } = {}) => {
    const team = { name, tools: {}, mcp: {}, ...(by && { memory: { by } }) };
    const more = { team, context, run, playbook: playbook ? { name: playbook, step: "fetch" } : undefined };
    const recall = async (query) => (await opened.call("recall", { query }, more)).output.match(/<\w+>/g) ?? [];
    return {
      remember: (tldr, detail) => opened.call("remember", { tldr, detail: `<${detail}>` }, more),
      recall: async (query = "card") => (await recall(query)).filter((tag) => tag !== "<notes>").sort(),
      hints: async () =>
        (await opened.knowledge.memories({ playbook, step: "fetch", team, context })).map(({ tldr }) => tldr),
      save: (name, script) => opened.call("save_script", { name, description: script, script }, more),
      scripts: async () =>
        (await opened.knowledge.scripts({ team, context }, "clerk")).map(({ description }) => description),
    };
  };
  return { ...opened, runOf };
}

const acme = { context: { tenant: "acme" } };
const globex = { context: { tenant: "globex" } };

test("every way to a memory or script follows one rule, for any two runs", async () => {
  const { runOf } = shop();
  const keys = ["a", "b", "constructor", "eval.case"];
  const anyRun = fc.record({
    name: fc.constantFrom("one", "two"),
    by: fc.option(fc.subarray(keys), { nil: undefined, freq: 3 }),
    context: fc.dictionary(fc.constantFrom(...keys), fc.constantFrom("", '" OR x'), { maxKeys: 2 }),
  });
  const keysOf = ({ by, context }) =>
    (by?.every((key) => Object.hasOwn(context, key)) ? by : keys).filter((key) => key !== "eval.case");
  let count = 0;
  await fc.assert(
    fc.asyncProperty(anyRun, anyRun, async (first, second) => {
      const playbook = `p${count++}`;
      const [saver, reader] = [first, second].map((run) => runOf({ ...run, name: run.name + playbook, playbook }));
      const isSameTeam = first.name === second.name;
      const mustAgree = isSameTeam ? keysOf(second) : [...keysOf(first), ...keysOf(second)];
      const [one, other] = [first, second].map(({ context }) => new Map(Object.entries(context)));
      const sees = mustAgree.every((key) => one.get(key) === other.get(key));
      await saver.remember("The card", "first");
      await saver.save("pay", "first");
      for (const query of ["card", "The card", "?"])
        expect(await reader.recall(query)).toEqual(sees ? ["<first>"] : []);
      expect(await reader.hints()).toEqual(sees ? ["The card"] : []);
      expect(await reader.scripts()).toEqual(sees && isSameTeam ? ["first"] : []);
    }),
    { numRuns: 150, seed: 1 },
  );
});

test("the same tldr or name replaces only what the run sees", async () => {
  const { runOf, knowledge } = shop();
  for (const [run, text] of [
    [acme, "old"],
    [globex, "theirs"],
    [{ context: { tenant: "acme", "eval.round": "2" } }, "new"],
  ]) {
    await runOf(run).remember("The card", text);
    await runOf(run).save("pay", text);
  }
  expect([await runOf(acme).recall(), await runOf(globex).recall()]).toEqual([["<new>"], ["<theirs>"]]);
  expect([await runOf(acme).scripts(), await runOf(globex).scripts()]).toEqual([["new"], ["theirs"]]);
  await runOf({ ...acme, name: "other" }).remember("The card", "shared");
  expect(await runOf(acme).recall()).toEqual(["<shared>"]);
  expect((await knowledge.listMemories({})).memories).toHaveLength(2);
});

test("a team that widens its keys gets the newest of each name, and replaces them all", async () => {
  const { runOf, knowledge } = shop();
  for (const run of [acme, globex]) {
    await runOf(run).remember("The card", run.context.tenant);
    await runOf(run).save("pay", run.context.tenant);
  }
  const anyone = runOf({ by: [] });
  expect([await anyone.hints(), await anyone.scripts()]).toEqual([["The card"], ["globex"]]);
  await anyone.remember("The card", "all");
  await anyone.save("pay", "all");
  expect([await anyone.recall(), await knowledge.listScripts()]).toMatchObject([["<all>"], [{ description: "all" }]]);
});

test("what people file is seen by all, and no run replaces it", async () => {
  const { runOf, knowledge } = shop();
  await knowledge.putMemories([note("The card", { detail: "<person>" })]);
  await runOf(acme).remember("The card", "acme");
  await runOf().remember("The card", "plain");
  expect(await runOf(acme).recall("The card")).toEqual(["<acme>", "<person>"]);
  expect(await runOf(acme).hints()).toEqual(["The card"]);
  expect(await runOf({ ...globex, name: "other" }).recall()).toEqual(["<person>"]);
});

test("a person corrects the memory of a run with no context, and leaves a customer's alone", async () => {
  const { runOf, knowledge } = shop();
  await runOf(acme).remember("The card", "acme");
  await runOf().remember("The card", "plain");
  const mine = [note("The card", { detail: "<person>" })];
  await expect(knowledge.putMemories(mine, { mayReplace: false })).rejects.toMatchObject({ code: "conflict" });
  expect(await knowledge.putMemories(mine)).toMatchObject({ replaced: 1 });
  expect([await runOf().recall(), await runOf(acme).recall()]).toEqual([["<person>"], ["<acme>", "<person>"]]);
});

test("recall reaches no other team or playbook, even one of the same name", async () => {
  const { runOf, knowledge } = shop();
  await knowledge.putMemories([note("card", { playbook: "other", detail: "<person>" })]);
  const runs = {
    alone: runOf({ name: "notes", playbook: null, by: [] }),
    elsewhere: runOf({ name: "crew", playbook: null, by: [] }),
    guided: runOf({ name: "crew", playbook: "notes", by: [] }),
    apart: runOf({ name: "crew", playbook: "more", by: [] }),
  };
  for (const [name, run] of Object.entries(runs)) await run.remember(`card ${name}`, name);
  for (const [name, run] of Object.entries(runs)) expect(await run.recall()).toEqual([`<${name}>`]);
});

test("other contexts crowd out no memory, and use up no script", async () => {
  const { runOf } = shop();
  await runOf(acme).remember("My card", "mine");
  for (let index = 0; index < 50; index++) {
    await runOf(globex).remember(`card ${index}`, "theirs");
    await runOf(globex).save(`secret${index}`, "theirs");
  }
  expect([await runOf(acme).recall(), await runOf(acme).hints()]).toEqual([["<mine>"], ["My card"]]);
  expect(await runOf(acme).save("pay", "mine")).toMatchObject({ status: "ok" });
  expect((await runOf(globex).save("pay", "theirs")).output).not.toContain("pay");
  expect(await runOf({ by: [] }).scripts()).toHaveLength(50);
});

test("a person removes the script of one run, or that of every context", async () => {
  const { runOf, knowledge } = shop();
  for (const run of ["r1", "r2", "r3"]) await runOf({ run, context: { run } }).save("pay", run);
  await expect(knowledge.removeScript("crew", "clerk", "pay", "r4")).rejects.toMatchObject({ code: "not_found" });
  expect(await knowledge.removeScript("crew", "clerk", "pay", "r2")).toEqual({ removed: 1 });
  expect(await knowledge.listScripts()).toMatchObject([{ run: "r1" }, { run: "r3" }]);
  expect(await knowledge.removeScript("crew", "clerk", "pay")).toEqual({ removed: 2 });
});

test("an imported memory of a run with no known context reaches no run, and a person's takes no scope", async () => {
  const { runOf, knowledge, tldrs } = shop();
  await knowledge.putMemories([note("card", { run: "gone", detail: "<lost>" })]);
  expect([await runOf({ by: [] }).recall(), await tldrs({ query: "card" })]).toEqual([[], ["card"]]);
  const scoped = note("mine", { scope: { team: "crew", ...acme } });
  await expect(knowledge.putMemories([scoped])).rejects.toThrow(/Only a memory with a "run"/);
});
