import type { Event, Reply } from "../../schemas/types.ts";
import { undisguised } from "./disguises.ts";

/** People may choose their own names, so the id stays beside the name. */
export const authorText = (by: string, name: string | undefined): string =>
  undisguised(name === undefined || name === by ? by : `${name} (${by})`);

export const replierOf = ({ by, data }: Event<"person.replied">): string =>
  by === undefined ? "a person" : authorText(by, data.byName);

export function verdictOf(reply: Reply): "answered" | "approved" | "denied" {
  if ("text" in reply) return "answered";
  return reply.approve ? "approved" : "denied";
}

/** What became of a question, which is the subject. */
export const fateOf = (replied: Event<"person.replied">): string =>
  replied.data.expired
    ? "expired before anybody replied, which counts as a denial"
    : `was already ${verdictOf(replied.data.reply)} by ${replierOf(replied)}`;
