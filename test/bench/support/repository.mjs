import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const pathOf = (folder, file) => join(`part-${folder % 25}`, `folder-${folder}`, `file-${file}.txt`);

/** Fills a new repository with committed files, and returns a `git` for it. */
export async function makeRepository(workspace, folders, filesInEach) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", ...args], {
      cwd: workspace,
    });
  for (let folder = 0; folder < folders; folder++) {
    mkdirSync(join(workspace, pathOf(folder, 0), ".."), { recursive: true });
    for (let file = 0; file < filesInEach; file++)
      writeFileSync(join(workspace, pathOf(folder, file)), `Line of ${folder} and ${file}.\n`.repeat(40));
  }
  // Git reads a file again for as long as it is as new as the index.
  await sleep(1100);
  for (const command of ["init -q", "add -A", "commit -qm Start"]) git(...command.split(" "));
  return git;
}
