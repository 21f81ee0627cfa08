import { expect, test } from "vitest";
import { Decider } from "../core/index.ts";
import { step, story } from "../core/story.fixture.ts";
import { GuardedDecider } from "./guarded-decider.ts";

test("an exception in the rules fails the run with a log that replays, and it can be resumed", () => {
  const run = story({ plan: [step("a")], roles: { worker: { output: { type: "object" } } } });
  const decider = new GuardedDecider(run.log);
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
