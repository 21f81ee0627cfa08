import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { ProtocolError, type Tool as RemoteTool } from "@modelcontextprotocol/client";
import { formatDuration } from "../../../schemas/duration.ts";
import { messageOf } from "../../../schemas/errors.ts";
import { own } from "../../../schemas/json.ts";
import type { RecordedServer } from "../../../schemas/team.ts";
import type { Tool, ToolOf } from "../../../schemas/types.ts";
import type { EquipmentRequest, Place, ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { choices, excerpt, quote } from "../../core/text.ts";
import { splitMcpName } from "../../core/toolset/look-up.ts";
import { redactJson } from "../../hosting/redaction.ts";
import { runPaths } from "../../workspaces/branches/record.ts";
import type { Environment } from "../process/environment.ts";
import type { Groups } from "../process/groups.ts";
import { withoutKeys } from "../process/passed-keys.ts";
import { Connection } from "./connection.ts";
import { codeOfServers, consentTo } from "./consent.ts";
import { keysOf, type Settings, settingsOf } from "./settings.ts";
import { stdioLink } from "./stdio.ts";
import { describeTool, outcomeOfResult } from "./translate.ts";

const ERROR_CHARS = 2000;
/** No such method, and invalid parameters. After any other error, the tool may have run. */
const REFUSALS: readonly number[] = [-32601, -32602];
/** Anything shorter is a setting such as `1` or `true`, not a key. */
const MIN_SECRET_CHARS = 8;
/** Many servers announce what a call has changed just after its result. */
const ANNOUNCEMENT_MS = 50;

function serverOf({ team }: Place, name: string): RecordedServer {
  const server = own(team.mcp, name);
  if (!server) throw new Error("The team does not declare it.");
  return server;
}

const isAllowed = ({ team, serversAllowed }: Place): boolean =>
  team.mcpOffer?.question === undefined || serversAllowed === true;

/** A resumed run may have another team, with other settings or in another folder. */
const keyOf = (place: Place, name: string): string => JSON.stringify([name, serverOf(place, name), place.team.file]);

/** By server, the tools that these lines of a role's `tools` name. */
function wantedOf(tools: readonly string[]): [server: string, names: string[]][] {
  const wanted = new Map<string, string[]>();
  for (const { server, tool } of tools.flatMap((name) => splitMcpName(name) ?? []))
    wanted.set(server, [...(wanted.get(server) ?? []), tool]);
  return [...wanted];
}

function offered({ team }: Place, server: string, listed: readonly RemoteTool[], names: string[]): ToolOf<"mcp">[] {
  // The others can be called only through the protocol's experimental tasks.
  return listed
    .filter(
      ({ name, execution }) => execution?.taskSupport !== "required" && (names.includes("*") || names.includes(name)),
    )
    .map((tool) => describeTool(server, tool, Object.keys(team.tools)));
}

/** Each run's MCP servers. One starts when it is first needed, and again if it has died or is stuck. */
export class McpServers {
  readonly #data: string;
  readonly #env: Environment;
  readonly #groups: Groups;
  /** By the run's nonce, then by `keyOf`. */
  readonly #runs = new Map<string, Map<string, Promise<Connection>>>();
  readonly #settings = new WeakMap<Connection, Settings>();
  readonly #closing = new Set<Promise<unknown>>();

  constructor(data: string, env: Environment, groups: Groups) {
    this.#data = data;
    this.#env = env;
    this.#groups = groups;
  }

  async tools(request: EquipmentRequest, signal: AbortSignal): Promise<Tool[]> {
    await this.#rememberAnswer(request);
    if (!isAllowed(request)) return [];
    const lists = wantedOf(request.tools).map(async ([server, names]) => {
      const listed = await this.#list(request, server, signal);
      const valid = offered(request, server, listed, ["*"]).map(({ remoteName }) => remoteName);
      const missing = names.find((name) => name !== "*" && !valid.includes(name));
      if (missing !== undefined)
        throw new Error(`The MCP server "${server}" has no tool ${quote(missing)}. ${choices(missing, valid)}`);
      return offered(request, server, listed, names);
    });
    return (await Promise.all(lists)).flat();
  }

  /** After a call: all the task's MCP tools, if they are no longer those that it has. `tools` are its role's. */
  async changedTools(call: ToolInvocation, tools: readonly string[], signal: AbortSignal): Promise<Tool[] | undefined> {
    const { mcpTools: had, tool, nonce } = call;
    if (!had || signal.aborted) return undefined;
    const lists = wantedOf(tools).map(async ([server, names]) => {
      const list = async (): Promise<RemoteTool[] | undefined> => {
        // One that has died is started again only for a call of its own.
        const connection = await (this.#runs.get(nonce)?.get(keyOf(call, server)) ??
          this.#connection(call, server, signal));
        if (tool.kind === "mcp" && tool.server === server && connection.announcesChanges) await sleep(ANNOUNCEMENT_MS);
        return connection.currentTools();
      };
      const listed = await list().catch(() => undefined);
      return listed
        ? offered(call, server, listed, names)
        : had.filter((old) => old.kind === "mcp" && old.server === server);
    });
    const now = (await Promise.all(lists)).flat();
    const byName = (list: readonly Tool[]): Map<string, Tool> => new Map(list.map((each) => [each.name, each]));
    return isDeepStrictEqual(byName(now), byName(had)) ? undefined : now;
  }

  /** A kept session may have expired since its last use, so a call that was plainly not taken is sent once more. */
  async call(
    invocation: ToolInvocation,
    tool: ToolOf<"mcp">,
    signal: AbortSignal,
    mayResend = true,
  ): Promise<ToolOutcome> {
    const { server, remoteName } = tool;
    let connection: Connection | undefined;
    let isSent = false;
    try {
      connection = await this.#connection(invocation, server, signal);
      await connection.prepareForCall(signal);
      isSent = true;
      const outcome = await outcomeOfResult(
        await connection.callTool(remoteName, invocation.args, signal, {
          ...(invocation.context && { "artel/context": invocation.context }),
          ...(invocation.traceparent && { traceparent: invocation.traceparent }),
        }),
        invocation.role === undefined,
        signal,
      );
      const settings = this.#settings.get(connection);
      const keys = settings ? keysOf(settings) : [];
      if (keys.length === 0 || !("output" in outcome)) return outcome;
      const blank = (text: string): string => withoutKeys(text, keys);
      return outcome.status === "ok"
        ? { ...outcome, output: redactJson(outcome.output, blank) }
        : { ...outcome, output: blank(String(outcome.output)) };
    } catch (error) {
      const said = (what: string): string => this.#explain(server, what, error, connection);
      if (signal.aborted) return { status: "unknown", output: `The MCP server "${server}" did not answer.` };
      if (!isSent || !connection) return { status: "broken", output: said("could not be started or reached") };
      if (error instanceof ProtocolError && !connection.isClosed) {
        const isRefusal = REFUSALS.includes(error.code);
        return { status: "failed", output: said("refused the call"), ...(isRefusal && { notDone: true }) };
      }
      if (!connection.link.wasNotDelivered(error)) return { status: "unknown", output: said("gave no result") };
      if (!mayResend) return { status: "broken", output: said("did not take the call") };
      await connection.close();
      return this.call(invocation, tool, signal, false);
    }
  }

  async release(nonce: string): Promise<void> {
    const connections = [...(this.#runs.get(nonce)?.values() ?? [])];
    this.#runs.delete(nonce);
    const closing = Promise.allSettled(connections.map(async (connection) => (await connection).close()));
    this.#closing.add(closing);
    await closing;
    this.#closing.delete(closing);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#closing, ...[...this.#runs.keys()].map((nonce) => this.release(nonce))]);
  }

  /** If it cannot be kept, the next run asks again. */
  async #rememberAnswer({ team, serversAllowed }: Place): Promise<void> {
    if (team.mcpOffer?.question === undefined || serversAllowed === undefined) return;
    await consentTo(team.mcp, this.#env)
      .write(serversAllowed && codeOfServers(team.mcp))
      .catch(() => {});
  }

  async #list(request: EquipmentRequest, server: string, outer: AbortSignal): Promise<RemoteTool[]> {
    const control = new AbortController();
    const stop = (): void => control.abort();
    const timer = setTimeout(stop, request.timeoutMs);
    outer.addEventListener("abort", stop);
    let connection: Connection | undefined;
    try {
      connection = await this.#connection(request, server, outer);
      return await connection.listTools(control.signal);
    } catch (error) {
      outer.throwIfAborted();
      const silence = `It was silent for ${formatDuration(request.timeoutMs)}. Check that it works, or raise the role's timeout.`;
      const cause = control.signal.aborted ? silence : error;
      throw new Error(this.#explain(server, "did not list its tools", cause, connection));
    } finally {
      clearTimeout(timer);
      outer.removeEventListener("abort", stop);
    }
  }

  /** Callers take turns, so that two who find a server dead start only one in its place. */
  #connection(place: Place, name: string, signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    if (!isAllowed(place)) throw new Error("No person has allowed it.");
    const server = serverOf(place, name);
    const connections = this.#runs.get(place.nonce) ?? new Map<string, Promise<Connection>>();
    this.#runs.set(place.nonce, connections);
    const key = keyOf(place, name);
    const renew = async (last: Connection | undefined): Promise<Connection> => {
      const isUsable = await last?.isUsable();
      if (isUsable) return last as Connection;
      await last?.close();
      const toRunPath = runPaths(this.#data, place.workspace);
      const settings = await settingsOf(server, this.#env, toRunPath);
      const link = settings.command
        ? await stdioLink(settings, place, toRunPath, this.#env, this.#groups)
        : (await import("./http.ts")).httpLink(settings, this.#env);
      const connection = new Connection(link);
      this.#settings.set(connection, settings);
      return connection;
    };
    const next = Promise.resolve(connections.get(key)?.catch(() => undefined)).then(renew);
    connections.set(key, next);
    return next;
  }

  /** The text is logged, and servers print their settings when they fail. */
  #explain(name: string, what: string, error: unknown, connection: Connection | undefined): string {
    const cause = (error instanceof Error && error.cause) || error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    const lastWords =
      connection && (connection.isClosed || typeof error === "string") ? connection.link.lastWords() : "";
    const secrets = [...(connection?.link.secrets ?? [])].filter(([value]) => value.length >= MIN_SECRET_CHARS);
    const withoutSecrets = (text: string): string =>
      secrets
        .toSorted(([a], [b]) => b.length - a.length)
        .reduce((rest, [value, variable]) => rest.replaceAll(value, () => `[${variable}]`), text);
    const sentence = excerpt(withoutSecrets(reason), ERROR_CHARS).replace(/\.?$/, ".");
    return `The MCP server "${name}" ${what}: ${sentence} ${withoutSecrets(lastWords)}`.trimEnd();
  }
}
