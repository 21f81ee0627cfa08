import { basename } from "node:path";
import type { ListedServer } from "../../schemas/server-list.ts";
import type { Team } from "../../schemas/types.ts";
import { bullets } from "../core/text.ts";
import { codeOfServers, consentTo } from "../tools/mcp/consent.ts";
import type { Environment } from "../tools/process/environment.ts";
import { filesOfServers } from "./server-files.ts";
import { type Listed, readServerList } from "./server-list.ts";

/** A name that says so, or a header. What it takes from your variables is still shown. */
const SECRET_NAME = /key|token|secret|pass|auth|credential|cookie/i;
const PASSWORD_IN_ADDRESS = /(\/\/[^/\s:@]*:)(?!\$\{)[\w%.~-]+(?=@)/g;
const KEY_LIKE = /^(?:(?:Bearer|Basic|Token) )?[\w.+=~-]+$/i;

/** Quoted where a space, or what a terminal would not show, could mislead. */
const word = (text: string): string =>
  /^[!-~]+$/.test(text)
    ? text
    : JSON.stringify(text).replace(/\p{C}/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);

/** The question is recorded, so it leaves out what looks like a key. All else could change what is run. */
function lineOf(name: string, { command, args, env, cwd, url = "", headers }: ListedServer): string {
  const pairs = (values: Record<string, string>): string[] =>
    Object.entries(values).map(
      ([key, value]) => `${word(key)}=${SECRET_NAME.test(key) && KEY_LIKE.test(value) ? "…" : word(value)}`,
    );
  const words =
    command === undefined
      ? [word(url), ...pairs(headers)]
      : [...(cwd === undefined ? [] : [`cd ${word(cwd)};`]), ...pairs(env), ...[command, ...args].map(word)];
  return `${name}: ${words.join(" ").replace(PASSWORD_IN_ADDRESS, "$1…")}`;
}

const questionOf = ({ file, entries }: Listed, changed: readonly string[]): string =>
  [
    `May the agent use the MCP servers of ${file}? They run as you, outside the sandbox, and get the variables that they name.`,
    bullets([...entries].map(([name, entry]) => lineOf(name, entry))),
    ...(changed.length > 0 ? [`Changed since your last yes: ${changed.map(word).join(", ")}`] : []),
    "Agents cannot write this list or the files that it names. But a server that runs other code of the project, such as a file that it imports, runs whatever agents write there.",
    "After a no, it goes on without them. You are asked again when the list changes, or after a yes, a file that it names.",
  ].join("\n");

const asGlob = (path: string): string => path.replace(/[\\*?[\]{}()!+@|^$]/g, "\\$&");

/**
 * Gives a role the servers of a list that came with a repository, and that its user may never have seen. The run asks
 * first, unless they have answered for this very list and code. A yes outlasts the run, so agents may not write the list, which
 * lies at the top of the workspace, or the files that its servers start from.
 */
export async function offerServers(team: Team, role: string, path: string, env: Environment): Promise<Team> {
  const listed = readServerList(path);
  const taker = team.roles[role];
  const allowed = await consentTo(listed.servers, env).read();
  const { named, servers } = allowed === false ? { named: [], servers: {} } : await filesOfServers(listed, env);
  const protect = [...team.protect, ...[basename(path), ...named].map(asGlob)];
  if (!taker || listed.entries.size === 0 || allowed === false) return { ...team, protect };
  const code = Object.entries(codeOfServers(servers));
  const changed = allowed ? code.filter(([name, digest]) => allowed[name] !== digest).map(([name]) => name) : [];
  const tools = [...taker.tools, ...[...listed.entries.keys()].map((name) => `${name}.*`)];
  return {
    ...team,
    protect,
    roles: { ...team.roles, [role]: { ...taker, tools } },
    mcp: servers,
    mcpOffer: allowed && changed.length === 0 ? {} : { question: questionOf(listed, changed) },
  };
}
