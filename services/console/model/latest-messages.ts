import type { Summary } from "../../../schemas/types.ts";

export type Message = NonNullable<Summary["messages"]>[number];

export const SPEAKERS = { person: "The user", agent: "The agent" } as const;

/** A quote stands for one message, the latest with its words. One that was cut short stands for none. */
export function notQuotedIn(question: string, messages: readonly Message[]): Message[] {
  const lines = question.split("\n");
  const others: Message[] = [];
  for (const message of messages.toReversed()) {
    const place = lines.indexOf(`- ${SPEAKERS[message.from]}: ${JSON.stringify(message.text)}`);
    if (place < 0) others.push(message);
    else lines.splice(place, 1);
  }
  return others.reverse();
}
