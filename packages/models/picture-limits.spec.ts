import { expect, test } from "vitest";
import { type Message, mediaOf, textOf } from "../core/index.ts";
import { withinPictureLimits } from "./picture-limits.ts";
import { assistant, requestTo, result, user } from "./service.fixture.ts";

/** The head of a PNG, which is all that is read here. */
function picture(id: string, width: number) {
  const head = Buffer.from(`89504e470d0a1a0a0000000d49484452${"0".repeat(34)}`, "hex");
  head.writeUInt32BE(width, 16);
  head.writeUInt32BE(100, 20);
  return { type: "media", media: { id, mediaType: "image/png", base64: head.toString("base64"), tokens: 9 } };
}
const showing = (message: Message, ...pictures: object[]) => ({ ...message, content: pictures }) as Message;
const turns = (widths: number[]) =>
  widths.flatMap((width, n) => [assistant({}), showing(result("c0"), picture(`${n}`, width))]);
const sent = (messages: Message[], provider = "anthropic") =>
  withinPictureLimits(requestTo(provider, { messages })).messages;
const idsOf = (messages: readonly Message[]) => messages.flatMap(mediaOf).map(({ media }) => media.id);

test("one large picture makes way for the 21st, and the agent is told", () => {
  const messages = [user("Look."), ...turns([2880, ...Array(20).fill(2000)])];
  expect(idsOf(sent(messages.slice(0, -2)))).toHaveLength(20);
  expect(idsOf(sent(messages))).toEqual(idsOf(messages).slice(1));
  expect(textOf(sent(messages)[2])).toContain("left out");
  expect(sent(messages, "openai")).toBe(messages);
});

test.each([
  [2880, 20],
  [800, 100],
])("of many pictures %i wide, the brief's and the latest are sent, and the past seldom changes", (width, most) => {
  const all = [showing(user(""), picture("brief", width)), ...turns(Array(130).fill(width))];
  let before: readonly Message[] = [];
  let changes = 0;
  for (let n = 0; n < 130; n++) {
    const now = sent(all.slice(0, 2 * n + 3));
    expect(idsOf(now).length).toBeLessThanOrEqual(most);
    expect(idsOf(now)).toEqual(expect.arrayContaining(["brief", `${n}`]));
    if (before.some((message, at) => message !== now[at])) changes++;
    before = now;
  }
  expect(changes).toBeLessThan(260 / most);
});

test("a turn with too many of its own loses no more than it must", () => {
  const pictures = Array.from({ length: 24 }, (_, n) => picture(`${n}`, 2880));
  expect(idsOf(sent([user("Look."), assistant({}), showing(result("c0"), ...pictures)]))).toHaveLength(20);
});
