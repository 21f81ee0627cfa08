import { type MediaPart, type Message, mediaOf, type Part, textContent } from "../core/index.ts";
import { section } from "../core/prompts/notes.ts";
import { remembering } from "../core/remember.ts";

export const isPdf = ({ media }: MediaPart): boolean => media.mediaType === "application/pdf";

export const dataUrl = ({ media }: MediaPart): string => `data:${media.mediaType};base64,${media.base64}`;

/** For an API whose servers mostly take no PDF. A scan has no text, and stays as it is. */
export const pdfAsText = (part: Part): Part =>
  part.type === "media" && part.text !== undefined
    ? { type: "text", text: `${section("attachment", part.text, part.name)}\n\n` }
    : part;

const made = remembering<Message, Message>();

/** The same object each time, so that it is serialised once. */
function picturesOf(message: Message): Message | undefined {
  if (message.role !== "tool" || !message.content.some(({ type }) => type === "media")) return undefined;
  return made(message, [], () => ({
    seq: message.seq,
    role: "user",
    content: [...textContent(`The picture from your call of ${message.tool}:`), ...mediaOf(message)],
  }));
}

/** For an API that takes no picture in a tool's result: those of a turn follow its results, as the user's. */
export function withPicturesApart(messages: readonly Message[]): readonly Message[] {
  if (!messages.some(picturesOf)) return messages;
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
