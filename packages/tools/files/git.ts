import { execFile } from "node:child_process";
import { delimiter } from "node:path";
import { promisify } from "node:util";
import type { ReadGit } from "../../workspaces/secrets/index.ts";
import { type Environment, passedEnvironment, trustedPath } from "../process/environment.ts";

/** A repository's settings can name a program for git to run. */
export const RUN_NOTHING = ["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"];

/** A `PATH` that leads to no git in the `writable` folders. */
export const pathForGit = async (env: Environment, writable: readonly string[]): Promise<string> =>
  (await trustedPath(env, writable)).join(delimiter) || "/usr/bin";

export const gitOutside =
  (writable: readonly string[], given: Environment): ReadGit =>
  async (args, cwd) => {
    const env = { ...passedEnvironment(given, []), PATH: await pathForGit(given, writable) };
    const { stdout } = await promisify(execFile)("git", [...RUN_NOTHING, ...args], { cwd, env, maxBuffer: Infinity });
    return stdout.split("\0").slice(0, -1);
  };
