import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { byTurn, call, jsonLines, type Scene, say, scene, shellTool } from "../support/scene.ts";
import { type startGateway, TOKEN } from "./gateway.fixture.ts";

/** Two steps that change one file in turn, after a setup. */
export const twoSteps = (team = {}) =>
  scene(
    {
      plan: [
        { id: "a", role: "a", task: "Begin." },
        { id: "b", role: "b", task: "Go on.", needs: ["a"] },
      ],
      roles: { a: { tools: ["write_file"] }, b: { tools: ["bash"] } },
      setup: "install",
      tools: { install: shellTool("echo ready > installed") },
      ...team,
    },
    {
      a: byTurn(call("write_file", { path: "f", content: "one\n" }), say("Done.")),
      b: byTurn(call("bash", { command: "echo two >> f; printf 'caf\\351\\n' > g; rm given" }), say("Done.")),
    },
  );

/** What a gateway must do with the changes of `twoSteps`, whichever log lies behind it. */
export async function expectChangesServed(world: Scene, gateway: Awaited<ReturnType<typeof startGateway>>) {
  const remote = (...args: string[]) => world.artel([...args, "--server", gateway.url], 0, { ARTEL_TOKEN: TOKEN });
  const filesOf = (run: string) =>
    Promise.all(
      ["f", "given", "installed"].map(async (name) => {
        const response = await gateway.get(`/v1/runs/${run}/files/${name}`);
        return response.ok ? response.text() : null;
      }),
    );
  await gateway.start("r1", { files: { given: "given\n" } });
  await gateway.reaches("completed");
  expect(await gateway.read("/v1/runs/r1/changes")).toEqual({
    files: [
      { path: "f", change: "added" },
      { path: "g", change: "added" },
      { path: "given", change: "deleted" },
    ],
    patch: { base64: expect.any(String) },
    notes: [],
  });
  expect((await remote("changes", "r1", "a")).stdout).toMatch(/\+\+\+ b\/f\n.*\n\+one\n$/);

  const { patch, ...list } = await gateway.read("/v1/runs/r1/changes");
  const bytes = await (await gateway.get("/v1/runs/r1/changes?only=patch")).arrayBuffer();
  expect(Buffer.from(bytes).toString("base64")).toBe(patch.base64);
  expect(await gateway.read("/v1/runs/r1/changes?only=files")).toEqual(list);
  expect(JSON.parse((await remote("changes", "r1", "--json")).stdout)).toEqual({ patch, ...list });
  expect((await gateway.read("/v1/runs/r1/changes?path=given")).patch).toMatch(/^diff --git a\/given.*\n-given\n$/s);
  expect((await gateway.read("/v1/runs/r1/changes?only=review&path=f")).files).toEqual([
    { path: "f", change: "added", newMode: "100644", version: expect.any(String), lines: { added: 2, removed: 0 } },
  ]);
  expect(await (await gateway.get("/v1/runs/r1/changes?only=diff&path=f")).text()).toMatch(/@@\n\+one\n\+two\n$/);

  const log = jsonLines(await (await gateway.get("/v1/runs/r1/log")).text());
  const at = log.find(({ type }) => type === "tool.completed").seq;
  expect((await gateway.post("/v1/runs/r1/fork", { at, id: "r2" })).status).toBe(201);
  expect(await filesOf("r2")).toEqual(["one\n", "given\n", "ready\n"]);
  expect((await gateway.read("/v1/runs/r2/changes")).files).toEqual([{ path: "f", change: "added" }]);
  expect((await gateway.post("/v1/runs/r2/undo")).status).toBe(409);

  expect((await remote("undo", "r1")).stdout).toContain("artel undo r1 --redo --server");
  expect(await filesOf("r1")).toEqual([null, "given\n", "ready\n"]);
  await remote("undo", "r1", "--redo");
  expect(await filesOf("r1")).toEqual(["one\ntwo\n", null, "ready\n"]);

  expect((await gateway.send("DELETE", "/v1/runs/r1")).status).toBe(204);
  expect(["r1", "r2"].map((run) => existsSync(join(gateway.workspaces, run)))).toEqual([false, true]);
}
