import { type Message, type ModelRequest, type Part, textContent, textOf } from "../core/index.ts";
import type { Format } from "./format.ts";

// Where a request is marked for the service's cache. With the system prompt's, there are at most four marks.

/** Open models that were trained on its replies have the word in their names too. */
export const isClaude = ({ model }: Pick<ModelRequest, "model">): boolean => /(?:^|[/.:])claude-/i.test(model);

/** Earlier models of OpenAI's refuse breakpoints. */
export function takesBreakpoints({ model }: Pick<ModelRequest, "model">): boolean {
  const [, major = 0, minor = 0] = /\bgpt-(\d+)(?:\.(\d+))?/.exec(model) ?? [];
  return Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6);
}

export const endsShared = (part: Part): boolean => part.type === "text" && part.endsShared === true;

/** For a service that takes no marks: what was parted only for them is one text again. */
export function unmarked(content: readonly Part[]): readonly Part[] {
  const first = content.findIndex(endsShared);
  return first < 0 ? content : [...content.slice(0, first), ...textContent(textOf({ content: content.slice(first) }))];
}

/** Where the last request ended. Claude looks only twenty blocks back from a mark, and one turn can add more. */
const previousEnd = ({ messages }: ModelRequest): number =>
  messages.findLastIndex(({ role }) => role === "assistant") - 1;

/** How many messages come before the marks that move on with each turn. */
export const beforeMovingMarks = (request: ModelRequest): number => Math.max(previousEnd(request), 0);

/** Later turns have room for only one of these, which keeps that entry alive for the agents that start late. */
function sharedMarks(request: ModelRequest, index: number): Part[] {
  const shared = index === 0 ? (request.messages[0] as Message).content.filter(endsShared) : [];
  return shared.length > 1 && previousEnd(request) >= 0 ? shared.slice(0, 1) : shared;
}

function isMarkedAtEnd(request: ModelRequest, index: number): boolean {
  return !request.caching?.isLastTurn && (index === request.messages.length - 1 || index === previousEnd(request));
}

/** The places in a message's content that get a mark. */
export function markedPlaces(request: ModelRequest, index: number): number[] {
  const { content } = request.messages[index] as Message;
  const shared = sharedMarks(request, index).map((part) => content.indexOf(part));
  return isMarkedAtEnd(request, index) ? [...shared, content.length - 1] : shared;
}

const MINUTE_MS = 60_000;
export const CLAUDE_LIFE_MS = 5 * MINUTE_MS;
export const GPT_LIFE_MS = 30 * MINUTE_MS;

/** For a route on which only the model's name tells what is behind it. Earlier models of OpenAI's cache by themselves. */
export const cacheByName: NonNullable<Format["cache"]> = (request) =>
  isClaude(request) || /\bgpt-\d/.test(request.model) ? { lifeMs: CLAUDE_LIFE_MS, refreshes: false } : undefined;
