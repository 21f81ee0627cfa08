import { messageOf } from "../../schemas/errors.ts";
import type { ToolOutcome } from "../core/index.ts";

/** A call that a built-in tool will not or cannot carry out. The message tells the agent why, and what to do. */
export class Refusal extends Error {}

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file or folder; list_files shows what there is",
  ENOTDIR: "a part of that path is a file, not a folder",
  EEXIST: "a part of that path is a file, not a folder",
  EISDIR: "it is a folder, not a file",
  EACCES: "permission is denied",
  ELOOP: "its links go round in a circle",
  ENAMETOOLONG: "the name is too long",
  ENOSPC: "the disk is full",
  EROFS: "the disk is read-only",
};

export function failure(error: unknown, subject: string): ToolOutcome & { readonly output: string } {
  if (error instanceof Refusal) return { status: "failed", output: error.message };
  return { status: "failed", output: `Cannot use ${subject}: ${CAUSES[codeOf(error) ?? ""] ?? messageOf(error)}.` };
}
