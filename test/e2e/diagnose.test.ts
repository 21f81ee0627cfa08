import { expect, onTestFinished, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { byTurn, call, inOrder, say, scene } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const looping = () => scene({ roles: { agent: { tools: ["list_files"], turns: 3 } } }, { agent: call("list_files") });
const PRINTED = /repetition: agent made the same call 3 times.*\n {2}Events: \d+, \d+, \d+\n {2}Remedy: /;

test("a failed run prints its findings, and the command and the library give the same", async () => {
  const world = await looping();
  expect((await world.artel(world.runArgs(), 1)).stderr).toMatch(PRINTED);
  expect((await world.artel(["diagnose", "r1"])).stdout).toMatch(PRINTED);
  const diagnosis = JSON.parse((await world.artel(["diagnose", "r1", "--json"])).stdout);
  expect(diagnosis.findings.map(({ kind }) => kind)).toEqual(["out_of_turns", "repetition"]);
  const artel = await openArtel({ data: world.data });
  onTestFinished(() => artel.close());
  expect(await artel.diagnose("r1")).toEqual(diagnosis);
  await expect(artel.diagnose("r2")).rejects.toMatchObject({ code: "not_found" });
});

test("so they do on a server, which also has a route for it", async () => {
  const world = await looping();
  const { url, read, get } = await startGateway(world);
  const remote = (exit: number, ...args: string[]) =>
    world.artel([...args, "--server", url], exit, { ARTEL_TOKEN: TOKEN });
  expect((await remote(1, ...world.runArgs())).stderr).toMatch(PRINTED);
  const diagnosis = await read("/v1/runs/r1/diagnosis");
  expect(diagnosis.findings).toHaveLength(2);
  expect(JSON.parse((await remote(0, "diagnose", "r1", "--json")).stdout)).toEqual(diagnosis);
  const artel = await openArtel({ server: url, token: TOKEN });
  onTestFinished(() => artel.close());
  expect(await artel.diagnose("r1")).toEqual(diagnosis);
  expect((await get("/v1/runs/r2/diagnosis")).status).toBe(404);
});

test("real files that come back are found, and a fork from before that has no finding", async () => {
  const attempt = (content: string, n: number) => [call("write_file", { path: "f.txt", content }), say(`Try ${n}.`)];
  const verdict = (verdict: string) => call("review", { verdict, feedback: "Hm." });
  const plan = [
    { id: "code", role: "coder", task: "Write." },
    { id: "review", role: "reviewer", task: "Review.", reviews: ["code"] },
  ];
  const world = await scene(
    { plan, roles: { coder: { tools: ["write_file"] } } },
    {
      coder: byTurn(...["tabs", "spaces", "tabs"].flatMap(attempt)),
      reviewer: inOrder(verdict("rework"), verdict("rework"), verdict("accept")),
    },
  );
  await world.artel(world.runArgs());
  const { findings } = JSON.parse((await world.artel(["diagnose", "r1", "--json"])).stdout);
  expect(findings).toMatchObject([{ kind: "ping_pong", task: "code" }]);
  await world.artel(["fork", "r1", "--at", String(findings[0].seqs[1]), "--id", "r2"]);
  expect((await world.artel(["diagnose", "r2"])).stdout).toContain("no known fault");
});
