import { expect, test } from "vitest";
import { story, tool } from "../../story.fixture.ts";

const REFUND = ["refund", { order: 17 }];

/** A refund waits for finance, and the customer writes. */
function interrupted({ approval = { groups: ["finance"] }, calls = [REFUND], isLater = false } = {}) {
  const run = story({ lead: "a", roles: { a: { tools: ["refund"] } }, tools: { refund: tool("once", { approval }) } });
  if (isLater) {
    run.says("a", "Hello.");
    run.order({ type: "say", text: "Refund me." });
  }
  run.calls("a", ...calls);
  run.order({ type: "say", text: "Any news?" });
  return run;
}

const asked = (run) => run.summary().questions.map(({ args }) => args);

test.each([
  ["text in its first turn", false, (run) => run.says("a", "Soon.")],
  ["text in a later turn", true, (run) => run.says("a", "Soon.")],
  ["finish", true, (run) => run.calls("a", ["finish", { result: "Soon." }])],
])("an agent that forgets a withdrawn call, and replies with %s, leaves it to a person", (_, isLater, forget) => {
  const run = interrupted({ isLater });
  run.crash();
  forget(run);
  run.crash();
  const [question] = run.summary().questions;
  expect(question).toMatchObject({ tool: "refund", args: { order: 17 }, groups: ["finance"] });
  expect(question.text).toMatch(/Any news\?.*Soon\./s);
  expect(run.called()).toEqual([]);
  run.person({ approve: true });
  run.toolReturns("a");
  run.says("a", "Refunded.");
  expect(run.called()).toEqual(["refund"]);
  expect([asked(run), run.summary().messages.at(-1).text]).toEqual([[], "Refunded."]);
});

test("a denial settles it", () => {
  const run = interrupted({ isLater: true });
  run.says("a", "I have called it off.");
  run.person({ approve: false });
  run.says("a", "Nothing was refunded.");
  expect([run.summary().status, run.called()]).toEqual(["completed", []]);
});

test("a call that the agent makes again, changed or not, is not put back", () => {
  const run = interrupted({ isLater: true });
  run.calls("a", ["refund", { order: 18 }]);
  run.person({ approve: true });
  run.toolReturns("a");
  run.says("a", "Refunded.");
  expect([run.summary().status, run.called()]).toEqual(["completed", ["refund"]]);
});

test("each call of the turn is kept, through further messages", () => {
  const run = interrupted({ isLater: true, calls: [REFUND, ["refund", { order: 18 }]] });
  run.calls("a", ["refund", { order: 18 }]);
  run.person({ approve: false });
  run.says("a", "Soon.");
  run.order({ type: "say", text: "And now?" });
  run.order({ type: "say", text: "Hello?" });
  run.says("a", "Still soon.");
  run.says("a", "I am here.");
  expect(asked(run)).toEqual([{ order: 17 }]);
  expect(run.summary().questions[0].text).toMatch(/Any news\?.*And now\?.*Hello\?/s);
});

test("a call that is put back waits for a person, even if its tool no longer asks for that", () => {
  const run = interrupted();
  run.order({
    type: "resume",
    team: { ...run.log[0].data.team, tools: { refund: { ...run.log[0].data.team.tools.refund, approval: false } } },
  });
  run.says("a", "I have called it off.");
  expect([asked(run), run.called()]).toEqual([[{ order: 17 }], []]);
});

test("a cancel drops it", () => {
  const run = interrupted();
  run.order({ type: "cancel" });
  run.order({ type: "say", text: "Goodbye." });
  run.says("a", "Goodbye.");
  expect(asked(run)).toEqual([]);
});

test.each([
  ["a changed call", [{ order: 18, amount: 5 }]],
  ["an equal call and a new one", [{ order: 18 }, { order: 19 }]],
])("%s cannot stand for another of several, and the card shows what was paid since", (_, remade) => {
  const run = interrupted({ isLater: true, calls: [REFUND, ["refund", { order: 18 }]] });
  for (const args of remade) {
    run.calls("a", ["refund", args]);
    run.person({ approve: true });
    run.toolReturns("a");
  }
  run.says("a", "Refunded.");
  expect(asked(run)).toEqual([{ order: 17 }]);
  expect(run.summary().questions[0].text).toMatch(/called since.*refund with .*18/s);
});

test.each([true, false])("an amendment calls it off (already put back: %s)", (isPutBack) => {
  const run = interrupted();
  if (isPutBack) run.says("a", "Soon.");
  run.order({ type: "tell", text: "Do not refund." });
  for (let turn = 0; turn < 4 && run.thinking().length > 0; turn++) run.says("a", "No refund.");
  expect([asked(run), run.called(), run.summary().status]).toEqual([[], [], "completed"]);
});

test("a denial stands, though a message overtakes it", () => {
  const run = interrupted({ isLater: true });
  run.says("a", "Soon.");
  const question = run.summary().questions[0].id;
  run.orderAtOnce({ type: "reply", question, reply: { approve: false } }, { type: "say", text: "And now?" });
  run.says("a", "It was denied.");
  expect([asked(run), run.called()]).toEqual([[], []]);
});

test("in a chat, an agent that has begun to act goes on after its reply", () => {
  const run = story({ lead: "a", roles: { a: { tools: ["refund"] } }, tools: { refund: tool() } });
  run.calls("a", REFUND);
  run.order({ type: "say", text: "Any news?", inChat: true });
  run.toolReturns("a");
  run.says("a", "17 is done, 18 is next.");
  expect(run.summary().status).toBe("running");
  expect(run.news("a")).toContain("go on with your task");
});
