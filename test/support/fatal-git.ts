import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { scratchFolder } from "./scratch.ts";

/** The environment of a process that is killed when it first runs this git command. Any other goes to the real git. */
export function killedAtGit(command: string) {
  const folder = scratchFolder();
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const script = `#!/bin/sh\ncase " $* " in *" ${command} "*) kill -9 $PPID; exit 1;; esac\nexec "${git}" "$@"\n`;
  writeFileSync(join(folder, "git"), script, { mode: 0o755 });
  return { PATH: folder + delimiter + process.env.PATH };
}
