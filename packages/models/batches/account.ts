import { parseJson } from "../../../schemas/json.ts";
import type { ModelRequest } from "../../core/index.ts";
import { anthropic } from "../apis/anthropic.ts";
import type { Connections } from "../http/connections.ts";
import type { Endpoint } from "../providers.ts";
import { anthropicBatches } from "./anthropic.ts";
import { openAiBatches } from "./openai.ts";
import { type Ask, Refused, type Vendor } from "./vendor.ts";

/** A batch may be a hundred megabytes. */
const TIMEOUT_MS = 10 * 60_000;

/** Where a call's batches are. */
export interface Account {
  /** The same for calls that are sent to one place in one way. */
  readonly name: string;
  readonly vendor: Vendor;
  /** Of one call, below the service's base. */
  readonly path: string;
  readonly ask: Ask;
}

export function accountOf(endpoint: Endpoint, request: ModelRequest, connections: Connections): Account {
  const vendor = endpoint.api === anthropic ? anthropicBatches : openAiBatches;
  const { pathname, searchParams } = new URL(endpoint.path, endpoint.origin);
  const base = pathname.replace(vendor.call, "");
  const headers: Record<string, string> = { ...endpoint.api.headersFor?.(request), ...endpoint.headers };
  const ask: Ask = async (method, path, given) => {
    const { fetch, FormData } = await import("undici");
    const url = new URL(base + path, endpoint.origin);
    for (const [name, value] of searchParams) url.searchParams.append(name, value);
    const { "content-type": _, ...untyped } = headers;
    const form = new FormData();
    form.set("purpose", "batch");
    if (typeof given === "object") form.set("file", new Blob([given.file]), "calls.jsonl");
    const content = typeof given === "object" ? { headers: untyped, body: form } : { headers, body: given ?? null };
    const dispatcher = await connections.dispatcher();
    const response = await fetch(url, {
      method,
      ...content,
      dispatcher,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = await response.text();
    if (!response.ok) throw new Refused(response.status, parseJson(text) ?? text);
    return text;
  };
  return {
    name: JSON.stringify([endpoint.origin, endpoint.path, headers]),
    vendor,
    path: pathname.slice(base.length),
    ask,
  };
}
