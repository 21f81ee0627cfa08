import { readFile, stat } from "node:fs/promises";
import { delimiter, dirname, isAbsolute, resolve } from "node:path";
import { own } from "../../../schemas/json.ts";
import { type ListedServer, ServerList } from "../../../schemas/server-list.ts";
import type { RecordedServer } from "../../../schemas/team.ts";
import { ServiceUrl } from "../../../schemas/upkeep.ts";
import type { ToRunPath } from "../../workspaces/branches/record.ts";
import { digestOf } from "../private-files.ts";
import { type Environment, passedEnvironment } from "../process/environment.ts";
import { keysAmong, type PassedKey } from "../process/passed-keys.ts";
import { type Code, digestOfFile } from "./consent.ts";
import { fillIn } from "./variables.ts";

/** A server's settings with their values filled in. They are never recorded. */
export interface Settings {
  readonly command?: readonly string[] | undefined;
  readonly cwd?: string | undefined;
  readonly env: Readonly<Record<string, string>>;
  /** The variables that its entry gives it. They outrank Artel's, even `PATH`. */
  readonly ownEnv?: Readonly<Record<string, string>>;
  readonly url?: string | undefined;
  /** It speaks the transport that came before streamable HTTP. */
  readonly isSse?: boolean;
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth?: ListedServer["oauth"];
  /** What must stay out of messages: by each value, its name. */
  readonly secrets: Map<string, string>;
}

/** A result is data, so only keys are blanked in it, and no other setting. A sign-in may add one at any time. */
export const keysOf = ({ env, ownEnv, headers, secrets }: Settings): PassedKey[] =>
  keysAmong([
    ...[...secrets].map(([value, name]) => [name, value] as const),
    ...Object.entries({ ...env, ...ownEnv }),
    ...Object.entries(headers),
  ]);

function ofTeam(
  { command, url, env: names, tokenEnv, headers: written = {} }: RecordedServer,
  env: Environment,
): Settings {
  const secrets = new Map(names.map((name) => [env[name]?.trim() ?? "", name]));
  const required = (name: string, what: string): string => {
    const value = env[name]?.trim();
    if (!value) throw new Error(`Its ${what} is missing: set the variable ${name}.`);
    secrets.set(value, name);
    return value;
  };
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(url ? written : {}))
    headers[name.toLowerCase()] = typeof value === "string" ? value : required(value.env, `header ${name}`);
  if (url && tokenEnv) headers.authorization = `Bearer ${required(tokenEnv, "token")}`;
  return { command, url, headers, secrets, env: passedEnvironment(env, names) };
}

/** An agent may have changed the file, and a person has seen only what the run began with. */
async function entryOf({ file, name, digest }: NonNullable<RecordedServer["listed"]>): Promise<ListedServer> {
  const { decode } = await import("../files/encoding.ts");
  const text = decode(await readFile(file));
  const changed = new Error(`Its entry in ${file} has changed since the run began. Put it back, or start a new run.`);
  let entry: ListedServer | undefined;
  try {
    entry = own(ServerList.parse(JSON.parse(text)).mcpServers, name);
  } catch {
    throw changed;
  }
  if (!entry || digestOf(entry) !== digest) throw changed;
  return entry;
}

/** A pull may come between a yes and a start, and a branch's worktree lacks what is not committed. */
async function refuseOtherCode(code: Code, pathOf: (name: string) => string): Promise<void> {
  for (const [name, allowed] of Object.entries(code)) {
    const digest = await digestOfFile(pathOf(name));
    if (digest !== allowed)
      throw new Error(
        `${pathOf(name)} is not what was allowed. Start a new run. For one on a branch, commit it first.`,
      );
  }
}

/** Other agents start a server in the project. Here it starts outside, so a path to a file there is made absolute. */
async function anchored(word: string, pathOf: (word: string) => string): Promise<string> {
  if (/^\.\.?(\/|$)/.test(word)) return pathOf(word);
  const stats = /[./]/.test(word) ? await stat(pathOf(word)).catch(() => undefined) : undefined;
  return stats?.isFile() ? pathOf(word) : word;
}

const pathInRun = (text: string, toRunPath: ToRunPath): string => (isAbsolute(text) ? toRunPath(text) : text);

/** A full path may be the whole argument, or the value in `--root=PATH`. */
function argumentInRun(word: string, toRunPath: ToRunPath): string {
  const option = /^[\w.-]+=/.exec(word)?.[0] ?? "";
  return option + pathInRun(word.slice(option.length), toRunPath);
}

/** It may list paths, as `PATH` does. What follows the colon of a URL is no path. */
const variableInRun = (value: string, toRunPath: ToRunPath): string =>
  value
    .split(delimiter)
    .map((part) => (part.startsWith("//") ? part : pathInRun(part, toRunPath)))
    .join(delimiter);

async function ofList(
  listed: NonNullable<RecordedServer["listed"]>,
  env: Environment,
  toRunPath: ToRunPath,
): Promise<Settings> {
  const entry = await entryOf(listed);
  const pathOf = (word: string): string => toRunPath(resolve(dirname(listed.file), word));
  await refuseOtherCode(listed.code ?? {}, pathOf);
  const folder = pathOf(".");
  const secrets = new Map<string, string>();
  const expand = (text: string): string =>
    fillIn(text, folder, env, (name, value, fallback) => {
      if (value) secrets.set(value.trim(), name);
      if (value === undefined && fallback === undefined)
        throw new Error(`${listed.file} gives it the variable ${name}, which is not set. Set it.`);
    });
  const expandAll = (values: Record<string, string>, keyOf = (key: string) => key): Record<string, string> => {
    const entries = Object.entries(values).map(([key, value]) => [keyOf(key), expand(value)] as const);
    for (const [key, value] of entries) if (!secrets.has(value)) secrets.set(value, key);
    return Object.fromEntries(entries);
  };
  if (entry.url !== undefined) {
    const url = expand(entry.url);
    if (!ServiceUrl.safeParse(url).success)
      throw new Error(`Its url in ${listed.file} must be a full http:// or https:// address, with no password in it.`);
    secrets.set(url, "url");
    const headers = expandAll(entry.headers, (key) => key.toLowerCase());
    return { url, isSse: entry.type === "sse", headers, oauth: entry.oauth, secrets, env: {} };
  }
  const words = [entry.command ?? "", ...entry.args].map((word) => argumentInRun(expand(word), toRunPath));
  const cwd = entry.cwd === undefined ? undefined : pathOf(expand(entry.cwd));
  const command = cwd ? words : await Promise.all(words.map((word) => anchored(word, pathOf)));
  const ownEnv = expandAll(entry.env);
  for (const [name, value] of Object.entries(ownEnv)) ownEnv[name] = variableInRun(value, toRunPath);
  return { command, cwd, env: passedEnvironment(env, []), ownEnv, headers: {}, secrets };
}

/** Rejects with what is missing. */
export async function settingsOf(
  server: RecordedServer,
  env: Environment,
  toRunPath: ToRunPath = (path) => path,
): Promise<Settings> {
  const settings = server.listed ? await ofList(server.listed, env, toRunPath) : ofTeam(server, env);
  for (const [name, value] of Object.entries(settings.headers)) {
    if (!/^[\t -~]*$/.test(value.trim())) throw new Error(`The value of its header ${name} must be one line of ASCII.`);
    // A server may repeat a key without its scheme.
    const [, key] = /^(?:Bearer|Basic|Token) +(\S+)/i.exec(value) ?? [];
    if (key && !settings.secrets.has(key)) settings.secrets.set(key, name);
  }
  return settings;
}
