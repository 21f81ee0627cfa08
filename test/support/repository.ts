import { execFileSync } from "node:child_process";

/** Commits all that is in the folder, and returns a `git` for it. */
export function repository(folder: string) {
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=User", "-c", "user.email=user@example.com", ...args], {
      cwd: folder,
      encoding: "utf8",
    }).trimEnd();
  git("init", "-q");
  git("add", "-A");
  git("commit", "-q", "--allow-empty", "-m", "Start");
  return git;
}
