// A repository has 20,000 committed files in 1,000 folders. In each round a task makes one command call that changes ten
// of them. Recording is all the time that the call takes beyond its own writing: the look before it, the look after it,
// storing the contents, and syncing the record. Then `git status --porcelain` is timed on the same files. The figures are
// medians of 21 rounds. A workspace's first call stores its files, so it is given apart.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createWorkspaces } from "../../dist/packages/workspaces/index.js";
import { atMost, median, timeMs } from "./support/figures.mjs";
import { makeRepository, pathOf } from "./support/repository.mjs";

const FOLDERS = 1000;
const FILES_IN_EACH = 20;
const CHANGED = 10;
const ROUNDS = 21;

export default async function ({ scratch }) {
  const workspace = join(scratch, "workspace");
  const git = await makeRepository(workspace, FOLDERS, FILES_IN_EACH);

  const workspaces = createWorkspaces({ data: join(scratch, "data") });
  const team = { roles: {}, protect: [], commit: false, sandbox: { mounts: [] } };
  const claim = { nonce: "bench", task: "coder", team, workspace, isolation: [], mode: "exclusive" };
  async function recordingMs(seq) {
    let ownMs = 0;
    let tracked;
    const write = () => {
      for (let folder = 0; folder < CHANGED; folder++) appendFileSync(join(workspace, pathOf(folder, 0)), `${seq}\n`);
    };
    const allMs = await timeMs(async () => {
      tracked = await workspaces.track({ ...claim, seq, tool: { kind: "command", effect: "once" } }, async () => {
        ownMs = await timeMs(write);
        return { status: "ok", output: "" };
      });
    });
    if (tracked.changed.count !== CHANGED) throw new Error(`It recorded ${JSON.stringify(tracked.changed)}.`);
    return allMs - ownMs;
  }

  const firstMs = await recordingMs(0);
  const recording = [];
  const status = [];
  for (let round = 1; round <= ROUNDS; round++) {
    recording.push(await recordingMs(round));
    status.push(await timeMs(() => git("status", "--porcelain")));
  }
  return [
    { measure: "git status on 20,000 files", value: median(status), unit: "ms" },
    { measure: "Recording a command's changes there", value: median(recording), unit: "ms" },
    atMost("Recording against git status", median(recording) / median(status), 2),
    { measure: "The first recording in that workspace", value: firstMs, unit: "ms" },
  ];
}
