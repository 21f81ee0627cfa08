// Memory while the changes of a run are read. Two runs write files of 2 MB of text: one 12 of them, the other 120. Each
// patch is read in every way, by a new process. A figure is the peak resident size of that process, or of the server.
// Git's own memory depends only on the largest file, and is left out.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { atMost } from "./support/figures.mjs";

const FILE_BYTES = 2_000_000;
const FEW_FILES = 12;
const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const LIBRARY = new URL("../../dist/packages/sdk/index.js", import.meta.url).href;
const TELL_PEAK = `data:text/javascript,import { writeSync } from "node:fs"; process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS)));`;

function startNode(args) {
  const child = spawn(process.execPath, ["--import", TELL_PEAK, ...args], {
    stdio: ["ignore", "pipe", "inherit", "pipe"],
    env: { ...process.env, ARTEL_TOKEN: "bench" },
  });
  return { child, peakMb: once(child.stdio[3], "data").then(([kilobytes]) => (Number(kilobytes) * 1024) / 1e6) };
}

async function readAll(chunks, files) {
  let bytes = 0;
  for await (const chunk of chunks) bytes += chunk.length;
  if (bytes < files * FILE_BYTES) throw new Error(`The patch of ${files} files has only ${bytes} bytes.`);
}

async function printing(args, files) {
  const { child, peakMb } = startNode(args);
  await readAll(child.stdout, files);
  return peakMb;
}

async function serving(data, scratch, files) {
  const folders = ["--teams", join(scratch, "teams"), "--workspaces", join(scratch, "served"), "--data", data];
  const { child, peakMb } = startNode([ARTEL, "serve", ...folders, "--port", "0", "--json"]);
  try {
    const { url } = JSON.parse((await once(child.stdout, "data"))[0]);
    while (!(await fetch(`${url}/readyz`)).ok);
    const response = await fetch(`${url}/v1/runs/r${files}/changes`, { headers: { authorization: "Bearer bench" } });
    await readAll(response.body, files);
  } finally {
    child.kill();
  }
  return peakMb;
}

async function write(data, workspace, files) {
  const script = `for n in $(seq ${files}); do head -c ${FILE_BYTES} /dev/urandom | base64 | head -c ${FILE_BYTES} > f$n; done`;
  const plan = [{ id: "write", tool: "write" }];
  const team = defineTeam({ name: "t", sandbox: "none", plan, tools: { write: { command: ["sh", "-c", script] } } });
  mkdirSync(workspace);
  const artel = await openArtel({ data, teams: [team] });
  await artel.run({ team: "t", id: `r${files}`, request: "Write.", workspace });
  await artel.close();
}

export default async function ({ scratch }) {
  const data = join(scratch, "data");
  for (const files of [FEW_FILES, 10 * FEW_FILES]) await write(data, join(scratch, `w${files}`), files);
  mkdirSync(join(scratch, "teams"));
  writeFileSync(join(scratch, "teams", "idle.yaml"), "{ name: idle, plan: [{ id: ask, ask: Ready }] }");
  const program = (files) => `
    import { pipeline } from "node:stream/promises";
    const artel = await (await import(${JSON.stringify(LIBRARY)})).openArtel({ data: ${JSON.stringify(data)} });
    await pipeline(artel.patch("r${files}"), process.stdout);
    await artel.close();`;
  const ways = {
    "artel changes": (files) => printing([ARTEL, "changes", `r${files}`, "--data", data], files),
    "artel changes --json": (files) => printing([ARTEL, "changes", `r${files}`, "--data", data, "--json"], files),
    "artel.patch()": (files) => printing(["--input-type=module", "-e", program(files)], files),
    "GET /changes": (files) => serving(data, scratch, files),
  };
  const rows = [];
  for (const [name, peakMb] of Object.entries(ways)) {
    const fewMb = await peakMb(FEW_FILES);
    const manyMb = await peakMb(10 * FEW_FILES);
    rows.push({ measure: `Peak memory of ${name} for 240 MB`, value: manyMb, unit: "MB" });
    rows.push(atMost("against that for 24 MB", manyMb / fewMb, 1.5));
  }
  return rows;
}
