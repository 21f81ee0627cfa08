import { expect, test } from "vitest";
import { step, story } from "../story.fixture.ts";

function served() {
  const run = story({ plan: [step("a"), step("b", { needs: ["a"] })], roles: { worker: {} } });
  run.env.isService = true;
  const crash = (times: number) => {
    for (let left = times; left > 0; left--) run.crash();
    return run.summary().error?.code;
  };
  return { run, crash };
}

test("five crashes in a row fail a run, progress starts the count again, and so does resume", () => {
  const { run, crash } = served();
  expect(crash(4)).toBeUndefined();
  run.says("a", "Done.");
  expect([crash(4), crash(1)]).toEqual([undefined, "crash_loop"]);
  run.order({ type: "resume" });
  expect([crash(4), run.thinking()]).toEqual([undefined, ["b"]]);
});

test("a stop in good order is no crash, nor is the death of a command that a person started", () => {
  const { run, crash } = served();
  for (let stops = 0; stops < 6; stops++) {
    run.when({ type: "suspend" });
    expect(crash(1)).toBeUndefined();
  }
  run.env.isService = false;
  expect(crash(6)).toBeUndefined();
});
