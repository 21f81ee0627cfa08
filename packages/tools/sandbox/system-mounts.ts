import { realpath } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { isWithin } from "../../workspaces/paths.ts";
import type { Environment } from "../process/environment.ts";
import { type Mount, readable } from "./mounts.ts";
import { toolchains } from "./toolchains.ts";

/** System accounts have these as their home. */
const NOT_A_HOME = /^\/((usr\/)?s?bin|dev\/null)?$/;

/** Covers the `hidden` folders and the home, but for the toolchains on `path`. */
export async function systemMounts(
  hidden: readonly string[],
  env: Environment,
  path: readonly string[],
): Promise<Mount[]> {
  const folders = [...hidden, tmpdir(), homedir(), env.HOME ?? "/"];
  const real = await Promise.all(folders.map((folder) => realpath(folder).catch(() => "/")));
  const covered = [...new Set(real)].filter((folder) => !NOT_A_HOME.test(folder));
  const shown = await toolchains(path, covered);
  const resolver = await realpath("/etc/resolv.conf").catch(() => "/");
  if (covered.some((folder) => isWithin(folder, resolver))) shown.set(resolver, resolver);
  return [
    ...covered.map((folder): Mount => ({ kind: "scratch", path: folder })),
    ...[...shown].map(([place, source]) => readable(place, source)),
  ];
}
