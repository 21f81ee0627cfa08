// Records the fixtures of a new format version: node test/formats/record.mjs test/fixtures/vN
// `data` holds each example unfinished: killed in its last model call, or waiting for a person. The logs are of the
// same runs, finished in a copy of that folder.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { startScriptedModel } from "../../examples/scripted/model-server.mjs";
import { exampleReply, isLastCall } from "./replies.mjs";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const BRIEFS = {
  feature: ["--request-file", "request.md", "--workspace", "shop"],
  content: ["An article on heat pumps."],
  notes: ["Bring the documents in."],
};
const WORKSPACES = mkdtempSync(join(tmpdir(), "artel-fixtures-"));
const target = resolve(process.argv[2]);
// Fails if it exists: the fixtures of a released format are never recorded again.
mkdirSync(target);

let child;
let isCutting = true;
const reply = (asked) => {
  if (isCutting && isLastCall(asked)) child.kill("SIGKILL");
  return exampleReply(asked);
};
const data = join(WORKSPACES, "data");
const env = {
  PATH: process.env.PATH,
  ARTEL_DATA: data,
  OPENAI_BASE_URL: await startScriptedModel(reply, { pauseMs: 0 }),
};
const artel = (example, ...args) =>
  new Promise((done, fail) => {
    child = execFile(process.execPath, [ARTEL, ...args], { cwd: join(WORKSPACES, example), env }, (error, stdout) =>
      error && error.code !== 3 && !error.signal ? fail(error) : done(stdout),
    );
  });

for (const [example, brief] of Object.entries(BRIEFS)) {
  mkdirSync(join(WORKSPACES, example), { recursive: true });
  await artel(example, "init", example);
  if (example === "notes") await artel(example, "memory", "import", "memories.yaml");
  await artel(example, "run", ...brief, "--id", example, "--model", "openai/scripted", "--sandbox", "none");
  writeFileSync(join(target, `${example}.unfinished.json`), await artel(example, "show", example, "--json"));
}
await artel("notes", "memory", "list");
for (const file of readdirSync(data).filter((name) => name.endsWith(".db")))
  cpSync(join(data, file), join(target, "data", file));

isCutting = false;
for (const example of Object.keys(BRIEFS)) {
  for (const { id } of JSON.parse(await artel(example, "show", example, "--json")).questions)
    await artel(example, "approve", example, id);
  writeFileSync(join(target, `${example}.json`), await artel(example, "resume", example, "--json"));
  writeFileSync(join(target, `${example}.jsonl`), await artel(example, "log", example));
}
rmSync(WORKSPACES, { recursive: true });
