import { z } from "zod";
import { CAPS } from "./caps.ts";

/** A picture or a PDF, as a model is shown it. */
export const Media = z.object({
  /** A hash of its bytes. */
  id: z.string(),
  mediaType: z.enum(["image/png", "image/jpeg", "image/webp", "application/pdf"]),
  base64: z.string(),
  /** What it is taken to cost in a request. */
  tokens: z.number(),
});
export type Media = z.infer<typeof Media>;

/** A file that is part of the brief. A text file has only `text`, a picture or a scan only `media`, and a PDF both. */
export const Attachment = z.object({
  name: z.string().min(1).max(CAPS.attachmentNameChars),
  text: z.string().max(CAPS.textChars).optional(),
  media: Media.optional(),
});
export type Attachment = z.infer<typeof Attachment>;
