import { Agent, fetch, type Response } from "undici";
import { messageOf } from "../../../schemas/errors.ts";
import type { ToolOutcome } from "../../core/index.ts";
import { clip, quote } from "../../core/text.ts";
import { capped } from "../output.ts";
import { isPdf } from "../pdf.ts";
import { Refusal } from "../refusal.ts";
import { checkUrl, isAllowed, lookUpPublic } from "./addresses.ts";
import { pageText } from "./page-text.ts";

const MAX_REDIRECTS = 10;
/** Counted after decompression. */
const MAX_BODY_BYTES = 5 * 1024 * 1024;
/** The start of a PDF is of no use without its end. */
const MAX_PDF_BYTES = 32 * 1024 * 1024;
const SILENCE_MS = 60_000;
const ERROR_PAGE_CHARS = 2000;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = { accept: "text/html, text/*;q=0.9, application/json;q=0.9, */*;q=0.1", "user-agent": "artel" };

async function bodyOf({ body }: Response): Promise<{ bytes: Buffer; isCut: boolean }> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  let limit = MAX_BODY_BYTES;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > limit && isPdf(Buffer.concat(chunks))) limit = MAX_PDF_BYTES;
    if (length > limit) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(length, limit)), isCut: length > limit };
}

async function outcomeOf(response: Response, url: URL, signal: AbortSignal): Promise<ToolOutcome> {
  const { bytes, isCut } = await bodyOf(response);
  if (isCut && isPdf(bytes)) throw new Refusal(`It is a PDF of more than ${MAX_PDF_BYTES} bytes, which is too large.`);
  const text = pageText(bytes, response.headers.get("content-type") ?? "", url, signal);
  if (!response.ok) {
    const page = clip(await text.catch(() => ""), ERROR_PAGE_CHARS);
    return { status: "failed", output: `${quote(url.href)} answered with HTTP ${response.status}.\n${page}`.trimEnd() };
  }
  const note = isCut ? `[The page is too large: only its first ${MAX_BODY_BYTES} bytes were fetched.]\n` : "";
  return { status: "ok", output: capped(note + (await text)) };
}

/** One request, and either its outcome or the address that it redirects to. */
async function hop(url: URL, allow: readonly string[], signal: AbortSignal): Promise<ToolOutcome | URL> {
  checkUrl(url, allow);
  const connect = isAllowed(url, allow) ? {} : { lookup: lookUpPublic };
  const dispatcher = new Agent({ connect, headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });
  try {
    const response = await fetch(url, { dispatcher, signal, redirect: "manual", headers: HEADERS });
    const location = REDIRECTS.includes(response.status) ? response.headers.get("location") : null;
    if (location === null) return await outcomeOf(response, url, signal);
    await response.body?.cancel();
    return new URL(location, url);
  } finally {
    await dispatcher.destroy();
  }
}

export async function fetchUrl(address: string, allow: readonly string[], signal: AbortSignal): Promise<ToolOutcome> {
  if (!URL.canParse(address))
    return {
      status: "failed",
      output: `${quote(address)} is not an address. Write it in full, from http:// or https:// on.`,
    };
  try {
    let next: ToolOutcome | URL = new URL(address);
    for (let redirects = 0; next instanceof URL; redirects += 1) {
      if (redirects > MAX_REDIRECTS) throw new Refusal(`It redirects more than ${MAX_REDIRECTS} times.`);
      next = await hop(next, allow, signal);
    }
    return next;
  } catch (error) {
    const cause = (error instanceof Error && error.cause) || error;
    const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    return { status: "failed", output: `Cannot fetch ${quote(address)}: ${reason}` };
  }
}
