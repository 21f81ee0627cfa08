import { describeMedia } from "../../../packages/core/debugging/describe-event.ts";
import type { Event, Media } from "../../../schemas/types.ts";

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
