import { expect, test } from "vitest";
import { RunState } from "../index.ts";
import { step, story, teamOf, tool } from "../story.fixture.ts";

const roles = { worker: { instructions: "Work.", deadline: "1m" } };
const tools = { pay: tool() };

test("the work of every effect is plain data, and its outcome may come back as such", () => {
  const run = story({ roles, tools, plan: [step("a"), { id: "b", tool: "pay" }] });
  const works = run.effects().map((effect) => effect.work({}));
  expect(works.map(({ type }) => type)).toEqual(["model", "deadline", "acquire", "tool"]);
  expect(JSON.parse(JSON.stringify(works))).toEqual(works);
  const { task, kind, key } = run.effect("b", "tool");
  run.when({ type: "tool", effect: { task, kind, key }, result: { status: "ok", output: "Paid." } });
  expect(run.statuses().b).toBe("completed");
});

test("a step that has not started may become another kind of step", () => {
  const run = story({ roles, tools, plan: [step("a"), { id: "b", ask: "Well?", needs: ["a"] }] });
  run.calls("a", ["give_up", { reason: "No." }]);
  expect(run.statuses()).toEqual({ a: "failed", b: "skipped" });
  run.order({ type: "resume", team: teamOf({ roles, tools, plan: [step("a"), step("b", { needs: ["a"] })] }) });
  run.says("a", "One.");
  run.says("b", "Two.");
  expect(run.summary().output).toBe("Two.");
  expect(RunState.from(run.log).phase).toBe("completed");
});

test("replay refuses an event that belongs to another kind's chart", () => {
  const { log } = story({ roles, plan: [{ id: "a", ask: "Well?" }] });
  const asked = log.findIndex(({ type }) => type === "person.asked");
  const foreign = { ...log[asked], type: "model.requested", data: { model: "openai/m" } };
  expect(() => RunState.from([...log.slice(0, asked), foreign])).toThrow('cannot happen in the state "ready"');
});

test("the events that a command causes directly name its author", () => {
  const run = story({ roles, plan: [{ id: "a", ask: "Well?" }] });
  const events = run.order({
    type: "reply",
    question: run.summary().questions[0].id,
    reply: { text: "Yes." },
    by: "ada",
  });
  expect(events.flatMap(({ type, by }) => (by ? `${type} ${by}` : []))).toEqual(["person.replied ada"]);
});
