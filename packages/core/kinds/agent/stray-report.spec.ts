import { expect, test } from "vitest";
import { step, story } from "../../story.fixture.ts";

const REPORT = "The job holds its lock while it waits. ".repeat(12).trim();
const alone = () => story({ lead: "a", roles: { a: { tools: ["list_files"] } } });
const beside = (text: string, name: string, args: object) => ({
  text,
  calls: [{ name, arguments: JSON.stringify(args) }],
});

test("a report beside a result that points at it is asked for once, and then handed on with it", () => {
  const run = alone();
  run.reply("a", beside(REPORT, "finish", { result: "See above." }));
  expect(run.news("a")).toContain("only your result is handed on");
  run.calls("a", ["finish", { result: "See above." }]);
  expect(run.summary().output).toBe(`${REPORT}\n\nSee above.`);
});

test("a short result stands, once the agent has given it again", () => {
  const run = alone();
  for (const _ of [1, 2]) run.reply("a", beside(REPORT, "finish", { result: "42" }));
  expect(run.summary().output).toBe("42");
});

test("a remark beside a result costs no turn", () => {
  const run = alone();
  run.reply("a", beside("That was all there is to do, so I will finish now.", "finish", { result: "42" }));
  expect(run.summary().output).toBe("42");
});

test("a last reply that points at an earlier turn's report goes back", () => {
  const run = alone();
  run.reply("a", beside(REPORT, "list_files", {}));
  run.toolReturns("a");
  run.says("a", "My findings are in my previous message.");
  run.says("a", REPORT);
  expect(run.summary().output).toBe(REPORT);
});

test("a reviewer's findings beside its verdict reach the author", () => {
  const run = story({ roles: { worker: {} }, plan: [step("code"), step("review", { reviews: ["code"] })] });
  run.says("code", "Done.");
  for (const _ of [1, 2]) run.reply("review", beside(REPORT, "review", { verdict: "rework", feedback: "See above." }));
  expect(run.news("code")).toContain(REPORT);
});
