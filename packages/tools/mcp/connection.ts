import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  type CallToolResult,
  ErrorCode,
  McpError,
  type Tool as RemoteTool,
  ResultSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { CAPS } from "../../../schemas/caps.ts";
import type { JsonObject } from "../../../schemas/types.ts";
import { readCallResult, readToolPage } from "./answers.ts";
import type { Link } from "./link.ts";

const MAX_PAGES = 1000;
const MAX_TOOLS = 5000;
const PING_TIMEOUT_MS = 3000;
/** A call's result waits for a new list, so a server gets little time for it, and few tries. */
const RELIST_TIMEOUT_MS = 5000;
const RELIST_TRIES = 3;
/** The SDK would give up after a minute. Here the caller's signal decides. */
const UNTIMED = { timeout: CAPS.durationMs };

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
  readonly ready: Promise<void>;
  isClosed = false;
  readonly #client = new Client({ name: "artel", version: "1" });
  #isReady = false;
  #requestsOpen = 0;
  /** A request was given up on, so the server may be stuck. */
  #isSuspect = false;
  #isChecking = false;
  /** The list since the last announcement of a change, once it has been asked for. */
  #listing: Promise<RemoteTool[]> | undefined;
  #failedListings = 0;

  constructor(link: Link) {
    this.link = link;
    this.#client.onclose = () => {
      this.isClosed = true;
    };
    this.#client.onerror = () => void this.#checkAfterError();
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
      [this.#listing, this.#failedListings] = [undefined, 0];
    });
    this.ready = this.#client.connect(link.transport, UNTIMED).then(() => {
      this.#isReady = true;
    });
    this.ready.catch(() => {
      this.isClosed = true;
    });
  }

  /** Whether it is worth sending another request, rather than starting afresh. */
  async isUsable(): Promise<boolean> {
    if (this.isClosed) return false;
    if (!this.#isSuspect || this.#requestsOpen > 0) return true;
    const isAlive = this.#isReady && (await this.#ping()) === "answered";
    this.#isSuspect = false;
    return isAlive;
  }

  /** Waits for the handshake, which other callers may be waiting for too. */
  open(signal: AbortSignal): Promise<void> {
    return this.#request(
      signal,
      (own) =>
        new Promise((resolve, reject) => {
          own.addEventListener("abort", () => reject(own.reason));
          this.ready.then(resolve, reject);
        }),
    );
  }

  get announcesChanges(): boolean {
    return this.#client.getServerCapabilities()?.tools?.listChanged === true;
  }

  /** Always asks the server. */
  listTools(signal: AbortSignal): Promise<RemoteTool[]> {
    const listing = this.#readList(signal);
    this.#listing = listing;
    listing.catch(() => {
      if (this.#listing === listing) [this.#listing, this.#failedListings] = [undefined, this.#failedListings + 1];
    });
    return listing;
  }

  /** Asks the server only if it has announced a change. Undefined if it cannot say. */
  async currentTools(): Promise<RemoteTool[] | undefined> {
    if (this.isClosed || (!this.#listing && this.#failedListings >= RELIST_TRIES)) return undefined;
    return (this.#listing ?? this.listTools(AbortSignal.timeout(RELIST_TIMEOUT_MS))).catch(() => undefined);
  }

  async #readList(signal: AbortSignal): Promise<RemoteTool[]> {
    await this.open(signal);
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const tools = new Map<string, RemoteTool>();
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES && tools.size <= MAX_TOOLS; pages += 1) {
      const page = readToolPage(await this.#ask("tools/list", cursor ? { cursor } : {}, signal));
      for (const tool of page.tools) tools.set(tool.name, tool);
      cursor = page.nextCursor;
      if (!cursor) return [...tools.values()];
    }
    throw new Error(`Its list of tools does not end within ${MAX_PAGES} pages and ${MAX_TOOLS} tools.`);
  }

  async callTool(name: string, args: JsonObject, signal: AbortSignal, _meta?: JsonObject): Promise<CallToolResult> {
    return readCallResult(await this.#ask("tools/call", { name, arguments: args, ...(_meta && { _meta }) }, signal));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.link.end();
  }

  #ask(method: string, params: JsonObject, signal: AbortSignal): Promise<unknown> {
    return this.#request(signal, (own) =>
      this.#client.request({ method, params }, ResultSchema, { ...UNTIMED, signal: own }),
    );
  }

  async #request<Result>(signal: AbortSignal, send: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    this.#requestsOpen += 1;
    try {
      return await scoped(signal, send);
    } finally {
      this.#requestsOpen -= 1;
      this.#isSuspect ||= signal.aborted;
    }
  }

  async #ping(): Promise<"answered" | "silent" | "gone"> {
    try {
      await this.#client.ping({ timeout: PING_TIMEOUT_MS });
      return "answered";
    } catch (error) {
      if (!(error instanceof McpError) || this.isClosed) return "gone";
      return error.code === ErrorCode.RequestTimeout ? "silent" : "answered";
    }
  }

  /** Over HTTP, a server's death shows only as a broken stream, and the SDK leaves the open requests waiting. */
  async #checkAfterError(): Promise<void> {
    if (this.#isChecking || !this.#isReady || this.isClosed || this.#requestsOpen === 0) return;
    this.#isChecking = true;
    if ((await this.#ping()) === "gone") await this.close().catch(() => {});
    this.#isChecking = false;
  }
}
