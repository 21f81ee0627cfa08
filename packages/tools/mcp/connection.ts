import {
  type CallToolResult,
  type Client,
  ProtocolError,
  type Tool as RemoteTool,
  SdkError,
  SdkErrorCode,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import type { JsonObject } from "../../../schemas/types.ts";
import { readCallResult, readToolPage } from "./answers.ts";
import type { Link } from "./link.ts";
import { negotiate, UNTIMED } from "./negotiate.ts";

const MAX_PAGES = 1000;
const MAX_TOOLS = 5000;
const PING_TIMEOUT_MS = 3000;
/** A call's result waits for a new list, so a server gets little time for it, and few tries. */
const RELIST_TIMEOUT_MS = 5000;
const RELIST_TRIES = 3;

/** The SDK never takes its listener off a signal, and would cancel a request that was answered long ago. */
async function scoped<Result>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  signal.throwIfAborted();
  const control = new AbortController();
  const stop = (): void => control.abort(signal.reason);
  signal.addEventListener("abort", stop);
  return work(control.signal).finally(() => signal.removeEventListener("abort", stop));
}

/** One session with one MCP server. */
export class Connection {
  readonly link: Link;
  /** Settles when the handshake is over. */
  readonly ready: Promise<Client>;
  isClosed = false;
  /** Set once it is ready. */
  #client: Client | undefined;
  #requestsOpen = 0;
  /** A request was given up on or broke off, so the server may be stuck or gone. A call sent there would be in doubt. */
  #isSuspect = false;
  #isChecking = false;
  /** The list since the last announcement of a change, once it has been asked for. */
  #listing: Promise<RemoteTool[]> | undefined;
  #failedListings = 0;
  /** The last list that it gave. */
  #tools: readonly RemoteTool[] = [];
  #subscribing: Promise<void> | undefined;

  constructor(link: Link) {
    this.link = link;
    this.ready = negotiate(link).then((client) => {
      client.onclose = () => {
        this.isClosed = true;
      };
      client.onerror = () => void this.#checkAfterError();
      client.setNotificationHandler("notifications/tools/list_changed", () => this.#forgetList());
      this.#client = client;
      return client;
    });
    this.ready.catch(() => this.close()).catch(() => {});
  }

  /** Whether it is worth sending another request, rather than starting afresh. */
  async isUsable(): Promise<boolean> {
    if (this.isClosed) return false;
    if (!this.#isSuspect || this.#requestsOpen > 0) return true;
    const isAlive = (await this.#ping()) === "answered";
    this.#isSuspect = false;
    return isAlive;
  }

  /** Waits for the handshake, which other callers may be waiting for too. */
  #open(signal: AbortSignal): Promise<Client> {
    return this.#request(
      signal,
      (own) =>
        new Promise((resolve, reject) => {
          own.addEventListener("abort", () => reject(own.reason));
          this.ready.then(resolve, reject);
        }),
    );
  }

  /** All that comes before a call is sent, so that a failure here leaves no doubt. */
  async prepareForCall(signal: AbortSignal): Promise<void> {
    await this.#open(signal);
    if (this.#sendsHeaders && (!this.#listing || this.#tools.length === 0)) await this.listTools(signal);
  }

  get #isCurrent(): boolean {
    return this.#client?.getProtocolEra() === "modern";
  }

  /** The current revision repeats in HTTP headers the arguments that a tool's schema marks. */
  get #sendsHeaders(): boolean {
    return this.#isCurrent && this.link.transport.hasPerRequestStream === true;
  }

  get announcesChanges(): boolean {
    return this.#client?.getServerCapabilities()?.tools?.listChanged === true;
  }

  /** Always asks the server. */
  listTools(signal: AbortSignal): Promise<RemoteTool[]> {
    const listing = this.#readList(signal);
    this.#listing = listing;
    listing.catch(() => {
      if (this.#listing === listing) {
        this.#listing = undefined;
        this.#failedListings = this.#failedListings + 1;
      }
    });
    return listing;
  }

