import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { ARTEL, scene, shellTool, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

async function served() {
  const write = shellTool('for n in 1 2 3; do seq -f "$n é€😀 %.0f" 400000 > f$n; done');
  const world = await scene({ plan: [{ id: "write", tool: "write" }], tools: { write } }, {});
  const gateway = await startGateway(world);
  await gateway.start();
  await gateway.reaches("completed");
  return { world, gateway };
}

test("a long patch is the same through every interface, and applies", async () => {
  const { world, gateway } = await served();
  const { patch } = await gateway.read("/v1/runs/r1/changes");
  execFileSync("git", ["apply"], { cwd: world.workspace, input: patch });
  expect(world.read("f3") === readFileSync(join(gateway.workspaces, "r1/f3"), "utf8")).toBe(true);
  for (const flags of [[], ["--server", gateway.url]]) {
    const printed = async (...more: string[]) =>
      (await world.artel(["changes", "r1", ...flags, ...more], 0, { ARTEL_TOKEN: TOKEN })).stdout;
    expect([(await printed()) === patch, JSON.parse(await printed("--json")).patch === patch]).toEqual([true, true]);
  }
  for (const options of [{ data: world.data }, { server: gateway.url, token: TOKEN }]) {
    const artel = await openArtel(options);
    const chunks: Uint8Array[] = [];
    for await (const chunk of artel.patch("r1")) chunks.push(chunk);
    expect([String(Buffer.concat(chunks)) === patch, (await artel.changes("r1")).patch === patch]).toEqual([
      true,
      true,
    ]);
    await artel.close();
  }
});

test.runIf(process.platform === "linux")("a reader that leaves stops git, and is no error", async () => {
  const { world, gateway } = await served();
  const { pid } = gateway.process.child;
  const children = () => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8");
  const before = children();
  const reader = (await gateway.get("/v1/runs/r1/changes?only=patch")).body?.getReader();
  await reader?.read();
  expect(children()).not.toBe(before);
  await reader?.cancel();
  await until(() => children() === before);
  const script = 'set -o pipefail; "$0" "$1" changes r1 2>&1 | head -1';
  const first = execFileSync("bash", ["-c", script, process.execPath, ARTEL], { env: world.env, encoding: "utf8" });
  expect(first).toBe("diff --git a/f1 b/f1\n");
});
