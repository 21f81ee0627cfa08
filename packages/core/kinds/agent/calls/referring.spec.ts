import { expect, test } from "vitest";
import { story } from "../../../story.fixture.ts";

function afterScout() {
  const run = story({ lead: "lead", roles: { lead: { delegates: ["scout", "writer"] }, scout: {}, writer: {} } });
  run.calls("lead", ["delegate", { role: "scout", task: "Look." }]);
  run.says("scout", "The findings.");
  return run;
}

test("a child gets the results that `needs` names, and the lead hands its result on", () => {
  const run = afterScout();
  expect(run.news("lead")).toContain('"scout"');
  run.calls("lead", ["delegate", { role: "writer", task: "Write.", needs: ["scout"] }]);
  expect(run.prompt("writer")).toContain("The findings.");
  run.says("writer", "The report.");
  run.calls("lead", ["finish", { result: { $from: "writer" } }]);
  expect(run.summary().output).toBe("The report.");
});

test.each([
  ["delegate", { role: "writer", task: "Write.", needs: ["scot"] }],
  ["finish", { result: { $from: "scot" } }],
])("%s with an unknown task is refused, with the one that was meant", (name, args) => {
  const run = afterScout();
  run.calls("lead", [name, args]);
  expect(run.news("lead")).toMatch(/"scot" is no task whose result you have.*scout/);
});
