import { constants } from "node:fs";
import { access } from "node:fs/promises";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../../workspaces/paths.ts";
import { resolveLinks } from "../files/paths.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

const isAlwaysPassed = (name: string): boolean => /^(PATH|HOME|LANG|LANGUAGE|LC_[A-Z]+)$/.test(name);

/** Nobody is there to close an editor or to type a password. Git's own variables outrank its settings. */
export const UNATTENDED = {
  EDITOR: "true",
  VISUAL: "true",
  PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  GIT_PAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
};

/** What a program is given of this process's environment: PATH, HOME, the locale, and the variables named. */
export function passedEnvironment(env: Environment, names: readonly string[]): Record<string, string> {
  // Its input is a socket, so a first-level bash takes itself for a remote login, and reads ~/.bashrc.
  const passed: Record<string, string> = { SHLVL: "1" };
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && (isAlwaysPassed(name) || names.includes(name))) passed[name] = value;
  }
  return passed;
}

/** The folders on PATH but those that agents can write, such as the `node_modules/.bin` that npm puts there. */
export async function trustedPath(env: Environment, writable: readonly string[]): Promise<string[]> {
  const closed = [...writable, ...(await Promise.all(writable.map((folder) => resolveLinks(folder))))];
  const isOutside = (path: string): boolean => !closed.some((folder) => isWithin(folder, path));
  const entries = (env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((entry) => resolve(entry));
  const real = await Promise.all(entries.map((entry) => resolveLinks(entry).catch(() => entry)));
  return entries.filter((entry, index) => isOutside(entry) && isOutside(real[index] ?? entry));
}

export async function findProgram(name: string, folders: readonly string[]): Promise<string | undefined> {
  for (const path of folders.map((folder) => join(folder, name))) {
    const isRunnable = await access(path, constants.X_OK).then(
      () => true,
      () => false,
    );
    if (isRunnable) return path;
  }
  return undefined;
}
