import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

/** How long a job that has just been told to stop may take to go. */
const LAST_BREATH_MS = 50;

export const LEFT_JOBS = "[artel: left jobs]";

/** The end of a shell script in a sandbox, where its first process and that shell are all that should be left. */
export const RUN_AND_MARK_JOBS = `
"$@"; code=$?
alone() { set -- /proc/[0-9]*; [ $# -le 2 ]; }
alone || { sleep ${LAST_BREATH_MS / 1000} 2>/dev/null; alone; } || printf %s '${LEFT_JOBS}' >&2
exit $code`;

/** Whether the group had anyone in it. */
export function signalGroup(id: number, signal: "SIGKILL" | 0): boolean {
  try {
    return process.kill(-id, signal);
  } catch {
    return false;
  }
}

/** Outside a sandbox: whether a group whose leader has exited has others at work. */
export async function hasJobs(id: number): Promise<boolean> {
  if (!signalGroup(id, 0)) return false;
  await sleep(LAST_BREATH_MS);
  // On Linux, one that has ended stays in its group until it is collected.
  const processes = (await readdir("/proc").catch(() => [])).filter((name) => /^\d+$/.test(name));
  if (processes.length === 0) return signalGroup(id, 0);
  const atWork = new RegExp(`\\) [^Z] \\d+ ${id} `);
  for (const pid of processes) {
    const isAtWork = atWork.test(await readFile(`/proc/${pid}/stat`, "utf8").catch(() => ""));
    if (isAtWork) return true;
  }
  return false;
}
