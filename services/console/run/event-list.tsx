import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Event } from "../../../schemas/types.ts";
import { formatClock, plural } from "../format.ts";
import { eventLine } from "../model/event-line.ts";
import { withoutBytes } from "../model/media.ts";
import { isWithin } from "../model/scope.ts";
import { Fold } from "../ui/fold.tsx";
import { Empty } from "../ui/states.tsx";
import { Verbatim } from "../ui/text.tsx";
import { useQueryText } from "../ui/use-query-text.ts";
import type { ViewProps } from "./view-props.ts";

const EVENTS_PER_PAGE = 100;

function EventLine({ event }: { readonly event: Event }): ReactNode {
  return (
    <>
      <span className="seq figures muted">{event.seq}</span>
      <span className="figures muted wide-only">{formatClock(event.at)}</span>
      <code className="event-type">{event.type}</code>
      {event.task !== undefined && <strong>{event.task}</strong>}
      <span className="clipped muted">{eventLine(event)}</span>
    </>
  );
}

/** The log up to the slider, newest first. */
export function EventList({ feed, view: { history, state, within } }: ViewProps): ReactNode {
  const [sought, setSought] = useQueryText("events");
  const [shown, setShown] = useState(EVENTS_PER_PAGE);
  const words = sought.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ type, task = "" }: Event): boolean =>
    words.every((word) => type.includes(word) || task.toLowerCase().includes(word));
  const isHere = ({ task = "" }: Event): boolean => task === within || isWithin(within, state.tasks.get(task));
  const events = history.events.slice(0, state.seq).filter(isHere).filter(matches);
  return (
    <div className="sheet wide">
      <div className="row spread">
        <p className="muted">{plural(events.length, "event")}, newest first</p>
        <input
          type="search"
          aria-label="Filter events"
          placeholder="Filter by type or task"
          value={sought}
          onChange={(change) => setSought(change.target.value)}
        />
      </div>
      {events.length === 0 ? (
        <Empty icon={Search} title="No event matches" />
      ) : (
        <ol className="card flush events" aria-label="Events">
          {events
            .slice(-shown)
            .reverse()
            .map((event) => (
              <li key={event.seq}>
                <Fold summary={<EventLine event={event} />}>
                  {() => (
                    <>
                      <Verbatim text={JSON.stringify(withoutBytes(event), null, 2)} />
                      <button type="button" className="button small" onClick={() => feed.seek(event.seq)}>
                        Replay to here
                      </button>
                    </>
                  )}
                </Fold>
              </li>
            ))}
        </ol>
      )}
      {events.length > shown && (
        <button type="button" className="button centred" onClick={() => setShown(shown * 4)}>
          Show earlier events
        </button>
      )}
    </div>
  );
}
