import type { ReactNode } from "react";
import { amendmentsOf } from "../../../packages/core/state/words.ts";
import { formatClock } from "../format.ts";
import type { RunView } from "../model/run-feed.ts";
import { Verbatim } from "../ui/text.tsx";

/** Those up to the slider, word for word. Nothing while there are none. */
export function Amendments({ view, isLabel }: { readonly view: RunView; readonly isLabel?: boolean }): ReactNode {
  const amendments = amendmentsOf(view.state);
  if (amendments.length === 0) return null;
  return (
    <section className="stack tight">
      <h2 className={isLabel ? "label" : undefined}>Amendments</h2>
      {amendments.length > 1 && <p className="muted small">Where they disagree, the later one wins.</p>}
      <ol className="card flush list" aria-label="Amendments">
        {amendments.map(({ seq, text }) => {
          const at = view.history.events[seq - 1]?.at;
          return (
            <li key={seq}>
              <div className="fill">
                <Verbatim text={text} isCode={false} />
              </div>
              <time className="muted small figures" dateTime={at}>
                {at && formatClock(at)}
              </time>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
