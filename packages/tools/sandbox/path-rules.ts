import { realpath } from "node:fs/promises";
import { isWithin } from "../../workspaces/paths.ts";
import type { Mount } from "./mounts.ts";

/** What mounts come to in a sandbox that can only allow and deny. Each path stands for all under it. */
export interface PathRules {
  readonly readConfig: { denyOnly: string[]; allowWithinDeny: string[] };
  readonly writeConfig: { allowOnly: string[]; denyWithinAllow: string[] };
}

/** Another file in place of a secret one, and not merely where a link leads. */
const isCover = async (mount: Mount): Promise<boolean> =>
  "source" in mount && mount.source !== mount.path && mount.source !== (await realpath(mount.path).catch(() => ""));

/** What would be shown empty, or with its secrets taken out, cannot be read at all. */
export async function pathRules(mounts: readonly Mount[]): Promise<PathRules> {
  const writable = mounts.filter(({ kind }) => kind === "writable").map(({ path }) => path);
  const tops = writable.filter((path) => !writable.some((outer) => outer !== path && isWithin(outer, path)));
  const readConfig = { denyOnly: [] as string[], allowWithinDeny: [...tops] };
  const denyWithinAllow: string[] = [];
  for (const mount of mounts.filter(({ kind }) => kind !== "writable")) {
    const isInside = tops.some((top) => isWithin(top, mount.path));
    const isCovered = await isCover(mount);
    if (isInside) denyWithinAllow.push(mount.path);
    if (isCovered || !("source" in mount)) readConfig.denyOnly.push(mount.path);
    else if (!isInside) readConfig.allowWithinDeny.push(...new Set([mount.path, mount.source]));
  }
  return { readConfig, writeConfig: { allowOnly: tops, denyWithinAllow } };
}
