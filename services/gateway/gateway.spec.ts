import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { get, request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Client } from "../../packages/client/index.ts";
import { openEmbedded } from "../../packages/sdk/embedded.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Signal } from "../../schemas/signals.ts";
import { scratchFolder, until } from "../../test/support/scratch.ts";
import { Gateway, type Services } from "./gateway.ts";
import { createLogger } from "./logger.ts";
import { TeamFolder } from "./team-folder.ts";

/** A gateway on the embedded log, whose one team waits for a person. */
async function open(more: Partial<Services> = {}) {
  const root = scratchFolder();
  writeFileSync(join(root, "team.yaml"), "name: team\nplan: [{ id: ok, ask: Go on? }]\n");
  const data = join(root, "data");
  const workspaces = join(root, "workspaces");
  const runs = openEmbedded({ data, serving: true });
  const gateway = await Gateway.listen({ host: "127.0.0.1", port: 0, token: undefined });
  onTestFinished(() => gateway.close().then(() => runs.close()));
  const { url } = gateway;
  const early = await Promise.all(["healthz", "readyz"].map(async (path) => (await fetch(`${url}/${path}`)).status));
  const { knowledge } = await runs.host.adapters;
  gateway.serve({
    runs,
    knowledge,
    teams: new TeamFolder(root),
    workspaces,
    data,
    logger: createLogger("test", "silent"),
    ...more,
  });
  const headers = { "content-type": "application/json" };
  return {
    ...{ runs, url, workspaces, early },
    start: (id = "r1") =>
      fetch(`${url}/v1/runs`, { method: "POST", headers, body: JSON.stringify({ id, team: "team", request: "Ask." }) }),
    metric: async (name: string) =>
      Number(new RegExp(`^${name} (.+)`, "m").exec(await (await fetch(`${url}/metrics`)).text())?.[1]),
  };
}

test("it is alive but not ready until it has a log, and while that is away it answers 503", async () => {
  const ready = () => Promise.reject(new ArtelError("unavailable", "The broker is away.", "Start it."));
  const { url, start, early, runs } = await open({ ready });
  const refused = await start();
  expect([early, refused.status, refused.headers.get("retry-after")]).toEqual([[200, 503], 503, "1"]);
  expect([(await fetch(`${url}/readyz`)).status, (await runs.list({ limit: 1 })).runs]).toEqual([503, []]);
});

test("a start whose fate is unknown keeps its folder, and a retry finds its run", async () => {
  const { runs, start, workspaces } = await open();
  const submit = runs.submit.bind(runs);
  vi.spyOn(runs, "submit").mockImplementationOnce(async (command) => {
    await submit(command);
    throw new ArtelError("unavailable", "The answer was lost.", "Try again.");
  });
  expect([(await start()).status, (await start()).status, readdirSync(workspaces)]).toEqual([503, 202, ["r1"]]);
});

test("an unexpected error is a 500 that gives nothing away", async () => {
  const { runs, url } = await open();
  vi.spyOn(runs, "list").mockRejectedValue(new Error("SELECT secret"));
  const response = await fetch(`${url}/v1/runs`);
  expect([response.status, await response.text()]).toEqual([500, expect.not.stringContaining("secret")]);
});

test("past its capacity it answers 429, and takes requests again once there is room", async () => {
  const { url, start, metric } = await open({ capacity: { requests: 1, streams: 1 } });
  await start();
  const upload = request(`${url}/v1/runs`, { method: "POST" }).on("error", () => {});
  upload.write("{");
  const refused = await until(() => start().then((response) => response.status === 429 && response));
  expect(refused.headers.get("retry-after")).toBe("1");
  upload.destroy();
  await new Client({ url }).start({ team: "team", request: "Ask." });

  await fetch(`${url}/v1/runs/r1/events`, { method: "HEAD" });
  const stream = await fetch(`${url}/v1/runs/r1/events`);
  expect([stream.status, (await fetch(`${url}/v1/runs/r1/events`)).status]).toEqual([200, 429]);
  await stream.body?.cancel();
  await until(async () => (await metric("artel_http_open_streams")) === 0);
});

test("for a reader that stalls, it stops reading the log and drops signals, and later sends every event", async () => {
  const { runs, url, start, metric } = await open();
  await start();
  await runs.submit({ type: "cancel", id: randomUUID(), run: "r1" });
  const last = (await runs.list({ limit: 1 })).runs[0]?.seq ?? 0;

  let readSeq = 0;
  const events = runs.events.bind(runs);
  vi.spyOn(runs, "events").mockImplementation(async function* (...args) {
    for await (const event of events(...args)) {
      readSeq = event.seq;
      // Together, far more than the sockets' buffers hold.
      yield { ...event, padding: "x".repeat(4_000_000) };
    }
  });
  const onSignal = vi.spyOn(runs, "onSignal");
  const [response] = await once(get(`${url}/v1/runs/r1/events?signals=all`), "response");
  const signal: Signal = { type: "text", run: "r1", task: "ok", request: 1, text: "piece" };
  await until(async () => {
    const before = readSeq;
    onSignal.mock.lastCall?.[1](signal);
    return (await metric("artel_http_dropped_signals_total")) > 10 && readSeq === before;
  });
  expect(readSeq).toBeLessThan(last);

  const ids = Buffer.concat(await response.toArray())
    .toString()
    .match(/^id: \d+$/gm);
  expect(ids).toEqual(Array.from({ length: last }, (_, index) => `id: ${index + 1}`));
});
