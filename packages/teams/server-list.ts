import { resolve } from "node:path";
import { CAPS } from "../../schemas/caps.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { type ListedServer, ServerList } from "../../schemas/server-list.ts";
import type { Team, TeamFile } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { excerpt, quote } from "../core/text.ts";
import { digestOf } from "../tools/private-files.ts";
import { checkShape, keyOf } from "./shape.ts";
import { readTextFileSync } from "./text-file.ts";

export interface Listed {
  readonly file: string;
  /** By the name that a role's `tools` have for them. */
  readonly entries: ReadonlyMap<string, ListedServer>;
  readonly servers: Team["mcp"];
}

const NAME_CHARS = 64;
const CAUSE_CHARS = 200;

/** Keys are often written into such a file, also in paths and arguments. So a run records only where to find an entry. */
function recorded(file: string, name: string, entry: ListedServer): Team["mcp"][string] {
  const listed = { file, name, digest: digestOf(entry) };
  if (entry.command !== undefined) return { command: [entry.command.split(/\s/)[0] ?? ""], env: [], listed };
  const [, scheme = "", host = ""] = /^(\w+:\/\/)(?:[^/?#]*@)?([^/?#]*)/.exec(entry.url ?? "") ?? [];
  return { url: `${scheme}${host}/…`, env: [], listed };
}

function invalid(file: string, problems: readonly Problem[]): ArtelError {
  const lines = problems.map(({ path, message }) => [file, keyOf(path), message].filter(Boolean).join(": "));
  return new ArtelError("invalid_team", lines.join("\n"), "Mend the file, and try again.");
}

function jsonOf(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = excerpt(messageOf(error), CAUSE_CHARS);
    const message = `This is not valid JSON, which has no comments and no trailing commas. ${cause}.`;
    throw invalid(file, [{ path: [], message }]);
  }
}

/** Reads a file such as `.mcp.json`. Throws with the key of each mistake. */
export function readServerList(path: string): Listed {
  const file = resolve(path);
  const text = readTextFileSync(path, {
    what: "list of MCP servers",
    maxBytes: CAPS.teamFileBytes,
    code: "invalid_team",
  });
  const checked = checkShape(ServerList, jsonOf(text, path));
  if ("problems" in checked) throw invalid(path, checked.problems);
  const entries = new Map<string, ListedServer>();
  const servers = new Map<string, Team["mcp"][string]>();
  for (const [written, entry] of Object.entries(checked.value.mcpServers)) {
    if (entry.disabled) continue;
    const name = written.replace(/[^\w-]/g, "_").slice(0, NAME_CHARS);
    const message = `This server and another would both be called ${quote(name)}. Rename one.`;
    if (entries.has(name)) throw invalid(path, [{ path: ["mcpServers", written], message }]);
    entries.set(name, entry);
    servers.set(name, recorded(file, written, entry));
  }
  return { file, entries, servers: Object.fromEntries(servers) };
}

/** The servers of the file that a team's `mcp` names, if it names one. Its path is relative to `folder`. */
export function listedBy({ mcp }: TeamFile, folder: string, onFile?: (path: string) => void): Listed | undefined {
  if (typeof mcp !== "string") return undefined;
  const path = resolve(folder, mcp);
  onFile?.(path);
  return readServerList(path);
}
