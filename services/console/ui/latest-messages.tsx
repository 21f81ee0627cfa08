import type { ReactNode } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import { plural } from "../format.ts";
import { type Message, notQuotedIn, SPEAKERS } from "../model/latest-messages.ts";
import { Fold } from "./fold.tsx";
import { Verbatim } from "./text.tsx";

const UNFOLDED = 6;

const listed = (messages: readonly Message[]): ReactNode =>
  [...messages.entries()].map(([place, { from, text }]) => (
    <div key={place} className="card note" data-tone="plain">
      <p className="muted small">{SPEAKERS[from]}</p>
      <Verbatim text={undisguised(text)} isCode={false} />
    </div>
  ));

interface Props {
  readonly question: string;
  readonly messages: readonly Message[];
}

/** A message may have changed or called off what an agent still asks for, so the approver has to see it. */
export function LatestMessages({ question, messages }: Props): ReactNode {
  const shown = notQuotedIn(question, messages);
  if (shown.length === 0) return null;
  const earlier = shown.slice(0, -UNFOLDED);
  const title = shown.length < messages.length ? "Other messages" : "Latest messages";
  return (
    <section className="stack tight" aria-label={title}>
      <p className="label">{title}</p>
      {earlier.length > 0 && <Fold summary={plural(earlier.length, "earlier message")}>{() => listed(earlier)}</Fold>}
      {listed(shown.slice(-UNFOLDED))}
    </section>
  );
}
