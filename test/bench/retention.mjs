// One `artel serve` takes runs of one function, each with a request of 2,000 random characters, in batches of 100.
// `retain` deletes them. The data folder's size is taken once all of the first 1,000, and then all of 10,000, are gone.
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { atMost } from "./support/figures.mjs";

const from = (path) => new URL(`../../${path}`, import.meta.url);
const BATCH = 100;
const TEAM = `import { defineTeam, defineTool } from "${from("dist/packages/sdk/index.js")}";
import { z } from "${from("node_modules/zod/index.js")}";
const noop = defineTool({ description: "Nothing.", parameters: z.object({}), effect: "none", run: () => "Done." });
export default defineTeam({ name: "noop", retain: "1ms", tools: { noop }, plan: [{ id: "only", tool: "noop" }] });`;

const sizeOf = (folder) =>
  readdirSync(folder, { recursive: true }).reduce(
    (sum, name) => sum + (statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0),
    0,
  );

export default async ({ scratch }) => {
  mkdirSync(join(scratch, "teams"));
  writeFileSync(join(scratch, "teams/noop.team.mjs"), TEAM);
  const args = [
    fileURLToPath(from("dist/services/cli/main.js")),
    "serve",
    "--teams",
    "teams",
    "--data",
    "data",
    "--port",
    "0",
    "--json",
  ];
  const server = spawn(process.execPath, args, {
    cwd: scratch,
    env: { ARTEL_LOG_LEVEL: "error" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    const runs = `${JSON.parse(await once(server.stdout, "data")).url}/v1/runs`;
    const isLeft = async (count) => (await (await fetch(`${runs}?limit=${count + 1}`)).json()).runs.length > count;
    async function start() {
      const body = JSON.stringify({ team: "noop", request: randomBytes(1500).toString("base64") });
      const response = await fetch(runs, { method: "POST", headers: { "content-type": "application/json" }, body });
      if (!response.ok) throw new Error(await response.text());
    }
    async function sizeAfter(count) {
      for (let done = 0; done < count; done += BATCH) {
        await Promise.all(Array.from({ length: BATCH }, start));
        while (await isLeft(2 * BATCH)) await sleep(50);
      }
      while (await isLeft(0)) await sleep(50);
      return sizeOf(join(scratch, "data"));
    }
    const early = await sizeAfter(1000);
    const late = await sizeAfter(9000);
    return [atMost("the data folder after 10,000 runs with `retain`, against 1,000", late / early, 2)];
  } finally {
    server.kill("SIGKILL");
  }
};
