import type { ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { quote } from "../../core/text.ts";
import type { ArgsOf } from "../../core/toolset/builtins.ts";
import { inLane } from "../lanes.ts";
import { failure } from "../refusal.ts";
import { FileAccess, type Hideouts } from "./file-access.ts";
import type { FileCall } from "./file-call.ts";
import { readFile } from "./reading.ts";
import { Seen } from "./seen.ts";
import { editFile, writeFile } from "./writing.ts";

/** A search takes a thread, a process and whole files. */
const SEARCHES_AT_ONCE = 2;

/** A copy, since a slice would keep the whole file's text in memory. */
const ok = (output: string): ToolOutcome => ({ status: "ok", output: structuredClone(output) });

async function dispatch(call: FileCall, invocation: ToolInvocation): Promise<ToolOutcome> {
  const { tool, args } = invocation;
  const search = (work: () => Promise<string>): Promise<string> =>
    inLane(`searching ${call.nonce}`, SEARCHES_AT_ONCE, call.signal, work);
  switch (tool.name) {
    case "read_file": {
      const { text, picture } = await readFile(
        { ...call, canSee: invocation.role !== undefined },
        args as ArgsOf<"read_file">,
      );
      return picture ? { status: "ok", output: text, pictures: [picture] } : ok(text);
    }
    case "list_files":
      return ok(await search(async () => (await import("./listing.ts")).listFiles(call, args as ArgsOf<"list_files">)));
    case "search_files":
      return ok(
        await search(async () => (await import("./searching.ts")).searchFiles(call, args as ArgsOf<"search_files">)),
      );
    case "write_file":
      return { status: "ok", ...structuredClone(await writeFile(call, args as ArgsOf<"write_file">)) };
    case "edit_file":
      return ok(await editFile(call, args as ArgsOf<"edit_file">));
    case "propose_fix":
      return (await import("./propose-fix.ts")).proposeFix(call, invocation);
    default:
      return { status: "broken", output: `This release has no built-in tool ${quote(tool.name)}.` };
  }
}

export async function runFileTool(
  options: Hideouts,
  invocation: ToolInvocation,
  folder: string,
  signal: AbortSignal,
): Promise<ToolOutcome> {
  const { team, role, args, nonce, seq } = invocation;
  const fileAccess = await FileAccess.of(invocation, folder, options);
  signal.throwIfAborted();
  // A tool step that runs again has no agent to read what has changed.
  const seen = new Seen(role === undefined ? {} : invocation.seen);
  const canRead = team.roles[role ?? ""]?.tools.includes("read_file") ?? true;
  const outcome = await dispatch(
    { fileAccess, seen, canRead, isAgents: role !== undefined, env: options.env, signal, nonce, seq },
    invocation,
  ).catch((error: unknown) => failure(error, quote(String(args.path ?? "."))));
  return seen.news && role !== undefined && invocation.seen ? { ...outcome, seen: seen.news } : outcome;
}
