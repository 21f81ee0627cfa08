import { expect, test } from "vitest";
import { branchCommitOf } from "../projections/branch-commit.ts";
import { RunState } from "../run/run-state.ts";
import { step } from "../story.fixture.ts";
import { check, FAILS, repo, writes } from "../verdicts/verdicts.fixture.ts";

function reworked(reply: string) {
  const run = repo([step("code"), check], { result: "code" });
  writes(run, "code", "a.js");
  run.says("code", "Added a cache of prices with a list.");
  run.toolReturns("test", FAILS);
  expect(run.news("code")).toContain("begin with the work as a whole");
  writes(run, "code", "a.js");
  run.says("code", reply);
  run.toolReturns("test");
  return run;
}

function subjectOf({ log: [first, ...rest] }) {
  return branchCommitOf(RunState.from([{ ...first, data: { ...first.data, branch: "b" } }, ...rest]))?.subject;
}

test.each([
  ["Fixed the typo.", "Added a cache of prices with a list"],
  ["Done.", "Added a cache of prices with a list"],
  ["Adds a price cache, kept in a map.", "Adds a price cache, kept in a map"],
])("a branch's commit is named for the whole change after the rework %j", (reply, subject) => {
  expect(subjectOf(reworked(reply))).toBe(subject);
});

test("a follow-up's commit is named for the follow-up", () => {
  const run = reworked("Fixed the typo.");
  run.order({ type: "tell", text: "Rename it." });
  writes(run, "code", "a.js");
  run.says("code", "Renamed the module to store.");
  run.toolReturns("test");
  expect(subjectOf(run)).toBe("Renamed the module to store");
});
