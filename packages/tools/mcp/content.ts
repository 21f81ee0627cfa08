import type { ContentBlock } from "@modelcontextprotocol/client";
import { decodeBuffer } from "encoding-sniffer";
import { CAPS } from "../../../schemas/caps.ts";
import { messageOf } from "../../../schemas/errors.ts";
import type { Media } from "../../../schemas/types.ts";
import { isBinary, NOT_UTF8 } from "../files/encoding.ts";
import { isPdf, pdfText } from "../pdf.ts";
import { pictureOf } from "../pictures.ts";

const SUBJECT = "What the tool gave";
const BOM_BYTES = 3;

/** Undefined for binary data. Servers often give no type or a wrong one, so it counts only where the bytes leave doubt. */
function decoded(bytes: Buffer, type: string): string | undefined {
  const transportLayerEncodingLabel = /charset=["']?([\w-]+)/i.exec(type)?.[1] ?? "";
  if (transportLayerEncodingLabel === "" && isBinary(bytes)) return undefined;
  const text = decodeBuffer(bytes, { transportLayerEncodingLabel, defaultEncoding: "utf-8", maxBytes: BOM_BYTES });
  if (!text.includes("\ufffd")) return text;
  return /^text\//i.test(type)
    ? `${text}\n[The file ${NOT_UTF8}. What could not be decoded shows as \ufffd.]`
    : undefined;
}

async function textOfFile(
  base64: string,
  type: string,
  pictures: Media[] | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const bytes = Buffer.from(base64, "base64");
  try {
    if (isPdf(bytes)) return await pdfText(bytes, SUBJECT, signal);
    const picture = pictures && pictureOf(bytes, SUBJECT);
    if (!picture) return decoded(bytes, type);
    if (pictures.length === CAPS.picturesPerResult) return "[A further picture is left out.]";
    pictures.push(picture.media);
    return `[Shown: ${picture.caption}.]`;
  } catch (error) {
    // The call was made, whatever becomes of its file.
    return `[${messageOf(error)}]`;
  }
}

/** A part of a tool's result as text. A picture moves into `pictures`, if they can be shown. */
export async function textOfBlock(
  block: ContentBlock,
  pictures: Media[] | undefined,
  signal: AbortSignal,
): Promise<string> {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[${block.name}: ${block.uri}]`;
  if (block.type !== "resource") {
    const text = block.type === "image" ? await textOfFile(block.data, block.mimeType, pictures, signal) : undefined;
    return text ?? `[${block.mimeType} data, which cannot be shown as text]`;
  }
  const { resource } = block;
  if ("text" in resource) return resource.text;
  const text = await textOfFile(resource.blob, resource.mimeType ?? "", pictures, signal);
  return text ?? `[${resource.uri}: binary data, which cannot be shown as text]`;
}
