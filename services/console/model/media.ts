import type { Event, Media } from "../../../schemas/types.ts";
import { formatCount } from "../format.ts";

const KINDS: Record<Media["mediaType"], string> = {
  "image/png": "PNG picture",
  "image/jpeg": "JPEG picture",
  "image/webp": "WebP picture",
  "application/pdf": "PDF",
};

const bytesOf = ({ base64 }: Media): number => Math.floor(((base64.length - paddingOf(base64)) * 3) / 4);
const paddingOf = (base64: string): number => (base64.endsWith("==") ? 2 : base64.endsWith("=") ? 1 : 0);

export const describeMedia = (media: Media): string =>
  `${KINDS[media.mediaType]}, ${formatCount(bytesOf(media))} bytes`;

const shortened = (media: Media): Media => ({ ...media, base64: `(left out: ${describeMedia(media)})` });

/** The event for people to read. Only the runtime's own fields change, whatever a tool or a model has written. */
export function withoutBytes(event: Event): Event {
  if (event.type === "media.stored") return { ...event, data: shortened(event.data) };
  if (event.type !== "run.started" || !event.data.attachments) return event;
  const attachments = event.data.attachments.map((file) =>
    file.media ? { ...file, media: shortened(file.media) } : file,
  );
  return { ...event, data: { ...event.data, attachments } };
}
