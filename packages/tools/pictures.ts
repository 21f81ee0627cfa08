import { createHash } from "node:crypto";
import { imageDimensionsFromData } from "image-dimensions";
import { CAPS } from "../../schemas/caps.ts";
import type { Media } from "../../schemas/types.ts";
import { Refusal } from "./refusal.ts";

const PIXELS_PER_TOKEN = 750;
/** Services scale a larger picture down. */
const MAX_TOKENS = 4800;

export const mediaFrom = (bytes: Buffer, mediaType: Media["mediaType"], tokens: number): Media => ({
  id: createHash("sha256").update(bytes).digest("hex").slice(0, 32),
  mediaType,
  base64: bytes.toString("base64"),
  tokens,
});

/** Undefined if the bytes are no picture. `subject` names it in a `Refusal`, for one that models do not take. */
export function pictureOf(bytes: Buffer, subject: string): { media: Media; caption: string } | undefined {
  const found = imageDimensionsFromData(bytes);
  if (!found) return undefined;
  const { type, width, height } = found;
  const caption = `a picture of ${width} by ${height} pixels`;
  if (type !== "png" && type !== "jpeg" && type !== "webp")
    throw new Refusal(`${subject} is a ${type.toUpperCase()} picture. Convert it to PNG, JPEG or WebP.`);
  if (Math.max(width, height) > CAPS.picturePixels)
    throw new Refusal(`${subject} is ${caption}, and the most is ${CAPS.picturePixels} a side. Scale it down.`);
  if (bytes.length > CAPS.pictureBytes)
    throw new Refusal(
      `${subject} is too large: it has ${bytes.length} bytes, and a picture can have ${CAPS.pictureBytes}. Scale it down.`,
    );
  const tokens = Math.min(Math.ceil((width * height) / PIXELS_PER_TOKEN), MAX_TOKENS);
  return { media: mediaFrom(bytes, `image/${type}`, tokens), caption };
}
