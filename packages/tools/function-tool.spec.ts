import { expect, test } from "vitest";
import { z } from "zod";
import { CAPS } from "../../schemas/caps.ts";
import { bench } from "./tools.fixture.ts";

const tool = { kind: "function", name: "pay", description: "", parameters: {}, effect: "once" };
const parameters = z.object({ to: z.string(), cents: z.number().default(5) });
const pay = (run, args = { to: "Ada" }) => bench({}, { functions: () => ({ parameters, run }) }).call(tool, args);

test("a function gets parsed arguments and the call's key, and its result becomes JSON", async () => {
  const outcome = await pay((args, { idempotencyKey }) => ({
    ...args,
    idempotencyKey,
    at: new Date(0),
    gone: undefined,
  }));
  expect(outcome.output).toStrictEqual({
    to: "Ada",
    cents: 5,
    idempotencyKey: "key-1",
    at: "1970-01-01T00:00:00.000Z",
  });
  expect(await pay(() => {})).toEqual({ status: "ok", output: null });
});

test("wrong arguments never reach the function", async () => {
  expect(await pay(() => expect.unreachable(), { to: 1 })).toEqual({
    status: "broken",
    output: expect.stringContaining("to"),
  });
});

test("a throw is a failure", async () => {
  expect(await pay(() => Promise.reject(new Error("No funds.")))).toEqual({ status: "failed", output: "No funds." });
});

test("a result that is not JSON is a failure, except from a function with an effect, which has acted", async () => {
  const tools = bench({}, { functions: () => ({ parameters, run: () => 1n }) });
  expect(await tools.call({ ...tool, effect: "none" }, { to: "Ada" })).toEqual({
    status: "failed",
    output: expect.stringContaining("not JSON"),
  });
  expect(await tools.call(tool, { to: "Ada" })).toEqual({ status: "ok", output: "1n" });
});

test("a huge result is capped", async () => {
  expect((await pay(() => ["x".repeat(3e6)])).output.length).toBeLessThanOrEqual(CAPS.storedResultChars);
});

test("a function that this process lacks is named", async () => {
  expect(await bench().call(tool)).toEqual({ status: "broken", output: expect.stringContaining('"pay"') });
});
