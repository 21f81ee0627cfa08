import { type MediaPart, type Message, mediaOf, type Part, textContent } from "../core/index.ts";
import { section } from "../core/prompts/notes.ts";
import { anyMessage } from "./any-message.ts";

export const isPdf = ({ media }: MediaPart): boolean => media.mediaType === "application/pdf";

export const dataUrl = ({ media }: MediaPart): string => `data:${media.mediaType};base64,${media.base64}`;

/** For an API whose servers mostly take no PDF. A scan has no text, and stays as it is. */
export const pdfAsText = (part: Part): Part =>
  part.type === "media" && part.text !== undefined
    ? { type: "text", text: `${section("attachment", part.text, part.name)}\n\n` }
    : part;

const made = new WeakMap<Message, Message | undefined>();

/** The same object each time, so that it is serialised once. */
function picturesOf(message: Message): Message | undefined {
  if (message.role !== "tool" || made.has(message)) return made.get(message);
  const pictures = mediaOf(message);
  const content = [...textContent(`The picture from your call of ${message.tool}:`), ...pictures];
  made.set(message, pictures.length > 0 ? { seq: message.seq, role: "user", content } : undefined);
  return made.get(message);
}

const hasPictureInResult = anyMessage((message) => message.role === "tool" && mediaOf(message).length > 0);

/** For an API that takes no picture in a tool's result: those of a turn follow its results, as the user's. */
export function withPicturesApart(messages: readonly Message[]): readonly Message[] {
  if (!hasPictureInResult(messages)) return messages;
  let waiting: Message[] = [];
  return messages.flatMap((message, index) => {
    if (message.role !== "tool") return message;
    const apart = picturesOf(message);
    if (apart) waiting.push(apart);
    if (messages[index + 1]?.role === "tool") return message;
    const all = [message, ...waiting];
    waiting = [];
    return all;
  });
}
