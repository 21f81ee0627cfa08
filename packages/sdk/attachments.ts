import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { CAPS } from "../../schemas/caps.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Attachment, FileContent } from "../../schemas/types.ts";
import { estimateTokens } from "../core/kinds/agent/prompt/tokens.ts";
import { quote } from "../core/text.ts";
import { readUpTo, textOf } from "../teams/text-file.ts";
import { isBinary } from "../tools/files/encoding.ts";
import { isPdf, pdfPages, underNumbers } from "../tools/pdf.ts";
import { NO_TEXT } from "../tools/pdf-page.ts";
import { mediaFrom, pictureOf } from "../tools/pictures.ts";
import { Refusal } from "../tools/refusal.ts";

const KIND = { what: "attachment", maxBytes: CAPS.attachedBytes };
/** A service that takes a PDF looks at each page as a picture, beside its text. */
const TOKENS_PER_PAGE = 1600;

/** A file's path, or its name and content. */
export type AttachmentSource = string | { readonly name: string; readonly content: Uint8Array | FileContent };

export interface LoadedFile {
  readonly name: string;
  readonly bytes: Buffer;
}

const refusal = (problem: string, remedy: string): ArtelError => new ArtelError("invalid_request", problem, remedy);

async function load(source: AttachmentSource): Promise<LoadedFile> {
  if (typeof source === "string")
    return { name: basename(source), bytes: await readUpTo(createReadStream(source), source, KIND) };
  const { name, content } = source;
  const isEncoded = typeof content === "object" && "base64" in content;
  return { name, bytes: isEncoded ? Buffer.from(content.base64, "base64") : Buffer.from(content) };
}

export async function loadFiles(sources: readonly AttachmentSource[]): Promise<LoadedFile[]> {
  if (sources.length > CAPS.attachments)
    throw refusal(
      `There are ${sources.length} attachments, and the most is ${CAPS.attachments}.`,
      "Put the others into the workspace.",
    );
  const files = await Promise.all(sources.map(load));
  const total = files.reduce((sum, { bytes }) => sum + bytes.length, 0);
  if (total <= CAPS.attachedBytes) return files;
  throw refusal(
    `The attachments are too large: they have ${total} bytes, and the most is ${CAPS.attachedBytes}.`,
    "Put some into the workspace.",
  );
}

async function contentOf({ name, bytes }: LoadedFile, subject: string): Promise<Omit<Attachment, "name">> {
  if (bytes.length === 0) throw refusal(`${subject} is empty.`, "Leave it out.");
  if (isPdf(bytes)) {
    const pages = await pdfPages(bytes, subject, new AbortController().signal);
    if (pages.length > CAPS.pdfPages)
      throw refusal(
        `${subject} has ${pages.length} pages, and the most is ${CAPS.pdfPages}.`,
        "Put it into the workspace.",
      );
    // A scan is shown as it is, also one with a few notes on it.
    const text = pages.some((page) => page !== "" && !page.startsWith(NO_TEXT)) ? underNumbers(pages) : undefined;
    const media = mediaFrom(bytes, "application/pdf", pages.length * TOKENS_PER_PAGE + estimateTokens(text ?? ""));
    return text === undefined ? { media } : { text, media };
  }
  if (!isBinary(bytes)) return { text: textOf(bytes, name, KIND) };
  const picture = pictureOf(bytes, subject);
  if (picture) return { media: picture.media };
  throw refusal(`${subject} is of an unknown kind.`, "Attach a PNG, JPEG, WebP or PDF, or text in UTF-8.");
}

/** Tells each file's kind by its content, and refuses what no model would take. */
export async function readAttachments(sources: readonly AttachmentSource[] = []): Promise<Attachment[]> {
  const attachments: Attachment[] = [];
  for (const file of await loadFiles(sources)) {
    const subject = `The attachment ${quote(file.name)}`;
    const content = await contentOf(file, subject).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      const cut = error.message.lastIndexOf(". ") + 1;
      throw cut > 0
        ? refusal(error.message.slice(0, cut), error.message.slice(cut + 1))
        : refusal(error.message, "Attach a sound copy.");
    });
    if ((content.text?.length ?? 0) > CAPS.textChars)
      throw refusal(
        `${subject} is too large: its text has over ${CAPS.textChars} characters.`,
        "Put it into the workspace.",
      );
    attachments.push({ name: file.name, ...content });
  }
  return attachments;
}
