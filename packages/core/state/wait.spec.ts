import { expect, test } from "vitest";
import { entryOf, RunState } from "../index.ts";
import { story, teamOf, tool } from "../story.fixture.ts";
import { expire } from "./wait.ts";

const DAY_MS = 86_400_000;

test("a question has its tool's or its step's terms, and expires no sooner than they say", () => {
  const tools = { pay: tool("once", { approval: { groups: ["finance"], expires: "30d" } }) };
  const { log, summary } = story({
    tools,
    plan: [
      { id: "pay", tool: "pay" },
      { id: "ok", ask: "Well?", expires: "2d" },
    ],
  });
  const state = RunState.from(log);
  const askedMs = Date.parse(log.at(-1).at);
  expect(summary().questions).toMatchObject([{ groups: ["finance"], tool: "pay", args: {} }, { task: "ok" }]);
  expect(Date.parse(entryOf(state).dueAt)).toBe(askedMs + 2 * DAY_MS);
  expect([2 * DAY_MS - 1, 2 * DAY_MS, 30 * DAY_MS].map((ms) => expire(state, { nowMs: askedMs + ms }).length)).toEqual([
    0, 1, 2,
  ]);
});

test("a notification is due until it is taken, and then the run's deletion is", () => {
  const notify = [{ url: "http://127.0.0.1/hook", secretEnv: "S", on: ["ended"] }];
  const run = story({ lead: "a", roles: { a: {} }, notify, retain: "1d" });
  run.says("a", "Done.");
  const { seq, at } = run.log.at(-1);
  expect(entryOf(RunState.from(run.log)).dueAt).toBe(at);
  expect([1, 2].map(() => run.order({ type: "notified", notice: `${seq}-0` }).length)).toEqual([1, 0]);
  expect(entryOf(RunState.from(run.log))).toMatchObject({
    status: "completed",
    dueAt: new Date(Date.parse(at) + DAY_MS).toISOString(),
  });
});

test("a change of team that gives an approval to a group asks that group", () => {
  const file = (approval) => ({ tools: { pay: tool("once", { approval }) }, plan: [{ id: "pay", tool: "pay" }] });
  const run = story(file(true));
  run.order({ type: "resume", team: teamOf(file({ groups: ["finance"] })) });
  expect(run.summary().questions).toMatchObject([{ groups: ["finance"] }]);
});

test("to pay again after rework is for the group that let it pay", () => {
  const plan = [
    { id: "ok", ask: "Pay?", groups: ["finance"] },
    { id: "pay", tool: "pay", needs: ["ok"] },
  ];
  const run = story({ tools: { pay: tool("once") }, plan });
  run.order({ type: "reply", question: run.summary().questions[0].id, reply: { approve: true } });
  run.toolReturns("pay", { status: "ok", output: "Paid." });
  run.order({ type: "rework", step: "pay", feedback: "Again." });
  expect(run.summary().questions).toMatchObject([{ task: "pay", groups: ["finance"] }]);
});
