import { createRequire } from "node:module";
import { decodeBuffer } from "encoding-sniffer";
import { isPdf, pdfText } from "../pdf.ts";
import { Refusal } from "../refusal.ts";
import { Thread } from "../thread.ts";

const CONVERSION_TIMEOUT_MS = 20_000;
const MAX_DEPTH = 500;
const SNIFFED_BYTES = 2048;
const BOM_BYTES = 3;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml|x-yaml|javascript|x-ndjson|toml)$/;

/** A browser reads each link against the first `<base>`, or else against the page's own address. */
const CONVERT = `(html, { library, options, address }) => {
  const { convert } = require(library);
  const against = (link, base) => (URL.canParse(link, base) ? new URL(link, base).href : link);
  const declared = /<base\\s/i.test(html) && convert(html, {
    ...options,
    baseElements: { selectors: ["base[href]"], returnDomByDefault: false },
    limits: { ...options.limits, maxBaseElements: 1 },
    formatters: { href: ({ attribs }, _, builder) => builder.addLiteral(attribs.href) },
    selectors: [{ selector: "base", format: "href" }],
  });
  const base = against(declared || "", address);
  const links = { hideLinkHrefIfSameAsText: true, pathRewrite: (_, __, { attribs }) => against(attribs.href, base) };
  return convert(html, { ...options, selectors: [{ selector: "a", options: links }, ...options.selectors] });
}`;

async function fromHtml(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const options = {
    wordwrap: false,
    limits: { maxDepth: MAX_DEPTH },
    selectors: [
      ...["img", "svg", "script", "style", "template"].map((selector) => ({ selector, format: "skip" })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, options: { uppercase: false } })),
      // As a grid, a page that is laid out with tables would be mostly padding.
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  };
  const library = createRequire(import.meta.url).resolve("html-to-text");
  const thread = new Thread<string, string>(CONVERT, { library, options, address: url.href });
  const text = await thread.ask(html, CONVERSION_TIMEOUT_MS, signal).finally(() => thread.close());
  if (text === undefined) throw new Refusal("The page's HTML is too tangled to turn into text.");
  return text;
}

/** A response's body as text for a model. Throws a `Refusal` if it is binary. */
export async function pageText(bytes: Buffer, contentType: string, url: URL, signal: AbortSignal): Promise<string> {
  const type = (contentType.split(";")[0] ?? "").trim().toLowerCase();
  if (isPdf(bytes)) return pdfText(bytes, "It", signal);
  const start = bytes.toString("latin1", 0, SNIFFED_BYTES);
  const isUntyped = type === "" || type === "application/octet-stream";
  if (isUntyped ? start.includes("\0") : !TEXT_TYPE.test(type))
    throw new Refusal(`The address holds ${type || "binary data"}, not text. fetch_url reads text, HTML and PDF.`);
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset=["']?([\w-]+)/i.exec(contentType)?.[1] ?? "",
    defaultEncoding: "utf-8",
    // In other text, a `<meta>` is only quoted, and just a byte order mark counts.
    maxBytes: isUntyped || /html|xml/.test(type) ? SNIFFED_BYTES : BOM_BYTES,
  });
  const isHtml = isUntyped ? /^\s*<(!doctype html|html)/i.test(text) : type.includes("html");
  return isHtml ? fromHtml(text, url, signal) : text;
}
