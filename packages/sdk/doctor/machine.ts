import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../../schemas/errors.ts";
import { tryLock } from "../../log/sqlite/driver/index.ts";
import { gitFor } from "../../workspaces/git/run-git.ts";
import { fault, ok, type Verdict } from "./verdict.ts";

const LEAST = { node: "20.19", git: "2.32" };

const isOlder = (version: string, least: string): boolean => version.localeCompare(least, "en", { numeric: true }) < 0;

export const checkNode = (version: string): Verdict =>
  isOlder(version, LEAST.node)
    ? fault(`Node is at ${version}.`, `Install Node ${LEAST.node} or newer.`)
    : ok(`Node is at ${version}.`);

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** Takes a real lock of SQLite, which some network drives refuse, and leaves nothing behind. */
export function checkData(data: string): Verdict {
  let trial: string | undefined;
  try {
    trial = mkdtempSync(join(nearestExisting(data), ".artel-doctor-"));
    tryLock(join(trial, "lock"))?.release();
    return ok(`${data} can be ${existsSync(data) ? "written" : "made"}.`);
  } catch (error) {
    const remedy = "Give --data or ARTEL_DATA a folder on a local disk that you may write to.";
    return fault(`${data} cannot be written (${messageOf(error)}).`, remedy);
  } finally {
    if (trial) rmSync(trial, { recursive: true, force: true });
  }
}

/** `neededBy` names the team's setting that cannot do without git, if there is one. */
export async function checkGit(workspace: string, neededBy: string | undefined): Promise<Verdict> {
  const said = await gitFor(workspace)?.(["--version"], { cwd: "/", mayFail: true });
  const [version] = said?.text.match(/\d+(\.\d+)+/) ?? [];
  if (version && !isOlder(version, LEAST.git)) return ok(`git is at ${version}.`);
  const state = version ? `is at ${version}` : said ? `does not work (${said.error})` : "is not installed";
  const need = neededBy ? `${neededBy} needs it` : "Commits, isolated tasks, `changes` and `undo` need it";
  return fault(`git ${state}. ${need}.`, `Install git ${LEAST.git} or newer.`, neededBy !== undefined);
}
