import { expect, test } from "vitest";
import { readEvent } from "../../schemas/read-event.ts";
import { Decider } from "../core/index.ts";
import { step, story, tool } from "../core/story.fixture.ts";
import { GuardedDecider } from "./guarded-decider.ts";

test("an exception in the rules fails the run with a log that replays, and it can be resumed", () => {
  const run = story({ plan: [step("a")], roles: { worker: { output: { type: "object" } } } });
  const decider = new GuardedDecider("r", run.log);
  const validate = () => {
    throw new RangeError("Too deep");
  };
  const result = { kind: "reply", text: "{}", calls: [], finish: "stop" } as const;
  run.log.push(
    ...decider.accept({ type: "model", effect: run.effect("a", "model"), result }, run.env),
    ...decider.settle({ ...run.env, validate }, true),
  );
  expect(new Decider(run.log).state.context.error).toMatchObject({
    code: "internal_error",
    message: expect.stringContaining("Too deep"),
  });
  run.crash();
  run.order({ type: "resume" });
  expect([run.summary().status, run.all("model.requested").length]).toEqual(["completed", 1]);
});

const replayed = (log) => new Decider(JSON.parse(JSON.stringify(log)).map((event) => readEvent(event, () => "it")));

test.each([Number.NaN, Number.POSITIVE_INFINITY, "12", null, undefined])(
  "a reply that used %s tokens is kept",
  (odd) => {
    const run = story({ plan: [step("a")], roles: { worker: {} } });
    run.reply("a", { text: "Done.", usage: { inputTokens: odd, outputTokens: 1 } });
    expect(run.summary()).toMatchObject({ status: "completed", output: "Done." });
    expect(replayed(run.log).state.hasEnded).toBe(true);
  },
);

test("an outcome that replay would refuse fails its task with the cause", () => {
  const run = story({ plan: [step("a")], roles: { worker: { agent: { command: ["agent"] } } } });
  run.when({ type: "opened", effect: run.effect("a", "model"), session: 7 });
  expect(replayed(run.log).state.context.error).toMatchObject({
    code: "agent_error",
    message: expect.stringMatching(/agent\.opened.*session/),
  });
});

test("a once call whose outcome cannot be kept still counts as made", () => {
  const run = story({ plan: [{ id: "a", tool: "pay" }], tools: { pay: tool() } });
  run.toolReturns("a", { status: "ok", output: "Paid.", seen: 7 });
  expect(run.all("tool.completed").map(({ data }) => data)).toMatchObject([
    { status: "ok", output: expect.stringContaining("cannot be kept") },
  ]);
  expect(replayed(run.log).state.hasEnded).toBe(true);
});

test("a command that replay would refuse is refused, and the run goes on", () => {
  const run = story({ plan: [step("a")], roles: { worker: {} } });
  expect(() => run.order({ type: "cancel", by: 7 })).toThrow(/cannot be recorded.*by/);
  run.says("a", "Done.");
  expect(run.summary().status).toBe("completed");
});
