import { type ReactNode, useEffect, useState } from "react";
import { type Explanation, explain } from "../../../packages/core/debugging/why.ts";
import { plural } from "../format.ts";
import type { ViewProps } from "./view-props.ts";

/** An explanation replays the whole log, so it waits for the run, or the slider, to stand still for a moment. */
const SETTLE_MS = 250;
const MAX_LINKS_SHOWN = 200;

/** What `artel why` prints: the chain of events that made a task wait, fail or run again. */
export function Why({ feed, view: { history, state }, task }: ViewProps & { readonly task: string }): ReactNode {
  const { seq } = state;
  const explainNow = (): Explanation => explain(history.events.slice(0, seq), task);
  const [explained, setExplained] = useState(() => ({ seq, ...explainNow() }));
  useEffect(() => {
    const timer =
      explained.seq === seq ? undefined : setTimeout(() => setExplained({ seq, ...explainNow() }), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [seq]);
  const { verdict, chain } = explained;
  return (
    <div className="side-body stack">
      <p className="plain-text assignment">{verdict}</p>
      {explained.seq !== seq && <p className="muted small">As of event {explained.seq}.</p>}
      {chain.length > MAX_LINKS_SHOWN && (
        <p className="muted small">It goes back {plural(chain.length - MAX_LINKS_SHOWN, "event")} further.</p>
      )}
      <ol className="chain" aria-label="Causes">
        {chain.slice(-MAX_LINKS_SHOWN).map((link) => (
          <li key={link.seq}>
            <button
              type="button"
              className="badge figures"
              data-tone="busy"
              aria-label={`Replay to event ${link.seq}`}
              onClick={() => feed.seek(link.seq)}
            >
              {link.seq}
            </button>
            <p className="plain-text">{link.text}</p>
          </li>
        ))}
      </ol>
    </div>
  );
}
