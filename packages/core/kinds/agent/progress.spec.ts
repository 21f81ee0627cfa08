import { describe, expect, test } from "vitest";
import { story, tool } from "../../story.fixture.ts";

const alone = () =>
  story({ lead: "a", roles: { a: { tools: ["read_file", "edit_file", "suite"] } }, tools: { suite: tool("none") } });
type Run = ReturnType<typeof alone>;

function call(run: Run, name: string, args: object, status: "ok" | "failed", output = "Output.") {
  run.calls("a", [name, args]);
  run.toolReturns("a", { status, output });
}
const edit = (run: Run, old: string, status: "ok" | "failed") =>
  call(run, "edit_file", { path: "f", old, new: "" }, status);

/** How many rounds it takes to end the run, and whether a warning came first. */
function repeat(round: (run: Run, n: number) => unknown) {
  const run = alone();
  let rounds = 0;
  while (rounds < 15 && run.summary().status === "running") round(run, rounds++);
  const wasWarned = run.all("task.noted").some(({ data }) => data.about === "no_progress");
  return { run, rounds, wasWarned, ...run.summary().error };
}

describe("an agent is warned, and then fails early, if it", () => {
  const cutOff = (run: Run, rest: object) => run.reply("a", { finish: "length", ...rest });

  test.each<[string, number, RegExp, (run: Run, n: number) => unknown]>([
    ["repeats a failing call", 6, /edit_file 6 times.*Output\./, (run) => edit(run, "x", "failed")],
    ["takes turns at two", 11, /edit_file/, (run, n) => edit(run, `x${n % 2}`, "failed")],
    [
      "reads the same file in between",
      12,
      /edit_file/,
      (run, n) => (n % 2 ? edit(run, "x", "failed") : call(run, "read_file", { path: "f" }, "ok")),
    ],
    [
      "runs tests that differ only in their time",
      6,
      /suite/,
      (run, n) => call(run, "suite", {}, "failed", `1 failed in 0.${n}s`),
    ],
    ["calls a tool that it lacks", 6, /You do not have/, (run) => run.calls("a", ["bash", { command: "ls" }])],
    [
      "has a call cut off",
      4,
      /cut off.*maxOutputTokens/,
      (run, n) => cutOff(run, { calls: [{ name: "edit_file", arguments: `{"old": "${n}` }] }),
    ],
    ["only thinks", 4, /still thinking.*effort/, (run) => cutOff(run, {})],
    ["only thinks aloud", 4, /still thinking/, (run, n) => cutOff(run, { text: `<think>Thought ${n}` })],
    ["starts its text over", 5, /cut off/, (run) => cutOff(run, { text: "Chapter one" })],
    ["never comes to an end", 10, /cut off/, (run, n) => cutOff(run, { text: `Chapter ${n}` })],
  ])("%s", (_, rounds, message, round) => {
    expect(repeat(round)).toMatchObject({
      rounds,
      wasWarned: true,
      code: "no_progress",
      message: expect.stringMatching(message),
    });
  });
});

test.each<[string, (run: Run, n: number) => unknown]>([
  ["edits between failing tests", (run, n) => [edit(run, `x${n}`, "ok"), call(run, "suite", {}, "failed")]],
  ["waits for something that moves", (run, n) => call(run, "suite", {}, "failed", `Not ready: ${n} of 20`)],
  ["repeats a call that succeeds", (run) => call(run, "suite", {}, "ok")],
])("an agent that %s is left alone", (_, round) => {
  expect(repeat(round)).toMatchObject({ rounds: 15, wasWarned: false });
});

test("a resumed agent starts its count again", () => {
  const { run } = repeat((each) => edit(each, "x", "failed"));
  run.order({ type: "resume" });
  edit(run, "x", "failed");
  expect(run.thinking()).toEqual(["a"]);
});

test("the calls of a reply that the service refused never run", () => {
  const run = alone();
  run.reply("a", { finish: "refusal", calls: [{ name: "suite", arguments: "{}" }] });
  expect([run.all("tool.started"), run.summary().error?.message]).toEqual([[], expect.stringContaining("refused")]);
  run.order({ type: "resume" });
  expect(run.request("a").messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool", "user"]);
});
