// `npm start`: runs examples/feature in a scratch copy, on your model if one is set up, or else on scripted replies.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { CURRENT_MODELS } from "../dist/schemas/model-names.js";
import { featureReply } from "./scripted/feature-replies.mjs";
import { startScriptedModel } from "./scripted/model-server.mjs";

const ARTEL = fileURLToPath(new URL("../dist/services/cli/main.js", import.meta.url));
const MODEL_FOR_KEY = { ANTHROPIC_API_KEY: CURRENT_MODELS.anthropic, OPENAI_API_KEY: CURRENT_MODELS.openai };

const SCRIPTED_NOTICE = `No model is set up, so the model's replies in this run are SCRIPTED, and its token counts are estimates.
The engine, the log, the files and the test runs are real. The scripted coder makes two mistakes:
the tests send one back and the reviewer the other, and each time the tests run again.`;

const HOW_TO_CONNECT = `To connect a model, set one of these and run npm start again:
  ANTHROPIC_API_KEY=...
  OPENAI_API_KEY=...
  ARTEL_MODEL=ollama/MODEL   (any PROVIDER/MODEL; ollama needs no key)`;

const folder = mkdtempSync(join(tmpdir(), "artel-demo-"));
// The demo keeps to its scratch folder, whichever server or data folder you use otherwise.
const { ARTEL_SERVER: _server, ARTEL_DATA: _data, ...env } = process.env;

async function node(args, stdout = "inherit") {
  const child = spawn(process.execPath, args, { cwd: folder, env, stdio: ["inherit", stdout, "inherit"] });
  // Ctrl-C reaches the child by itself, and this process stays to say where the run is.
  const ignore = () => {};
  const forward = () => child.kill();
  process.on("SIGINT", ignore).on("SIGTERM", forward);
  const [code] = await once(child, "exit");
  process.off("SIGINT", ignore).off("SIGTERM", forward);
  return code ?? 1;
}

async function scriptedFlags() {
  // On a terminal the replies are slowed, so that there is time to see the tree change.
  env.OPENAI_BASE_URL = await startScriptedModel(featureReply, { pauseMs: process.stderr.isTTY ? 400 : 0 });
  env.no_proxy = env.NO_PROXY = "127.0.0.1";
  // All the code that runs is in examples/, so the demo needs no sandbox. What a real model writes gets one.
  return ["--model", "openai/scripted", "--sandbox", "none"];
}

const model = env.ARTEL_MODEL?.trim() || Object.entries(MODEL_FOR_KEY).find(([key]) => env[key]?.trim())?.[1];
console.log(`${model ? `Running on ${model}. Set ARTEL_MODEL to choose another.` : SCRIPTED_NOTICE}\n`);
console.log(`A team is to add a CSV export to a small shop, in ${folder}\n`);

const flags = model ? ["--model", model] : await scriptedFlags();
const run = [ARTEL, "run", "--request-file", "request.md", "--workspace", "shop", "--id", "demo", ...flags];
let code = (await node([ARTEL, "init", "feature"], "ignore")) || (await node(run));

// What a real model wrote is not run here, outside the sandbox.
if (code === 0 && !model) {
  const tryIt = ["shop/src/cli.js", "export", "--from", "2025-03-01", "--to", "2025-03-31"];
  console.log(`\n$ node ${tryIt.join(" ")}`);
  code = await node(tryIt);
}
console.log(`\nThe files and the log are in ${folder}\nTo look into the run:`);
for (const command of ["ui", "show demo", "log demo"])
  console.log(`  node ${relative(".", ARTEL)} ${command} --data ${join(folder, ".artel")}`);
if (!model) console.log(`\nThe model's replies were scripted. ${HOW_TO_CONNECT}`);
process.exit(code);
