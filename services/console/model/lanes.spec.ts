import { expect, test } from "vitest";
import { Decider } from "../../../packages/core/index.ts";
import { forkRun } from "../../../packages/core/run/fork.ts";
import { step, story } from "../../../packages/core/story.fixture.ts";
import type { Event } from "../../../schemas/events.ts";
import { History } from "./history.ts";
import { inTreeOrder, laneOf } from "./lanes.ts";
import { timeScale } from "./time-scale.ts";

const HOUR_MS = 3_600_000;
const worker = { instructions: "Work." };
const led = () => story({ lead: "lead", roles: { lead: { instructions: "Lead.", delegates: ["worker"] }, worker } });

function historyOf([first, ...rest]: Event[]) {
  const history = new History(first as Event);
  for (const event of rest) history.add(event);
  return history;
}

function waitedOn(log: Event[], id: string) {
  const history = historyOf(log);
  const scale = timeScale({ fromMs: 0, toMs: 1 }, []);
  const lanes = inTreeOrder(history).map((task) => laneOf(history, task, scale, 1));
  return lanes.find(({ task }) => task.id === id)?.handovers.map(({ from }) => from);
}

test("a lead waited on the step that failed, and not on one that was skipped for it", () => {
  const run = led();
  run.calls("lead", ["plan", { steps: [step("build"), step("ship", { needs: ["build"] })] }]);
  run.calls("build", ["give_up", { reason: "No." }]);
  expect(waitedOn(run.log, "lead")).toEqual(["build"]);
});

test("a later rework does not change what a lead had waited on", () => {
  const run = led();
  run.calls("lead", ["plan", { steps: [step("quick"), step("slow")] }]);
  run.says("quick", "Done.");
  run.says("slow", "Done.");
  run.order({ type: "rework", step: "slow", feedback: "Again." });
  expect(waitedOn(run.log, "lead")).toEqual(["slow"]);
});

test.each(["task.started", "model.requested"])(
  "the hours until a fork at %s is made, and until it is resumed, are idle",
  (cut) => {
    const { log, env } = story({ plan: [step("only")], roles: { worker } });
    const at = log.find(({ type }) => type === cut)?.seq ?? 0;
    const { events } = forkRun(log, { from: "r", at, id: "fork" }, { ...env, nowMs: HOUR_MS });
    const decider = new Decider(events);
    const later = { ...env, nowMs: 2 * HOUR_MS };
    const resumed = [...decider.accept({ type: "recover" }, later), ...decider.settle(later)];
    expect(historyOf([...events, ...resumed]).idles).toEqual([
      { fromMs: 0, toMs: HOUR_MS },
      { fromMs: HOUR_MS, toMs: 2 * HOUR_MS },
    ]);
  },
);
