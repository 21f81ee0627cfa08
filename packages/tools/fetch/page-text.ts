import { createRequire } from "node:module";
import { Refusal } from "../refusal.ts";
import { Thread } from "../thread.ts";

const CONVERSION_TIMEOUT_MS = 20_000;
const MAX_DEPTH = 500;
const SNIFFED_BYTES = 2048;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|javascript|x-ndjson|toml)$/;

const CONVERT = "(html, { library, options }) => require(library).convert(html, options)";

function decode(bytes: Buffer, contentType: string, start: string): string {
  const marked = start.startsWith("\xff\xfe") ? "utf-16le" : start.startsWith("\xfe\xff") ? "utf-16be" : undefined;
  const named = /charset=["']?([\w-]+)/i.exec(contentType) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(start);
  try {
    return new TextDecoder(marked ?? named?.[1]).decode(bytes);
  } catch {
    return new TextDecoder().decode(bytes);
  }
}

async function fromHtml(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const options = {
    wordwrap: false,
    limits: { maxDepth: MAX_DEPTH },
    selectors: [
      { selector: "a", options: { baseUrl: url.origin, hideLinkHrefIfSameAsText: true } },
      ...["img", "svg", "script", "style", "template"].map((selector) => ({ selector, format: "skip" })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
      // As a grid, a page that is laid out with tables would be mostly padding.
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  };
  const library = createRequire(import.meta.url).resolve("html-to-text");
  const thread = new Thread<string, string>(CONVERT, { library, options });
  const text = await thread.ask(html, CONVERSION_TIMEOUT_MS, signal).finally(() => thread.close());
  if (text === undefined) throw new Refusal("The page's HTML is too tangled to turn into text.");
  return text;
}

/** A response's body as text for a model. Throws a `Refusal` if it is binary. */
export async function pageText(bytes: Buffer, contentType: string, url: URL, signal: AbortSignal): Promise<string> {
  const type = (contentType.split(";")[0] ?? "").trim().toLowerCase();
  const start = bytes.toString("latin1", 0, SNIFFED_BYTES);
  const isUntyped = type === "" || type === "application/octet-stream";
  if (isUntyped ? start.includes("\0") : !TEXT_TYPE.test(type))
    throw new Refusal(`The address holds ${type || "binary data"}, not text. fetch_url reads only text and HTML.`);
  const text = decode(bytes, contentType, start);
  const isHtml = isUntyped ? /^\s*<(!doctype html|html)/i.test(text) : type.includes("html");
  return isHtml ? fromHtml(text, url, signal) : text;
}
