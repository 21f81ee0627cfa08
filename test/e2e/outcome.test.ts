import { expect, test } from "vitest";
import { byTurn, call, httpError, inOrder, say, scene, shellTool } from "../support/scene.ts";

const PLAN = [
  { id: "code", role: "coder", task: "Work." },
  { id: "test", tool: "tests", reviews: ["code"] },
  { id: "review", role: "reviewer", task: "Review.", needs: ["test"], reviews: ["code"] },
];
const team = (script: string, more = {}) => ({
  plan: PLAN,
  result: "code",
  roles: { coder: { tools: ["write_file"] } },
  tools: { tests: shellTool(script, { effect: "idempotent" }) },
  ...more,
});
const writes = (content: string) => call("write_file", { path: "a.txt", content });
const coder = byTurn(writes("one"), say("Done."));
const reviewer = call("review", { verdict: "accept", feedback: "It is slow." });

test("the end of a run names the files, the checks, the caveats and the cost, off a terminal too", async () => {
  const world = await scene(team("true"), { coder, reviewer });
  const { stdout, stderr } = await world.artel(world.runArgs().slice(0, -1));
  expect(stdout).toBe("Done.\n");
  expect(stderr.slice(stderr.indexOf("1 file"))).toBe(
    `1 file changed:
  added  a.txt
Checks:
  ✓ test passed
  ✓ review accepted the work
review remarks:
  │ It is slow.
Run r1 completed: 3 model calls, 300 tokens in, 30 out.
`,
  );
});

test("a check that has used up the reworks is a failure", async () => {
  const world = await scene(team("false", { limits: { reworks: 1 } }), { coder, reviewer });
  const { stderr } = await world.artel(world.runArgs(), 1);
  expect(stderr).toContain("✗ test failed when it last ran\n  - review has not judged these files\n");
});

test("a failure that a person accepted is no pass", async () => {
  const plan = [PLAN[0], { ...PLAN[1], baseline: true }];
  const world = await scene(team("false", { plan }), { coder });
  const { questions } = await world.run(3);
  await world.artel(["approve", "r1", questions[0]?.id ?? ""]);
  expect((await world.artel(["resume", "r1"])).stderr).toContain("✗ test fails, as it did before the run");
});

test("a check that passed on earlier files is no pass", async () => {
  const world = await scene(team("true"), {
    coder: inOrder(writes("one"), say("Done."), writes("two"), httpError(400)),
    reviewer: call("review", { verdict: "rework", feedback: "Again." }),
  });
  const { stderr } = await world.artel(world.runArgs(), 1);
  expect(stderr).toContain("- test has not judged these files");
  expect(stderr).not.toContain("✓");
});

test("a run that fails before there is anything to judge lists no checks", async () => {
  const world = await scene(team("true"), { coder: call("give_up", { reason: "No." }), reviewer });
  expect((await world.artel(world.runArgs(), 1)).stderr).not.toContain("Checks:");
});