  /** Asks the server only if it has announced a change. Undefined if it cannot say. */
  async currentTools(): Promise<RemoteTool[] | undefined> {
    if (this.isClosed || (!this.#listing && this.#failedListings >= RELIST_TRIES)) return undefined;
    return (this.#listing ?? this.listTools(AbortSignal.timeout(RELIST_TIMEOUT_MS))).catch(() => undefined);
  }

  #forgetList(): void {
    this.#listing = undefined;
    this.#failedListings = 0;
  }

  /** The current revision announces changes only to those who ask. Without them the tools still work. */
  async #subscribe(client: Client): Promise<void> {
    const subscription = await client
      .listen({ toolsListChanged: true }, { timeout: RELIST_TIMEOUT_MS })
      .catch(() => undefined);
    if (!subscription) this.#subscribing = undefined;
    // A change may be missed from then on, so the list is read again, which also subscribes again.
    void subscription?.closed.then(() => {
      this.#subscribing = undefined;
      this.#forgetList();
    });
  }

  async #readList(signal: AbortSignal): Promise<RemoteTool[]> {
    const client = await this.#open(signal);
    if (!client.getServerCapabilities()?.tools) return [];
    if (this.#isCurrent && this.announcesChanges) {
      this.#subscribing ??= this.#subscribe(client);
      await this.#subscribing;
    }
    const tools = new Map<string, RemoteTool>();
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES && tools.size <= MAX_TOOLS; pages += 1) {
      const page = readToolPage(await this.#ask("tools/list", cursor ? { cursor } : {}, signal));
      for (const tool of page.tools) tools.set(tool.name, tool);
      cursor = page.nextCursor;
      if (cursor) continue;
      this.#tools = [...tools.values()];
      return [...this.#tools];
    }
    throw new Error(`Its list of tools does not end within ${MAX_PAGES} pages and ${MAX_TOOLS} tools.`);
  }

  async callTool(name: string, args: JsonObject, signal: AbortSignal, _meta?: JsonObject): Promise<CallToolResult> {
    const params = { name, arguments: args, ...(_meta && { _meta }) };
    const toolDefinition = this.#sendsHeaders && this.#tools.find((tool) => tool.name === name);
    if (!toolDefinition) return readCallResult(await this.#ask("tools/call", params, signal));
    const client = await this.ready;
    return this.#request(signal, (own) => client.callTool(params, { ...UNTIMED, signal: own, toolDefinition }));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.link.end();
  }

  #ask(method: string, params: JsonObject, signal: AbortSignal): Promise<unknown> {
    return this.#request(signal, async (own) =>
      (await this.ready).request({ method, params }, z.unknown(), { ...UNTIMED, signal: own }),
    );
  }

  async #request<Result>(signal: AbortSignal, send: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#requestsOpen += 1;
    try {
      return await scoped(signal, send);
    } catch (error) {
      this.#isSuspect ||= !(error instanceof ProtocolError);
      throw error;
    } finally {
      this.#requestsOpen -= 1;
      this.#isSuspect ||= signal.aborted;
    }
  }

  async #ping(): Promise<"answered" | "silent" | "gone"> {
    if (!this.#client) return "gone";
    const options = { timeout: PING_TIMEOUT_MS };
    try {
      // The current revision has no ping.
      await (this.#isCurrent ? this.#client.discover(options) : this.#client.ping(options));
      return "answered";
    } catch (error) {
      if (this.isClosed) return "gone";
      if (error instanceof ProtocolError) return "answered";
      return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout ? "silent" : "gone";
    }
  }

  /** Over HTTP, a server's death shows only as a broken stream, and the SDK leaves the open requests waiting. */
  async #checkAfterError(): Promise<void> {
    if (this.#isChecking || this.isClosed || this.#requestsOpen === 0) return;
    this.#isChecking = true;
    const isGone = (await this.#ping()) === "gone";
    if (isGone) await this.close().catch(() => {});
    this.#isChecking = false;
  }
}
