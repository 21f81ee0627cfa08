import { writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { isWithin } from "../../workspaces/paths.ts";
import { gitFoldersOf, repositoryAround, type Settings, settingsIn } from "../../workspaces/secrets/index.ts";
import { lookAt, resolveLinks } from "../files/paths.ts";
import type { Layout, Mount } from "./mounts.ts";

async function fileMounts({ fileAccess, found, workspace, granted, scratch }: Layout): Promise<Mount[]> {
  const blank = join(scratch, ".blank");
  await writeFile(blank, "");
  const names = found.suspects.map((path) => fileAccess.nameOf(path));
  const uncovered = granted.map((path) => relative(workspace, path));
  const mounts: Mount[] = [];
  for (const name of await fileAccess.secretsAmong(names.filter((each) => !uncovered.includes(each)))) {
    const secret = join(fileAccess.root, name);
    const path = await resolveLinks(secret).catch(() => secret);
    const stats = await lookAt(path);
    if (stats?.isFile()) mounts.push({ kind: "readable", path, source: blank });
    else if (stats?.isDirectory() && path === secret) mounts.push({ kind: "hidden", path });
  }
  return mounts;
}

/** Of the repository that the task works in, and of those inside its folder. */
async function gitSettings({ fileAccess, found }: Layout): Promise<Settings[]> {
  const { root, git } = fileAccess;
  const around = await repositoryAround(root);
  const folders = new Set(Object.values((around && (await gitFoldersOf(around))) || {}));
  for (const top of found.repositories.map(dirname).filter((each) => each !== root)) {
    // A command can write a pointer, and must not learn by it of a repository elsewhere.
    for (const folder of Object.values((await gitFoldersOf(top)) ?? {}))
      if (isWithin(root, folder)) folders.add(folder);
  }
  return (await Promise.all([...folders].map((folder) => settingsIn(git, folder)))).flat();
}

async function settingsMounts(layout: Layout): Promise<Mount[]> {
  const covered = (await gitSettings(layout)).filter(({ file }) => !layout.granted.includes(file));
  const mounts = covered.map(async ({ file, harmless }, index): Promise<Mount> => {
    const source = join(layout.scratch, `.git-settings-${index}`);
    await writeFile(source, harmless);
    return { kind: "readable", path: file, source };
  });
  return Promise.all(mounts);
}

/** A secret file looks empty, and git's settings keep only what git needs. The team's `sandbox.mounts` uncover either. */
export const secretMounts = async (layout: Layout): Promise<Mount[]> =>
  (await Promise.all([fileMounts(layout), settingsMounts(layout)])).flat();
