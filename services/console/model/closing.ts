import type { Event } from "../../../schemas/types.ts";
import { splitArguments } from "./arguments.ts";

export interface Closing {
  /** There is none if the question was withdrawn, or its run deleted. */
  readonly replied?: Event<"person.replied">;
  /** The question that asks about the same call, after this one was withdrawn. */
  readonly askedAgainAs?: string;
}

const MOVED_ON = ["person.asked", "task.completed", "task.failed", "task.cancelled"];

/** A call that is made again has a new id, so it is known by its tool and arguments. */
function callOf({ data: { topic, tool, text } }: Event<"person.asked">): string {
  const rows = splitArguments(text).find((piece) => piece.rows)?.rows;
  return JSON.stringify([topic, tool, rows?.toSorted(([a], [b]) => a.localeCompare(b)) ?? text.split("\n\n")[0]]);
}

/** What has become of a question that is not open. Null while its call may yet come back. */
export async function closingIn(
  events: AsyncIterable<Event>,
  question: string,
  hasEnded: boolean,
): Promise<Closing | null> {
  let asked: Event<"person.asked"> | undefined;
  let hasMovedOn = false;
  for await (const event of events) {
    if (event.type === "person.replied" && event.data.question === question) return { replied: event };
    if (asked && event.task === asked.task) {
      if (event.type === "person.asked" && callOf(event) === callOf(asked)) return { askedAgainAs: event.data.id };
      hasMovedOn ||= MOVED_ON.includes(event.type);
    }
    if (event.type === "person.asked" && event.data.id === question && event.data.topic === "call") asked = event;
  }
  return asked && !hasMovedOn && !hasEnded ? null : {};
}
