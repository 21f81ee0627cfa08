import { expect, test, vi } from "vitest";
import type { QueueNews } from "../ports.ts";
import { awaitQueue } from "./queue.ts";

test("a worker's failure before its claim is reported at once, as a call that was not made", () => {
  const report = vi.fn();
  const scope = { ports: { clock: { after: () => () => {} } }, control: new AbortController(), shared: {}, report };
  let hear = (_: QueueNews) => {};
  const listen = (_: unknown, listener: typeof hear) => {
    hear = listener;
    return () => {};
  };
  const call = { queue: "bank", run: "r", task: "a", key: "k" };
  awaitQueue({ listen }, call, { name: "bank", timeoutMs: 900_000, needsClaim: true }, scope as never);
  hear({ worker: "w", result: { type: "broke", message: "No disk." } });
  const reason = expect.stringContaining("No disk.");
  expect(report.mock.calls).toEqual([[{ type: "undelivered", reason, wasTaken: false }]]);
});
