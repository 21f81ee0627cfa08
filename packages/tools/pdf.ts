import { createRequire } from "node:module";
import { excerpt } from "../core/text.ts";
import { Refusal } from "./refusal.ts";
import { Thread } from "./thread.ts";

const TIMEOUT_MS = 60_000;
const NO_TEXT = "[No text: it may be a picture or a scan.]";

/** Releases of unpdf after 1.7 need a later Node than Artel does. */
const EXTRACT = `async (bytes, library) => {
  const { extractText, getDocumentProxy } = require(library);
  try {
    return { pages: (await extractText(await getDocumentProxy(bytes, { verbosity: 0, isEvalSupported: false }))).text };
  } catch ({ name, message }) {
    return { error: name, message };
  }
}`;

export const isPdf = (bytes: Buffer): boolean => /^(\xef\xbb\xbf)?\s*%PDF-\d/.test(bytes.toString("latin1", 0, 1024));

/** The text of each page. `subject` names the document in a `Refusal`. */
export async function pdfPages(bytes: Buffer, subject: string, signal: AbortSignal): Promise<string[]> {
  const library = createRequire(import.meta.url).resolve("unpdf");
  const thread = new Thread<Buffer, { pages?: string[]; error?: string; message?: string }>(EXTRACT, library);
  const answer = await thread.ask(bytes, TIMEOUT_MS, signal).finally(() => thread.close());
  const refusal = (reason: string): Refusal => new Refusal(`${subject} is a PDF that ${reason}`);
  if (!answer) throw refusal("takes too much time or memory to read. Split it into smaller ones.");
  if (answer.error === "PasswordException") throw refusal("is encrypted. Only a copy without a password can be read.");
  const pages = answer.pages?.map((page) => page.trim());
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
