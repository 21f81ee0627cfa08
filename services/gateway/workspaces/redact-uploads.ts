import type { Redact } from "../../../packages/hosting/redaction.ts";
import { decode, decodeExactly, encodeLike, isBinary } from "../../../packages/tools/files/encoding.ts";
import { isPdf, pdfPages } from "../../../packages/tools/pdf.ts";
import { Refusal } from "../../../packages/tools/refusal.ts";
import type { FileContent } from "../../../schemas/types.ts";
import { badField } from "../failures.ts";
import { namesIn } from "./paths.ts";
import { redactText } from "./redact-text.ts";
import type { Upload } from "./uploads.ts";

// The file tools give a model what a file holds, so a caller's file is redacted before it is written.

/** An agent may get at text that could not be read here, with more time or with a command. */
async function textOfPdf(bytes: Buffer, field: Upload["field"]): Promise<string> {
  try {
    return (await pdfPages(bytes, "It", new AbortController().signal)).join("\n");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw badField(field, "the team redacts its input, and this file could not be checked", error.message);
  }
}

function redactBytes(bytes: Buffer, redact: Redact): Buffer {
  if (isBinary(bytes)) return bytes;
  const text = decode(bytes);
  const redacted = redactText(text, redact);
  if (redacted === text) return bytes;
  // Latin-1 gives every byte back, whichever legacy encoding the file has.
  const isLegacy = decodeExactly(bytes) === undefined && !bytes.includes(0);
  return isLegacy ? Buffer.from(redactText(bytes.toString("latin1"), redact), "latin1") : encodeLike(bytes, redacted);
}

async function redactContent({ field, content }: Upload, redact: Redact): Promise<FileContent> {
  const bytes = typeof content === "string" ? Buffer.from(content) : Buffer.from(content.base64, "base64");
  if (!isPdf(bytes)) return { base64: redactBytes(bytes, redact).toString("base64") };
  const text = await textOfPdf(bytes, field);
  if (redact(text) === text) return content;
  throw badField(
    field,
    "this PDF holds text that the team redacts, and a PDF cannot be rewritten",
    'Send it among "attachments", where its text is redacted.',
  );
}

export async function redactUploads(uploads: readonly Upload[], redact: Redact): Promise<Upload[]> {
  const redacted: Upload[] = [];
  for (const upload of uploads) {
    const path = namesIn(redact(upload.path), upload.field).join("/");
    redacted.push({ ...upload, path, content: await redactContent(upload, redact) });
  }
  return redacted;
}
