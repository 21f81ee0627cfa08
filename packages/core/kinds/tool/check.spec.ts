import { describe, expect, test } from "vitest";
import { step, tool } from "../../story.fixture.ts";
import { LOCAL_PORTS } from "../../toolset/network.ts";
import { attempts, check, FAILS, repo, running, works } from "../../verdicts/verdicts.fixture.ts";

const OLD = { status: "failed", output: "not ok - old" } as const;

describe("a check with a baseline", () => {
  function red(before: object = OLD, rest = {}) {
    const run = repo([step("code"), { ...check, baseline: true }], rest);
    works(run, "code", "a.js");
    run.toolReturns("test", FAILS);
    expect(run.effect("test", "tool").work({})).toMatchObject({ invocation: { onFoundFiles: {} } });
    run.toolReturns("test", before as typeof OLD);
    return run;
  }
  function unchanged(run = red()) {
    run.says("code", "Not mine.");
    run.toolReturns("test", FAILS);
    return run;
  }

  test("tells the agent what failed before, and asks a person once the agent changes nothing", () => {
    const run = red();
    expect(run.news("code")).toMatch(/not ok - adds.*as the run found them too.*not ok - old/s);
    expect(unchanged(run).summary().questions).toMatchObject([
      { kind: "approval", text: /not ok - old.*not ok - adds/s },
    ]);
    expect(() => run.person({ text: "no" })).toThrow(/asks for an approval/);
    run.person({ approve: true });
    expect(run.summary()).toMatchObject({ status: "completed", assumptions: [{ task: "test" }] });
    expect(run.all("tool.requested").filter(({ data }) => data.onFoundFiles)).toHaveLength(1);
  });

  test("points out a failure that is new: to the agent, in the question and in what was accepted", () => {
    const run = red();
    expect(run.news("code")).toContain("New since the run began:\nnot ok - adds\n");
    expect(unchanged(run).summary().questions[0].text).toBe(
      [
        'The check "test" (suite) fails, and it failed before this run too. The work of code has not mended it.',
        "On the files as the run found them:\nnot ok - old",
        "Now:\nnot ok - adds",
        "New since the run began:\nnot ok - adds",
        "Approve to go on with the check failing, what is new included, or deny to fail the run.",
      ].join("\n\n"),
    );
    run.person({ approve: true });
    expect(run.summary().assumptions[0].text).toContain("with failures that are new");
  });

  test("shows a failure that is as it was only once", () => {
    const run = red(FAILS);
    expect(run.news("code").match(/not ok - adds/g)).toHaveLength(1);
    expect(unchanged(run).summary().questions[0].text).toMatch(
      /mended it\.\n\nNow:\nnot ok - adds\n\nNothing in its output is new\.\n\nApprove to go on with the check failing, or/,
    );
  });

  test("fails with rework_limit on a denial", () => {
    const run = unchanged();
    run.person({ approve: false });
    expect(run.summary().error?.code).toBe("rework_limit");
  });

  test("asks once the reworks are spent, though the agent goes on changing files", () => {
    const run = red(OLD, { limits: { reworks: 1 } });
    works(run, "code", "a.js");
    run.toolReturns("test", FAILS);
    expect(run.summary().status).toBe("waiting");
  });

  test.each([
    [{ status: "ok", output: "" }, /passed on the files as the run found them/],
    [{ status: "broken", output: "No git." }, /could not be tried.*No git/],
  ])("asks nobody if it did not fail before: %o", (before, told) => {
    const run = red(before);
    expect(run.news("code")).toMatch(told);
    expect(unchanged(run).thinking()).toEqual(["code"]);
  });

  test("stays accepted while it fails in the same way, and no longer", () => {
    const later = (output: string) => {
      const run = repo([step("code"), { ...check, baseline: true }, step("docs", { needs: ["test"] })]);
      works(run, "code", "a.js");
      run.toolReturns("test", OLD);
      run.toolReturns("test", OLD);
      run.says("code", "Not mine.");
      run.toolReturns("test", { status: "failed", output: "4 failed in 0.31s" });
      run.person({ approve: true });
      works(run, "docs", "DOC.md");
      run.toolReturns("test", { status: "failed", output });
      return run.summary().status;
    };
    expect([later("4 failed in 0.47s"), later("5 failed in 0.31s")]).toEqual(["completed", "running"]);
  });

  test("is tried anew once the team has changed", () => {
    const run = unchanged();
    run.person({ approve: false });
    const { team } = run.all("run.started")[0].data;
    run.order({ type: "resume", team: { ...team, name: "mended" } });
    run.toolReturns("test", FAILS);
    run.toolReturns("test");
    expect(run.news("code")).toContain("passed on the files as the run found them");
  });

  test("asks nobody what became of a try on the old files, whose answer would pass for a verdict", () => {
    const run = repo([step("code"), { ...check, baseline: true }], { tools: { suite: tool("once") } });
    works(run, "code", "a.js");
    run.toolReturns("test", FAILS);
    run.crash();
    expect([run.summary().questions, run.thinking()]).toEqual([[], ["code"]]);
  });

  test("does not take the outcome on the old files for its own after a crash", () => {
    const run = repo([step("code"), { ...check, baseline: true }]);
    works(run, "code", "a.js");
    run.toolReturns("test", FAILS);
    run.crash();
    expect(running(run)).toEqual(["test"]);
    run.toolReturns("test");
    expect(run.thinking()).toEqual(["code"]);
  });
});

test("a check that is held for ports has them only once a person has read why, and approved", () => {
  const run = repo([step("code"), check]);
  const mayUsePorts = () => run.effect("test", "tool").work({}).invocation.mayUsePorts;
  works(run, "code", "a.js");
  expect(mayUsePorts()).toBeUndefined();
  run.toolReturns("test", {
    status: "held",
    topic: "call",
    token: LOCAL_PORTS,
    terms: {},
    text: "It starts a server.",
  });
  expect([running(run), run.summary().questions[0].text]).toEqual([[], expect.stringContaining("starts a server")]);
  run.person({ approve: true });
  expect(mayUsePorts()).toBe(true);
});

describe("a check of a list", () => {
  function failing(output: string) {
    const run = repo([step("code", { each: [1, 2, 3] }), check]);
    for (const [index, name] of ["cart", "tax", "user"].entries()) works(run, `code.${index + 1}`, `src/${name}.js`);
    run.toolReturns("test", { status: "failed", output });
    return run;
  }

  test.each([
    ["Error: no module\n    at /w/src/tax.js:3:1", ["code.2"]],
    ["ok 1 - cart.js\nnot ok 2 - test/user.test.js", ["code.3"]],
    ["FAILED tests/test_cart.py::test_total", ["code.1"]],
    ["not ok 1 - everything", ["code.1", "code.2", "code.3"]],
  ])("sends back the items that it names: %s", (output, items) => {
    expect(failing(output).thinking()).toEqual(items);
  });

  test("turns to all of them if the one that it named changes nothing", () => {
    const run = failing("not ok - tax.js");
    run.says("code.2", "Not mine.");
    run.toolReturns("test", { status: "failed", output: "not ok - tax.js" });
    expect(attempts(run)).toMatchObject({ "code.1": 2, "code.3": 2 });
  });
});
