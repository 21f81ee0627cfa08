import fc from "fast-check";
import { expect } from "vitest";
import { Decider, effectsOf, firstEvent, statusOf } from "../../packages/core/index.ts";
import { step, story, teamOf, tool } from "../../packages/core/story.fixture.ts";
import { readLetter } from "../../packages/log/kafka/commands.ts";
import { cappedOutput } from "../../packages/tools/output.ts";
import { fillArgv } from "../../packages/tools/process/argv.ts";
import { plainText } from "../../packages/tools/process/plain-text.ts";
import { holds, mutated, oddValues, soup, ways, withPart } from "./holds.ts";

const FILE = {
  plan: [step("a"), { id: "t", tool: "pay", args: { x: { $from: "a" } } }, { id: "q", ask: "Well?", reviews: ["a"] }],
  roles: { worker: { tools: ["pay"], delegates: ["worker"] } },
  tools: { pay: tool() },
};
const addressed = { v: 1, id: "x", run: "r" };
const starts = [FILE, { lead: "worker", roles: FILE.roles, tools: FILE.tools }].map((file) => ({
  ...{ ...addressed, type: "start", request: "Go.", constraints: [], workspace: "/w" },
  team: teamOf(file),
}));
const COMMANDS = [
  ...starts,
  { ...addressed, type: "resume", team: teamOf(FILE) },
  { ...addressed, type: "rework", step: "a", feedback: "Again." },
  { ...addressed, type: "reply", question: "q1", reply: { approve: true } },
];
const records = fc.oneof(
  mutated(
    COMMANDS.map((each) => JSON.stringify(each)),
    soup(["{", "}", "[", "]", '"', ",", ":", "0", "-"]),
  ),
  fc.tuple(fc.constantFrom(...COMMANDS), ways, oddValues).map((parts) => JSON.stringify(withPart(...parts))),
  fc
    .tuple(fc.constantFrom(...starts), ways, oddValues)
    .map(([start, way, put]) => JSON.stringify({ ...start, team: withPart(start.team, way, put) })),
);

holds(
  "any record of the commands topic is junk, is refused, or leaves a run that moves and can be cancelled",
  records,
  async (text) => {
    const letter = await readLetter(undefined, { partitionOf: () => 0 }, 0, { value: Buffer.from(text) });
    if ("junk" in letter) return expect(letter.junk).not.toBe("");
    const { env, log } = story(FILE);
    const decider = new Decider(letter.command.type === "start" ? [firstEvent(letter.command, env)] : log);
    try {
      decider.accept(letter.command, env);
    } catch (error) {
      expect(error).toHaveProperty("remedy");
    }
    decider.settle(env);
    const { state } = decider;
    const work = [...state.tasks.values()].flatMap((task) => effectsOf(state, task).map((effect) => effect.work(env)));
    expect(statusOf(state) !== "running" || work.length > 0).toBe(true);
    if (!state.hasEnded) decider.accept({ type: "cancel", id: "last", run: state.id }, env);
    decider.settle(env);
    expect(state.hasEnded).toBe(true);
  },
  400,
);

const texts = soup([
  "{a}",
  "{",
  "}",
  "$",
  " ",
  "\x1b[",
  "\x1b]",
  "\x1b",
  "\r",
  "\n",
  "\b",
  "0;",
  "m",
  "FAIL",
  "Error:",
  "at ",
]);

holds("a command gets any value as one argument, and its output comes back as plain text", texts, (text) => {
  const declared = { command: ["run", "--x={a}", "{a}"], parameters: { properties: { a: {} } } };
  expect(fillArgv(declared, { a: text })).toEqual(["run", `--x=${text}`, text]);
  expect(cappedOutput(plainText(text))).not.toContain("\x1b[0m");
  const run = story({
    plan: [step("a"), { id: "t", tool: "check", reviews: ["a"] }],
    roles: { worker: {} },
    tools: { check: tool() },
  });
  run.says("a", "Done.");
  run.toolReturns("t", { status: "failed", output: text });
  expect(run.news("a")).toContain("The check check failed");
});
