import type { Place, ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { failure } from "../refusal.ts";
import { listFiles, readFile } from "./reading.ts";
import { searchFiles } from "./searching.ts";
import { type Hideouts, Territory } from "./territory.ts";
import { editFile, writeFile } from "./writing.ts";

const ok = (output: string): ToolOutcome => ({ status: "ok", output });

async function dispatch(territory: Territory, invocation: ToolInvocation, signal: AbortSignal): Promise<ToolOutcome> {
  const { tool, args } = invocation;
  switch (tool.name) {
    case "read_file":
      return ok(await readFile(territory, args as ArgsOf<"read_file">));
    case "list_files":
      return ok(await listFiles(territory, args as ArgsOf<"list_files">, signal));
    case "search_files":
      return ok(await searchFiles(territory, args as ArgsOf<"search_files">, signal));
    case "write_file":
      return ok(await writeFile(territory, args as ArgsOf<"write_file">));
    case "edit_file":
      return ok(await editFile(territory, args as ArgsOf<"edit_file">));
    case "propose_fix":
      return (await import("./propose-fix.ts")).proposeFix(territory, invocation);
    default:
      return { status: "broken", output: `This release has no built-in tool ${quote(tool.name)}.` };
  }
}

/** For a role's `include`. Rejects with the cause. */
export async function readWorkspaceFile(
  hideouts: Hideouts,
  place: Place,
  path: string,
  folder: string,
): Promise<string> {
  const territory = await Territory.of(place, folder, hideouts);
  return readFile(territory, { path }).catch((error: unknown) => {
    throw new Error(failure(error, quote(path)).output);
  });
}

export async function runFileTool(
  hideouts: Hideouts,
  invocation: ToolInvocation,
  folder: string,
  signal: AbortSignal,
): Promise<ToolOutcome> {
  const territory = await Territory.of(invocation, folder, hideouts);
  signal.throwIfAborted();
  return dispatch(territory, invocation, signal).catch((error: unknown) =>
    failure(error, quote(String(invocation.args.path ?? "."))),
  );
}
