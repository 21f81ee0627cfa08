import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "../model/downloads.ts";

/** The clients are kept between runs. Delete the folder to start afresh. */
const FOLDER = process.env.ARTEL_TEST_CLIENTS || join(tmpdir(), "artel-interop");

/** The conformance suite needs Node 22, and Artel does not. */
async function recentNode() {
  if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
  const prefix = join(FOLDER, "node22");
  const node = join(prefix, "bin/node");
  if (existsSync(node)) return node;
  await run("micromamba", ["create", "-qy", "-p", prefix, "-c", "conda-forge", "nodejs=22"]).catch((cause) => {
    throw new Error("The conformance suite needs Node 22. Run it with that, or install micromamba.", { cause });
  });
  return node;
}

export async function conformanceSuite() {
  const script = join(FOLDER, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  if (!existsSync(script))
    await run("npm", ["install", "--prefix", FOLDER, "@modelcontextprotocol/conformance@0.1.16"]);
  return { node: await recentNode(), script };
}

export async function pythonWithA2a() {
  const venv = join(FOLDER, "venv");
  const python = join(venv, "bin/python");
  if (!existsSync(python)) await run("python3", ["-m", "venv", venv]);
  await run(python, ["-m", "pip", "install", "--quiet", "a2a-sdk[http-server]==1.3.0", "uvicorn"]);
  return python;
}
