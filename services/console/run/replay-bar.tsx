import { ChevronLeft, ChevronRight, Pause, Play } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { formatClock, formatCount } from "../format.ts";
import { eventLine } from "../model/event-line.ts";
import { useStore } from "../store.ts";
import type { ViewProps } from "./view-props.ts";

const PLAY_STEP_MS = 160;
/** A long run plays in bigger strides, to end within about a minute. */
const MAX_PLAY_STEPS = 400;
const MAX_MARKS = 200;
const MARK_TONES: Readonly<Record<string, string>> = {
  "task.sent_back": "warn",
  "task.failed": "bad",
  "person.asked": "ask",
};

export function ReplayBar({ feed, view: { history, state } }: ViewProps): ReactNode {
  const [isPlaying, setPlaying] = useState(false);
  const last = history.state.seq;
  const seq = Math.min(useStore(feed.cursor) ?? last, last);
  const event = history.events[state.seq - 1];
  const share = (at: number): string => `${last > 1 ? ((at - 1) / (last - 1)) * 100 : 100}%`;
  const moveTo = (target: number): void => {
    setPlaying(false);
    feed.seek(target >= last ? undefined : Math.max(1, target));
  };

  useEffect(() => {
    if (!isPlaying) return undefined;
    const timer = setInterval(() => {
      const end = history.state.seq;
      const next = (feed.cursor.get() ?? end) + Math.ceil(end / MAX_PLAY_STEPS);
      feed.seek(next < end ? next : undefined);
      setPlaying(next < end);
    }, PLAY_STEP_MS);
    return () => clearInterval(timer);
  }, [isPlaying, feed, history]);

  const togglePlay = (): void => {
    if (!isPlaying && seq === last) feed.seek(1);
    setPlaying(!isPlaying);
  };
  return (
    <footer className="replay-bar">
      <div className="row replay-buttons">
        <button type="button" className="button icon" aria-label="Previous event" onClick={() => moveTo(seq - 1)}>
          <ChevronLeft />
        </button>
        <button type="button" className="button icon" aria-label={isPlaying ? "Pause" : "Play"} onClick={togglePlay}>
          {isPlaying ? <Pause /> : <Play />}
        </button>
        <button type="button" className="button icon" aria-label="Next event" onClick={() => moveTo(seq + 1)}>
          <ChevronRight />
        </button>
      </div>
      <div className="replay-track">
        <div className="slider">
          <div className="slider-rail" aria-hidden>
            <div className="slider-fill" style={{ width: share(seq) }} />
            {history.milestones.slice(-MAX_MARKS).map((mark) => (
              <i key={mark.seq} data-tone={MARK_TONES[mark.type]} style={{ left: share(mark.seq) }} />
            ))}
          </div>
          <input
            type="range"
            min={1}
            max={last}
            value={seq}
            aria-label="Replay"
            aria-valuetext={`Event ${seq} of ${last}: ${history.events[seq - 1]?.type}`}
            onChange={(change) => moveTo(change.target.valueAsNumber)}
          />
        </div>
        {event && (
          <p className="replay-caption">
            <span className="figures">
              Event {formatCount(state.seq)} of {formatCount(last)}
            </span>
            <span className="figures wide-only">{formatClock(event.at)}</span>
            <code className="wide-only">{event.type}</code>
            {event.task !== undefined && <strong className="wide-only">{event.task}</strong>}
            <span className="clipped wide-only">{eventLine(event)}</span>
          </p>
        )}
      </div>
      <button
        type="button"
        className={seq < last ? "button primary latest" : "button latest"}
        onClick={() => moveTo(last)}
      >
        {history.state.hasEnded ? "Latest" : "Live"}
      </button>
    </footer>
  );
}
