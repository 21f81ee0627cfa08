// A clean repository has 50,000 committed files in 1,000 folders, and Artel has never seen it. A task takes the folder,
// waits for the snapshot that its first model call would overlap, and at once makes a command call that changes ten files. That call's
// delay is all the time that it takes beyond its own writing. Each round has a new data folder, and times
// `git status --porcelain` too. The figures are medians of five rounds: first with loose objects, then packed, as in a clone.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createWorkspaces } from "../../dist/packages/workspaces/index.js";
import { atMost, folderBytes, median, medianOf, timeMs } from "./support/figures.mjs";
import { makeRepository, pathOf } from "./support/repository.mjs";

const FOLDERS = 1000;
const FILES_IN_EACH = 50;
const CHANGED = 10;
const ROUNDS = 5;

const team = { roles: {}, protect: [], commit: false, sandbox: { mounts: [] } };

async function firstRun(workspace, data) {
  const workspaces = createWorkspaces({ data });
  const claim = { nonce: data, task: "coder", team, workspace, isolation: [], mode: "exclusive" };
  let lease;
  let tracked;
  let ownMs = 0;
  const write = () => {
    for (let folder = 0; folder < CHANGED; folder++) appendFileSync(join(workspace, pathOf(folder, 0)), "More.\n");
  };
  const modelMs = await timeMs(async () => {
    lease = await workspaces.acquire(claim, new AbortController().signal);
    if (!(await lease.capturing)) throw new Error("It took no snapshot.");
  });
  const callMs = await timeMs(async () => {
    tracked = await workspaces.track({ ...claim, seq: 1, tool: { kind: "command", effect: "once" } }, async () => {
      ownMs = await timeMs(write);
      return { status: "ok", output: "" };
    });
  });
  if (tracked.changed.count !== CHANGED) throw new Error(`It recorded ${JSON.stringify(tracked.changed)}.`);
  await lease.release();
  const endMs = await timeMs(() => workspaces.tidy(claim, "completed"));
  return { modelMs, commandMs: callMs - ownMs, endMs, bytes: folderBytes(data) };
}

export default async function ({ scratch }) {
  const workspace = join(scratch, "workspace");
  const git = await makeRepository(workspace, FOLDERS, FILES_IN_EACH);

  const rows = [];
  for (const kind of ["loose", "packed"]) {
    if (kind === "packed") git("repack", "-adq", "--window=0");
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const statusMs = await medianOf(3, () => timeMs(() => git("status", "--porcelain")));
      rounds.push({ statusMs, ...(await firstRun(workspace, join(scratch, `${kind}-${round}`))) });
      git("checkout", "-q", "--", ".");
    }
    const of = (figure) => median(rounds.map(figure));
    rows.push(
      { measure: `git status on 50,000 files, ${kind}`, value: of((it) => it.statusMs), unit: "ms" },
      atMost(
        "The snapshot's time, against that",
        of((it) => it.modelMs / it.statusMs),
        5,
      ),
      atMost(
        "The first command's delay, against that",
        of((it) => it.commandMs / it.statusMs),
        5,
      ),
      { measure: "The run's end, if it comes at once", value: of((it) => it.endMs), unit: "ms" },
      { measure: "Stored", value: of((it) => it.bytes / 1e6), unit: "MB" },
    );
  }
  return rows;
}
