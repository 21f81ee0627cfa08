import { expect, test } from "vitest";
import { step, story, types } from "../../story.fixture.ts";

const away = { kind: "transient", message: "Overloaded.", status: 529 } as const;
const working = (role: object) =>
  story({ plan: [step("a"), step("b", { needs: ["a"] })], roles: { worker: { retries: 0, ...role } } });

test("fallback comes after retries and before patience, and the next task starts with the first choice", () => {
  const run = working({ retries: 1, fallback: ["anthropic/spare"], patience: "1m" });
  for (const model of ["m", "spare"]) {
    expect(run.request("a").model).toBe(model);
    run.model("a", away);
    run.waitsOut();
    run.model("a", away);
  }
  expect(run.all("model.awaited")).toMatchObject([{ data: { until: new Date(run.env.nowMs + 60_000).toISOString() } }]);
  run.when({ type: "available", effect: run.effect("a", "service"), model: "anthropic/spare" });
  run.says("a", "Done.");
  expect(run.request("b").model).toBe("m");
});

test("patience is counted from the first wait, through a crash, and then the task fails", () => {
  const run = working({ patience: "1m" });
  for (const nowMs of [0, 59_000, 60_000]) {
    expect(run.summary().status).toBe("running");
    run.env.nowMs = nowMs;
    run.crash();
    if (nowMs === 59_000) run.when({ type: "available", effect: run.effect("a", "service"), model: "openai/m" });
    run.model("a", away);
  }
  expect(run.summary().error).toMatchObject({ code: "model_error", message: expect.stringContaining("waited 1m") });
});

test("only a service is patient by default", () => {
  const byHand = working({});
  const served = working({});
  served.env.isService = true;
  expect(types(byHand.model("a", away))).toContain("task.failed a");
  expect(served.model("a", away).at(-1)?.data).toMatchObject({ until: new Date(3_600_000).toISOString() });
});

test("a request that the service refuses is neither waited for nor sent elsewhere", () => {
  const run = working({ fallback: ["anthropic/spare"], patience: "1h" });
  expect(types(run.model("a", { kind: "fatal", message: "Bad key." }))).toContain("task.failed a");
});

test("the try at the end of patience is sent, whatever is known of the service", () => {
  const run = working({ patience: "1m" });
  run.model("a", away);
  const mayBeTurnedAway = [59_000, 60_000].map((nowMs) => {
    run.env.nowMs = nowMs;
    if (nowMs === 59_000) run.when({ type: "available", effect: run.effect("a", "service"), model: "openai/m" });
    const { canStandAside } = run.effect("a", "model").work({}).tolerance;
    run.env.nowMs = 60_000;
    if (canStandAside) run.when({ type: "away", effect: run.effect("a", "model"), reason: "Down.", retryAtMs: 90_000 });
    return canStandAside;
  });
  expect(mayBeTurnedAway).toEqual([true, false]);
});

test("a fallback that refuses for good is passed over, and the task waits for its first choice", () => {
  const run = working({ fallback: ["anthropic/spare"], patience: "1h" });
  run.model("a", away);
  run.model("a", { kind: "fatal", message: "No credit." });
  expect(run.effect("a", "service").work({}).models).toEqual(["openai/m"]);
});
