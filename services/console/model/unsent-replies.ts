import type { Reply } from "../../../schemas/types.ts";
import { Drafts } from "../drafts.ts";
import { Store } from "../store.ts";

export interface Address {
  readonly run: string;
  readonly question: string;
}

export interface Failure {
  readonly reply: Reply;
  readonly why: string;
  /** The request was not refused, so the reply may have been recorded. */
  readonly isUnsure: boolean;
}

/** What a person has written for a question, and their last try to send it. */
export interface UnsentReply extends Address {
  readonly typed: string;
  readonly failure?: Failure | undefined;
}

export const unsentReplies = new Drafts<UnsentReply>("replies");

/** The places of the cards that are on the page. */
export const cardsInView = new Store<readonly string[]>([]);

export const placeOf = ({ run, question }: Address): string => `${run} ${question}`;

export function amendUnsent(address: Address, change: Partial<Pick<UnsentReply, "typed" | "failure">>): void {
  const place = placeOf(address);
  const unsent = { ...address, typed: "", ...unsentReplies.get(place), ...change };
  if (unsent.typed === "" && !unsent.failure) unsentReplies.delete(place);
  else unsentReplies.set(place, unsent);
}

/** Hands a draft on to the question that has taken its question's place. */
export function carryOver(from: Address, question: string): void {
  const unsent = unsentReplies.get(placeOf(from));
  if (!unsent) return;
  const to = { run: from.run, question };
  const typed = [unsent.typed, unsentReplies.get(placeOf(to))?.typed].filter(Boolean).join("\n");
  const why = "The request was withdrawn and then made again, so it needs a new reply.";
  unsentReplies.delete(placeOf(from));
  amendUnsent(to, { typed, ...(unsent.failure && { failure: { ...unsent.failure, why, isUnsure: false } }) });
}

/** Returns the function for when the card goes. */
export function noteCard(place: string): () => void {
  cardsInView.set([...cardsInView.get(), place]);
  return () => cardsInView.set(cardsInView.get().filter((each) => each !== place));
}
