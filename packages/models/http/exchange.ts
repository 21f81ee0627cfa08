import { StringDecoder } from "node:string_decoder";
import type { Dispatcher } from "undici";
import { isJsonObject, type Json, parseJson, TOO_DEEP } from "../../../schemas/json.ts";
import type { ModelFailure, ModelOutcome } from "../../core/index.ts";
import type { ModelCall } from "../../runtime/index.ts";
import { ABORTED, ENDED_EARLY, MAX_REPLY_CHARS, quote, serviceFailure, TOO_LARGE } from "../failures.ts";
import type { ReplyReader } from "../format.ts";
import { asList, asObject } from "../json.ts";
import type { Endpoint } from "../providers.ts";
import type { Callee } from "../remedies.ts";
import type { Connections } from "./connections.ts";
import { type FrameListener, type Frames, frames } from "./frames.ts";
import { brokenOff, notAnApi, unreachable } from "./network-failure.ts";

/** A stream wraps each token in a few hundred bytes, so this is about half a million tokens. */
const MAX_STREAM_BYTES = 128 * 1024 * 1024;
/** A shorter body is quicker to copy than to send in parts. */
const COPIED_BYTES = 32 * 1024;
const MAX_ERROR_CHARS = 64 * 1024;
/** How long a response may stay open after its last event before the connection is dropped instead of kept. */
const DRAIN_MS = 1000;

type Headers = Readonly<Record<string, unknown>>;

/** One request and its response. Dispatching directly spares every chunk a stream and a promise. */
class Exchange implements Dispatcher.DispatchHandler, FrameListener {
  readonly #endpoint: Endpoint;
  readonly #connections: Connections;
  readonly #call: ModelCall;
  readonly #reader: ReplyReader;
  readonly #frames: Frames = frames(this);
  readonly #decoder = new StringDecoder("utf8");
  readonly #abort = (): void => this.#breakOff(ABORTED);
  #resolve: ((outcome: ModelOutcome) => void) | undefined;
  #controller: Dispatcher.DispatchController | undefined;
  #drain: NodeJS.Timeout | undefined;
  #status = 0;
  #headers: Headers = {};
  #errorBody = "";
  #failure: ModelFailure | undefined;
  #newText = "";
  #streamBytes = 0;
  /** Since the last whole value. */
  #pendingChars = 0;
  #hasValues = false;

  constructor(endpoint: Endpoint, connections: Connections, call: ModelCall, resolve: (outcome: ModelOutcome) => void) {
    this.#endpoint = endpoint;
    this.#connections = connections;
    this.#call = call;
    this.#resolve = resolve;
    this.#reader = endpoint.api.reader();
    call.signal.addEventListener("abort", this.#abort);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    // It was stopped while it was still connecting.
    if (!this.#resolve) this.#drop();
  }

  onResponseStart(_: Dispatcher.DispatchController, status: number, headers: Headers): void {
    this.#status = status;
    this.#headers = headers;
    if (this.#resolve && status < 300) this.#call.onProgress("", 0);
  }

  onResponseData(_: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.#resolve) return;
    const text = this.#decoder.write(chunk);
    if (this.#status >= 300) {
      this.#errorBody += text;
      if (this.#errorBody.length > MAX_ERROR_CHARS) this.#breakOff(this.#refusal());
      return;
    }
    this.#streamBytes += chunk.length;
    this.#pendingChars += text.length;
    this.#newText = "";
    this.#frames.feed(text);
    this.#call.onProgress(this.#newText, this.#reader.chars);
    if (this.#streamBytes > MAX_STREAM_BYTES || this.#reader.chars + this.#pendingChars > MAX_REPLY_CHARS) {
      this.#failure ??= TOO_LARGE;
    }
    if (this.#failure) this.#breakOff(this.#failure);
    else if (this.#reader.hasEnded) {
      this.#settle(ENDED_EARLY);
      this.#drain = setTimeout(() => this.#drop(), DRAIN_MS).unref();
    }
  }

  onResponseEnd(): void {
    this.#controller = undefined;
    clearTimeout(this.#drain);
    if (!this.#resolve) return;
    this.#frames.end();
    const isPage = !this.#hasValues && String(this.#headers["content-type"]).includes("html");
    this.#settle(this.#status >= 300 ? this.#refusal() : isPage ? notAnApi(this.#endpoint) : ENDED_EARLY);
  }

  onResponseError(_: Dispatcher.DispatchController, error: Error): void {
    this.#controller = undefined;
    clearTimeout(this.#drain);
    if (this.#status === 0) this.#settle(unreachable(error, this.#endpoint, this.#connections.hasProxy));
    else this.#settle(this.#status >= 300 ? this.#refusal() : brokenOff(error));
  }

  value(value: Json): void {
    this.#pendingChars = 0;
    this.#hasValues = true;
    if (this.#failure || this.#reader.hasEnded) return;
    const first = asObject(asList(value)[0] ?? value);
    const error =
      first.error ||
      asObject(asList(first.choices)[0] ?? first.response).error ||
      ((first.object === "error" || first.type === "error") && first);
    if (error) this.#failure = serviceFailure(undefined, { error }, {}, this.#callee());
    else if (isJsonObject(value)) this.#newText += this.#reader.take(value);
  }

  done(): void {
    this.#reader.hasEnded = true;
  }

  /** Skipping it would leave a hole in the reply. */
  unreadable(text: string): void {
    if (this.#reader.hasEnded) return;
    const message = `The service sent something that is not JSON, or that ${TOO_DEEP}: ${quote(text)} If this keeps happening, look at the server's log.`;
    this.#failure ??= { kind: "transient", message, isOfRequest: true };
  }

  #callee(): Callee {
    const { provider, model } = this.#call.request;
    return { keyVariable: this.#endpoint.keyVariable, provider, model };
  }

  #refusal(): ModelFailure {
    const { location } = this.#headers;
    const text = this.#errorBody.slice(0, MAX_ERROR_CHARS);
    const said = parseJson(text) ?? text.replace(/<[^<>]*>/g, " ");
    const body = this.#status < 400 && location ? `moved to ${String(location).split("?")[0]}` : said;
    return serviceFailure(this.#status, body, this.#headers, this.#callee());
  }

  /** A reply that is known to be whole stands, whatever became of its connection afterwards. */
  #settle(otherwise: ModelFailure): void {
    if (!this.#resolve) return;
    const reply = this.#failure ? undefined : this.#reader.reply();
    this.#resolve(reply ?? { ...(this.#failure ?? otherwise), usage: this.#reader.usage() });
    this.#resolve = undefined;
    this.#call.signal.removeEventListener("abort", this.#abort);
  }

  #breakOff(failure: ModelFailure): void {
    this.#settle(failure);
    this.#drop();
  }

  #drop(): void {
    this.#controller?.abort(new Error("The response is no longer wanted."));
  }
}

export async function post(
  endpoint: Endpoint,
  connections: Connections,
  parts: readonly Buffer[],
  call: ModelCall,
): Promise<ModelOutcome> {
  const { origin, path } = endpoint;
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const headers = { ...endpoint.api.headersFor?.(call.request), ...endpoint.headers, "content-length": String(length) };
  // undici takes any iterable, though its types do not say so.
  const body = length < COPIED_BYTES ? Buffer.concat(parts) : (parts as unknown as Buffer);
  const dispatcher = await connections.dispatcher();
  if (call.signal.aborted) return ABORTED;
  return new Promise((resolve) => {
    const exchange = new Exchange(endpoint, connections, call, resolve);
    dispatcher.dispatch({ origin, path, method: "POST", headers, body }, exchange);
  });
}
