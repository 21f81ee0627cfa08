import { McpError } from "@modelcontextprotocol/sdk/types.js";
import { formatDuration } from "../../../schemas/duration.ts";
import { messageOf } from "../../../schemas/errors.ts";
import { own } from "../../../schemas/json.ts";
import type { McpServer } from "../../../schemas/team-file.ts";
import type { Tool, ToolOf } from "../../../schemas/tool.ts";
import type { EquipmentRequest, Place, ToolInvocation, ToolOutcome } from "../../core/index.ts";
import { choices, excerpt, quote } from "../../core/text.ts";
import { splitMcpName } from "../../core/toolset/rights.ts";
import type { Environment } from "../process/environment.ts";
import type { Groups } from "../process/groups.ts";
import { Connection } from "./connection.ts";
import { stdioLink } from "./stdio.ts";
import { describeTool, outcomeOfResult } from "./translate.ts";

const ERROR_CHARS = 2000;
/** Anything shorter is a setting such as `1` or `true`, not a key. */
const MIN_SECRET_CHARS = 8;

function serverOf({ team }: Place, name: string): McpServer {
  const server = own(team.mcp, name);
  if (!server) throw new Error("The team does not declare it.");
  return server;
}

/** Each run's MCP servers. One starts when it is first needed, and again if it has died or is stuck. */
export class McpServers {
  readonly #env: Environment;
  readonly #groups: Groups;
  /** By the run's nonce, then by the server's name and settings, which a resumed run may have changed. */
  readonly #runs = new Map<string, Map<string, Promise<Connection>>>();
  readonly #closing = new Set<Promise<unknown>>();

  constructor(env: Environment, groups: Groups) {
    this.#env = env;
    this.#groups = groups;
  }

  async tools(request: EquipmentRequest, signal: AbortSignal): Promise<Tool[]> {
    const wanted = request.tools.flatMap((name) => splitMcpName(name) ?? []);
    const lists = [...new Set(wanted.map(({ server }) => server))].map(async (server) => {
      const offered = await this.#list(request, server, signal);
      const names = wanted.filter((name) => name.server === server).map(({ tool }) => tool);
      const valid = offered.map(({ remoteName }) => remoteName);
      const missing = names.find((name) => name !== "*" && !valid.includes(name));
      if (missing !== undefined)
        throw new Error(`The MCP server "${server}" has no tool ${quote(missing)}. ${choices(missing, valid)}`);
      return offered.filter(({ remoteName }) => names.includes("*") || names.includes(remoteName));
    });
    return (await Promise.all(lists)).flat();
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
      await connection.open(signal);
      isSent = true;
      return outcomeOfResult(await connection.callTool(remoteName, invocation.args, signal));
    } catch (error) {
      const said = (what: string): string => this.#explain(invocation, server, what, error, connection);
      if (signal.aborted) return { status: "unknown", output: `The MCP server "${server}" did not answer.` };
      if (!isSent || !connection) return { status: "broken", output: said("could not be started or reached") };
      if (error instanceof McpError && !connection.isClosed)
        return { status: "failed", output: said("refused the call") };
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

  async #list(request: EquipmentRequest, server: string, outer: AbortSignal): Promise<ToolOf<"mcp">[]> {
    const control = new AbortController();
    const stop = (): void => control.abort();
    const timer = setTimeout(stop, request.timeoutMs);
    outer.addEventListener("abort", stop);
    let connection: Connection | undefined;
    try {
      connection = await this.#connection(request, server, outer);
      await connection.open(control.signal);
      const listed = await connection.listTools(control.signal);
      // These can be called only through the protocol's experimental tasks.
      const callable = listed.filter(({ execution }) => execution?.taskSupport !== "required");
      return callable.map((tool) => describeTool(server, tool, Object.keys(request.team.tools)));
    } catch (error) {
      outer.throwIfAborted();
      const silence = `It was silent for ${formatDuration(request.timeoutMs)}. Check that it works, or raise the role's timeout.`;
      const cause = control.signal.aborted ? silence : error;
      throw new Error(this.#explain(request, server, "did not list its tools", cause, connection));
    } finally {
      clearTimeout(timer);
      outer.removeEventListener("abort", stop);
    }
  }

  /** Callers take turns, so that two who find a server dead start only one in its place. */
  #connection(place: Place, name: string, signal: AbortSignal): Promise<Connection> {
    signal.throwIfAborted();
    const server = serverOf(place, name);
    const connections = this.#runs.get(place.nonce) ?? new Map<string, Promise<Connection>>();
    this.#runs.set(place.nonce, connections);
    const key = JSON.stringify([name, server]);
    const renew = async (last: Connection | undefined): Promise<Connection> => {
      if (await last?.isUsable()) return last as Connection;
      await last?.close();
      if (server.command) return new Connection(await stdioLink(server, place, this.#env, this.#groups));
      return new Connection((await import("./http.ts")).httpLink(server, this.#env));
    };
    const next = Promise.resolve(connections.get(key)?.catch(() => undefined)).then(renew);
    connections.set(key, next);
    return next;
  }

  /** The text is logged, and servers print their settings when they fail. */
  #explain(place: Place, name: string, what: string, error: unknown, connection: Connection | undefined): string {
    const { env = [], tokenEnv = "" } = own(place.team.mcp, name) ?? {};
    const cause = (error instanceof Error && error.cause) || error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    const lastWords =
      connection && (connection.isClosed || typeof error === "string") ? connection.link.lastWords() : "";
    const withoutSecrets = (text: string): string =>
      [...env, tokenEnv].reduce((rest, variable) => {
        const value = this.#env[variable]?.trim() ?? "";
        return value.length < MIN_SECRET_CHARS ? rest : rest.replaceAll(value, () => `[${variable}]`);
      }, text);
    const sentence = excerpt(withoutSecrets(reason), ERROR_CHARS).replace(/\.?$/, ".");
    return `The MCP server "${name}" ${what}: ${sentence} ${withoutSecrets(lastWords)}`.trimEnd();
  }
}
