import { createRequire } from "node:module";
import { dirname } from "node:path";
import { excerpt } from "../core/text.ts";
import { filledText, NO_TEXT, type PdfPage } from "./pdf-page.ts";
import { Refusal } from "./refusal.ts";
import { Thread } from "./thread.ts";

const TIMEOUT_MS = 60_000;

/** Releases of unpdf after 1.7 need a later Node than Artel does. */
const EXTRACT = `async (bytes, { library, cMapUrl }) => {
  const { getDocumentProxy } = require(library);
  try {
    const document = await getDocumentProxy(bytes, { verbosity: 0, isEvalSupported: false, cMapUrl, cMapPacked: true });
    const pages = [];
    for (let number = 1; number <= document.numPages; number++) {
      const page = await document.getPage(number);
      const { items } = await page.getTextContent();
      const pieces = items.map(({ str, hasEOL, transform }) => ({ text: hasEOL ? str + "\\n" : str, x: transform[4], y: transform[5] }));
      const annotations = (await page.getAnnotations()).filter(({ subtype }) => subtype !== "Link");
      pages.push({ pieces, annotations });
    }
    return { pages };
  } catch ({ name, message }) {
    return { error: name, message };
  }
}`;

export const isPdf = (bytes: Buffer): boolean => /^(\xef\xbb\xbf)?\s*%PDF-\d/.test(bytes.toString("latin1", 0, 1024));

/** The text of each page. `subject` names the document in a `Refusal`. */
export async function pdfPages(bytes: Buffer, subject: string, signal: AbortSignal): Promise<string[]> {
  const { resolve } = createRequire(import.meta.url);
  const data = { library: resolve("unpdf"), cMapUrl: `${dirname(resolve("#cmaps/LICENSE"))}/` };
  const thread = new Thread<Buffer, { pages?: PdfPage[]; error?: string; message?: string }>(EXTRACT, data);
  const answer = await thread.ask(bytes, TIMEOUT_MS, signal).finally(() => thread.close());
  const refusal = (reason: string): Refusal => new Refusal(`${subject} is a PDF that ${reason}`);
  if (!answer) throw refusal("takes too much time or memory to read. Split it into smaller ones.");
  if (answer.error === "PasswordException") throw refusal("is encrypted. Only a copy without a password can be read.");
  const pages = answer.pages?.map(filledText);
  if (!pages) throw refusal(`cannot be read, and may be damaged or incomplete: ${excerpt(answer.message ?? "", 200)}`);
  return pages;
}

export const underNumbers = (pages: readonly string[]): string =>
  pages.map((page, index) => `[Page ${index + 1} of ${pages.length}]\n${page || NO_TEXT}`).join("\n\n");

export async function pdfText(bytes: Buffer, subject: string, signal: AbortSignal): Promise<string> {
  const pages = await pdfPages(bytes, subject, signal);
  if (pages.some(Boolean)) return underNumbers(pages);
  throw new Refusal(`${subject} is a PDF that has no text: its pages may be scanned pictures, which need OCR.`);
}
