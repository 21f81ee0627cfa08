import { expect, onTestFinished, test } from "vitest";
import { loadTeam, openArtel } from "../../packages/sdk/index.ts";
import { scene } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";
import { labelScene, PARCEL } from "./returns.fixture.ts";

const TWO_WAITS = { plan: [...PARCEL.plan, { id: "paid", wait: { for: "paid" } }], result: "parcel" };
const nested = (levels: number) => "[".repeat(levels) + "]".repeat(levels);

test("the command takes only data that it can keep, and shows it as text", async () => {
  const world = await scene(TWO_WAITS, {});
  await world.run(3);
  const refusal = async (...words: string[]) => (await world.artel(["send", "r1", ...words], 2)).stderr;
  expect(await refusal("parcel", "late")).toContain("not JSON");
  expect(await refusal("parcel", "null")).toContain("cannot be null");
  expect(await refusal("parcel", "[1e999]")).toContain("JSON cannot");
  expect(await refusal("parcel", '{"id":12345678901234567891}')).toContain("more digits");
  expect(await refusal("parcel", nested(20_000))).toContain("levels deep");
  expect(await refusal("parcle")).toContain("parcel");

  const text = "\u001b[2J\nRun r1 failed";
  await world.artel(["send", "r1", "parcel", JSON.stringify(text)]);
  expect(await refusal("parcel", "1")).toContain("other data");
  await world.artel(["send", "r1", "paid"]);
  expect((await world.resume()).output).toBe(text);
  for (const args of [["show"], ["log"], ["why", "r1", "parcel"]])
    expect((await world.artel(args)).stdout).not.toMatch(/\p{Cc}\[2J|^Run r1 failed/mu);
  expect(await refusal("paid")).toContain("has ended");
});

test("the route refuses what would not arrive as it was sent, and acts once for a key", async () => {
  const gateway = await startGateway(await scene(TWO_WAITS, {}));
  await gateway.start();
  await gateway.reaches("waiting");
  const send = async (data: string, name = "parcel", headers = {}) =>
    (await gateway.post("/v1/runs/r1/send", `{"name":"${name}","data":${data}}`, headers)).status;
  const unfit = ["null", "1e999", "[12345678901234567891]", nested(257), nested(200_000), `"${"x".repeat(1_000_000)}"`];
  for (const data of unfit) expect(await send(data), data.slice(0, 30)).toBe(400);
  expect(await send("1", "nobody")).toBe(400);

  const data = { id: "12345678901234567891", text: "x".repeat(900_000), deep: JSON.parse(nested(255)) };
  const key = { "idempotency-key": "k1" };
  expect(await send(JSON.stringify(data), "parcel", key)).toBe(202);
  expect(await send(JSON.stringify({ deep: data.deep, ...{ ...data } }))).toBe(202);
  expect([await send("2"), await send("2", "paid", key)]).toEqual([409, 409]);
  expect((await gateway.post("/v1/runs/r1/send", { name: "paid" })).status).toBe(202);
  expect((await gateway.reaches("completed")).output).toEqual(data);
  expect([await send(JSON.stringify(data), "parcel", key), await send(JSON.stringify(data))]).toEqual([202, 409]);
});

test.each(["a folder", "a server"])("the library sends to a run of %s", async (where) => {
  const world = await scene(PARCEL, {});
  const isLocal = where === "a folder";
  const artel = await openArtel(
    isLocal
      ? { data: world.data, teams: [await loadTeam(world.teamFile)] }
      : { server: (await startGateway(world)).url, token: TOKEN },
  );
  onTestFinished(() => artel.close());
  const { id, waits } = await artel.run({
    team: "team",
    request: "Do the job.",
    ...(isLocal && { workspace: world.workspace }),
  });
  expect(waits).toEqual([{ task: "parcel", for: "parcel", until: expect.any(String) }]);
  const cycle: unknown[] = [];
  cycle.push(cycle);
  for (const data of [null, Number.NaN, { id: 1n }, () => {}, cycle, new Map([[1, 2]])])
    await expect(artel.send(id, "parcel", data as never)).rejects.toMatchObject({ code: "invalid_request" });
  await artel.send(id, "parcel", { grams: 420 });
  expect(await artel.wait(id)).toMatchObject({ status: "completed", output: { grams: 420 } });
  await expect(artel.send(id, "parcel")).rejects.toMatchObject({ code: "conflict" });
});

test("the end of a failed or cancelled run, `show` and `why` say what was taken back", async () => {
  const world = await labelScene({ tool: "fail" });
  expect((await world.artel(world.runArgs(), 1)).stderr).toContain("\nTaken back: make_label of label.\n");
  expect((await world.artel(["show"])).stdout).toMatch(
    /^label .* taken back[\s\S]*^make_label +label +done, taken back/m,
  );
  expect((await world.artel(["why", "r1", "label"])).stdout).toMatch(
    /^label completed\. Its call was taken back with cancel_label\.[\s\S]*The run is failing/,
  );

  const waiting = await labelScene({ wait: "3d" });
  await waiting.run(3);
  expect((await waiting.artel(["cancel", "r1"])).stderr).toContain("Taken back: make_label of label.");
});
