import { CircleAlert } from "lucide-react";
import { type ReactNode, useCallback, useEffect, useRef } from "react";
import { fateOf, verdictOf } from "../../../packages/core/replies.ts";
import { wordsOf } from "../../../packages/core/task/people.ts";
import { useCaller } from "../api/caller.ts";
import { loadClosing } from "../api/questions.ts";
import { useResource } from "../api/use-resource.ts";
import type { Closing } from "../model/closing.ts";
import {
  amendUnsent,
  cardsInView,
  carryOver,
  placeOf,
  type UnsentReply,
  unsentReplies,
} from "../model/unsent-replies.ts";
import { href } from "../route.ts";
import { useStore } from "../store.ts";

const REFRESH_MS = 4000;
const NOUNS = { answered: "answer", approved: "approval", denied: "denial" } as const;

/** Whether the reply that closed the question is this very one, whose receipt was lost or is yet to come. */
function wentThrough({ typed, failure }: UnsentReply, { replied }: Closing, sub: string | undefined): boolean {
  if (!replied || replied.data.expired || replied.by !== sub) return false;
  const { reply } = replied.data;
  if (failure && !(failure.isUnsure && verdictOf(failure.reply) === verdictOf(reply))) return false;
  return (wordsOf(reply) ?? "").trim() === typed.trim();
}

function newsOf({ run, failure }: UnsentReply, closing: Closing | undefined): string | undefined {
  const fate = closing?.replied ? fateOf(closing.replied) : "is no longer open";
  if (!failure) return closing && `What you wrote for run ${run} was not sent. The request ${fate}.`;
  const yours = `Your ${NOUNS[verdictOf(failure.reply)]} for run ${run}`;
  if (closing?.replied) return `${yours} was not recorded. The request ${fate}.`;
  return `${yours} ${failure.isUnsure ? "may not have been recorded, and is safe to send again" : "was not recorded"}. ${failure.why}`;
}

/** A question whose card is on the page is open. Any other is watched until it has closed. */
function useClosing({ run, question }: UnsentReply, cards: readonly string[]): Closing | undefined {
  const hasCard = cards.includes(placeOf({ run, question }));
  // A new card of its run may be the same request again, so it is worth a look at once.
  const ofRun = cards.filter((place) => place.startsWith(placeOf({ run, question: "" }))).join();
  const known = useRef<Closing | null>(null);
  const load = useCallback(
    async (signal: AbortSignal) => {
      known.current = hasCard ? null : (known.current ?? (await loadClosing(run, question, signal)));
      return known.current;
    },
    [run, question, hasCard, ofRun],
  );
  return useResource(load, REFRESH_MS).value ?? undefined;
}

function Banner({ unsent, cards }: { readonly unsent: UnsentReply; readonly cards: readonly string[] }): ReactNode {
  const { run, question, typed } = unsent;
  const { sub } = useCaller();
  const closing = useClosing(unsent, cards);
  const isDone = closing !== undefined && wentThrough(unsent, closing, sub);
  const place = placeOf(unsent);
  useEffect(() => {
    if (isDone) unsentReplies.delete(place);
  }, [isDone, place]);
  const again = closing?.askedAgainAs;
  useEffect(() => {
    if (again) carryOver({ run, question }, again);
  }, [again, run, question]);
  const news = newsOf(unsent, closing);
  if (isDone || again || news === undefined) return null;
  // Words for a question that is still open go back into its card.
  const dismiss = (): void => amendUnsent(unsent, { failure: undefined, ...(closing && { typed: "" }) });
  return (
    <div className="problem banner" data-tone={unsent.failure ? "bad" : "warn"} role="alert">
      <CircleAlert />
      <div className="stack tight fill">
        <p className="plain-text">
          {news} <a href={href(["runs", run], { question })}>Show it</a>
        </p>
        {closing && typed.trim() !== "" && <blockquote className="plain-text">{typed}</blockquote>}
      </div>
      <button type="button" className="button small" onClick={dismiss}>
        Dismiss
      </button>
    </div>
  );
}

/** The replies that were refused, and the words that somebody else's reply has overtaken. Their cards are mostly gone. */
export function FailedReplies(): ReactNode {
  const cards = useStore(cardsInView);
  return (
    <div className="banners">
      {[...useStore(unsentReplies.all)].map(([place, unsent]) => (
        <Banner key={place} unsent={unsent} cards={cards} />
      ))}
    </div>
  );
}
