import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { ToolInvocation } from "../../core/index.ts";
import { isWithin, type TreePath, toTreePath } from "../paths.ts";

/**
 * Where a call's changes are looked for: in the `file` that it names, in the whole `folder`, or there only if that is
 * in a `repository`. A look costs far more than a function's call, and a function or a remote server seldom has files
 * here, so those are watched only for commits.
 */
export function watchFor({ tool, team, isFresh }: ToolInvocation): "file" | "folder" | "repository" | undefined {
  if (tool.effect === "none") return undefined;
  if (tool.kind === "builtin") {
    if (["write_file", "edit_file", "propose_fix"].includes(tool.name)) return "file";
    return tool.name === "bash" ? "folder" : undefined;
  }
  if (tool.kind === "command" || tool.kind === "script" || team.commit) return "folder";
  if (tool.kind !== "mcp" || !("command" in (team.mcp[tool.server] ?? {}))) return undefined;
  return isFresh ? "folder" : "repository";
}

const MAX_LINKS = 40;

/** The file need not exist yet, nor the folders that lead to it, nor what a link on the way points to. */
function realPath(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (dirname(path) === path || links === MAX_LINKS) return path;
  const folder = realPath(dirname(path), links);
  const own = join(folder, basename(path));
  try {
    return realPath(resolve(folder, readlinkSync(own)), links + 1);
  } catch {
    // It is no link.
    return own;
  }
}

/** The file that a file tool is to write. Undefined if it lies outside, where the tool refuses to go. */
export function namedFile(folder: string, { args }: ToolInvocation): TreePath | undefined {
  const path = String(args.path);
  const file = path.includes("\0") ? folder : realPath(resolve(folder, path));
  return file !== folder && isWithin(folder, file) ? toTreePath(relative(folder, file)) : undefined;
}

export const isUnconfined = ({ tool, team, mayRunUnconfined }: ToolInvocation): boolean =>
  team.sandbox.kind === "none" || mayRunUnconfined || tool.kind === "mcp" || (tool.kind === "command" && !tool.sandbox);
