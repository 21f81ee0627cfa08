import { imageDimensionsFromData } from "image-dimensions";
import type { Media } from "../../schemas/types.ts";
import type { Message, ModelRequest, Part } from "../core/index.ts";
import { isPdf } from "./media.ts";

/** Claude's limits on one request, earlier turns included, by whichever API it is reached. */
const MOST = 100;
const MOST_IF_ANY_IS_LARGE = 20;
const LARGE_PIXELS = 2000;
/** Leaving a picture out costs the cache and the thinking after it, so room is made for many at once. */
const SHARE_KEPT = 0.5;

const LEFT_OUT: Part = {
  type: "text",
  text: `\n[The picture is left out: your model takes ${MOST} at a time, or ${MOST_IF_ANY_IS_LARGE} if one has over ${LARGE_PIXELS} pixels a side.]\n`,
};

interface Picture {
  readonly message: Message;
  /** Its place in the message's content. */
  readonly at: number;
  readonly media: Media;
}

const largeness = new WeakMap<Media, boolean>();

function isLarge({ media }: Picture): boolean {
  const known = largeness.get(media);
  if (known !== undefined) return known;
  const { width = 0, height = 0 } = imageDimensionsFromData(Buffer.from(media.base64, "base64")) ?? {};
  const isOver = Math.max(width, height) > LARGE_PIXELS;
  largeness.set(media, isOver);
  return isOver;
}

const found = new WeakMap<Message, readonly Picture[]>();

/** Remembered, so that a turn does not read the old messages again. */
function picturesIn(message: Message): readonly Picture[] {
  const pictures =
    found.get(message) ??
    message.content.flatMap((part, at) =>
      part.type === "media" && !isPdf(part) ? { message, at, media: part.media } : [],
    );
  found.set(message, pictures);
  return pictures;
}

/** The pictures that each request added, for those that added any. */
function picturesByTurn(messages: readonly Message[]): Picture[][] {
  const turns: Picture[][] = [];
  let turn: Picture[] | undefined;
  for (const message of messages) {
    if (message.role === "assistant") turn = undefined;
    const pictures = picturesIn(message);
    if (pictures.length === 0) continue;
    if (!turn) {
      turn = [];
      turns.push(turn);
    }
    turn.push(...pictures);
  }
  return turns;
}

/** Goes turn by turn, so that what one request left out stays out, and the next starts as that one did. */
function excessOf(turns: readonly Picture[][]): Picture[] {
  const kept = new Set<Picture>();
  const fits = (share: number): boolean => kept.size <= share * ([...kept].some(isLarge) ? MOST_IF_ANY_IS_LARGE : MOST);
  const shed = (pictures: readonly Picture[], share: number): void => {
    for (const picture of pictures) if (!fits(share)) kept.delete(picture);
  };
  for (const turn of turns) {
    const earlier = [...kept];
    for (const picture of turn) kept.add(picture);
    if (fits(1)) continue;
    // The brief's pictures cannot be fetched again, and this turn's have not been seen yet.
    const seenResults = earlier.filter(({ message }) => message.role === "tool");
    shed(seenResults, SHARE_KEPT);
    shed([...kept].filter(isLarge), 1);
    shed([...kept].reverse(), 1);
  }
  return turns.flat().filter((picture) => !kept.has(picture));
}

const thinned = new WeakMap<Message, { readonly key: string; readonly made: Message }>();

/** The same object each time, so that it is serialised once. */
function without(message: Message, places: readonly number[]): Message {
  const key = places.join();
  const known = thinned.get(message);
  if (known?.key === key) return known.made;
  const made = { ...message, content: message.content.map((part, at) => (places.includes(at) ? LEFT_OUT : part)) };
  thinned.set(message, { key, made });
  return made;
}

/** Puts a note in the place of each picture for which Claude would refuse the whole request. */
export function withinPictureLimits(request: ModelRequest): ModelRequest {
  if (request.provider !== "anthropic" && !/claude/i.test(request.model)) return request;
  const turns = picturesByTurn(request.messages);
  if (turns.flat().length <= MOST_IF_ANY_IS_LARGE) return request;
  const places = new Map<Message, number[]>();
  for (const { message, at } of excessOf(turns)) places.set(message, [...(places.get(message) ?? []), at]);
  const messages = request.messages.map((message) => {
    const leftOut = places.get(message);
    return leftOut ? without(message, leftOut) : message;
  });
  return { ...request, messages };
}
