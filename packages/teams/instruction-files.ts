import { statSync } from "node:fs";
import { resolve } from "node:path";
import { CAPS } from "../../schemas/caps.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { TeamFile } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { splitFrontMatter } from "../core/team/front-matter.ts";
import type { InstructionFile } from "../core/team/resolve-team.ts";
import { readTextFileSync } from "./text-file.ts";

export interface Instructions {
  /** By the path as the team writes it. */
  readonly instructions: Readonly<Record<string, InstructionFile>>;
  readonly agentFiles: Readonly<Record<string, string>>;
  readonly problems: Problem[];
}

/** Reads the files that roles take their instructions from, and finds those for outside agents. Their paths are relative to `folder`. */
export function readInstructions({ roles }: TeamFile, folder: string, onFile?: (path: string) => void): Instructions {
  const files = new Map<string, InstructionFile>();
  const problems = [] as Problem[];
  for (const [role, { instructions }] of Object.entries(roles)) {
    if (typeof instructions === "string" || files.has(instructions.file)) continue;
    const path = resolve(folder, instructions.file);
    const refuse = (message: string): number =>
      problems.push({ path: ["roles", role, "instructions", "file"], message });
    onFile?.(path);
    try {
      const whole = readTextFileSync(path, { what: "file of instructions", maxBytes: CAPS.teamFileBytes });
      const text = splitFrontMatter(whole).body.trim();
      if (text === "") refuse(`The file of instructions ${path} is empty. Write them there, or leave the key out.`);
      else files.set(instructions.file, { path, text });
    } catch (error) {
      if (!(error instanceof ArtelError)) throw error;
      refuse(`${error.problem} ${error.remedy}`);
    }
  }
  const agentFiles = new Map<string, string>();
  for (const [role, { agent }] of Object.entries(roles))
    for (const [place, written] of Object.entries(agent?.files ?? {})) {
      const path = resolve(folder, written);
      agentFiles.set(written, path);
      if (statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
      const message = `There is no file ${path}. Give its path from the team file's folder.`;
      problems.push({ path: ["roles", role, "agent", "files", place], message });
    }
  return { instructions: Object.fromEntries(files), agentFiles: Object.fromEntries(agentFiles), problems };
}
