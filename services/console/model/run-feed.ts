import type { EventReader } from "../../../packages/client/index.ts";
import { RunState } from "../../../packages/core/index.ts";
import { stepOfChildRun } from "../../../packages/core/projections/child-runs.ts";
import { messageOf } from "../../../schemas/errors.ts";
import { EVENT_DATA, FORMAT_VERSION } from "../../../schemas/events.ts";
import type { Event, Signal } from "../../../schemas/types.ts";
import { gateway } from "../api/gateway.ts";
import { Store } from "../store.ts";
import { History } from "./history.ts";

const REDRAW_MS = 50;
/** The first drawing waits for a pause in the stream, so that a long log is laid out once. */
const MAX_FIRST_DRAW_MS = 3000;
const MAX_DRAFT_CHARS = 200_000;

/** A run as the page shows it. Its parts are mutable, so a new view is what says that they have changed. */
export interface RunView {
  readonly history: History;
  /** At the event that the slider is on. */
  readonly state: RunState;
  readonly isReplay: boolean;
  /** On the page of a child run, the id of its step. The history and the state are then its holder's. */
  readonly within: string | undefined;
}

/** Keeps one run's events, and replays them to wherever the slider is. */
export class RunFeed {
  readonly view: Store<RunView | undefined> = new Store<RunView | undefined>(undefined);
  /** The seq that the slider is on. Undefined follows the run. */
  readonly cursor: Store<number | undefined> = new Store<number | undefined>(undefined);
  /** The text so far of the model calls in flight, by the seq of their `model.requested`. */
  readonly drafts: Store<ReadonlyMap<number, string>> = new Store<ReadonlyMap<number, string>>(new Map());
  readonly isConnected: Store<boolean> = new Store(true);
  readonly failure: Store<string | undefined> = new Store<string | undefined>(undefined);

  readonly #run: string;
  readonly #events: EventReader;
  readonly #closing: AbortController = new AbortController();
  readonly #openedAtMs: number = performance.now();
  readonly #texts: Map<number, string> = new Map();
  #arrived: Event[] = [];
  #history: History | undefined;
  #replayed: RunState | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #hasMoved = false;
  #isDamaged = false;

  constructor(run: string) {
    this.#run = run;
    this.#events = gateway().events(run, {
      follow: true,
      isEndless: true,
      signal: this.#closing.signal,
      readEvent: asKnownEvent,
      onSignal: (signal) => this.#hear(signal),
      onConnection: (isUp) => {
        this.isConnected.set(isUp);
        // Signals are not sent again, and text with a hole in it would mislead.
        if (!isUp) for (const request of this.#texts.keys()) this.#texts.set(request, "…");
      },
    });
    this.#read().catch((error: unknown) => this.failure.set(messageOf(error)));
  }

  seek(seq: number | undefined): void {
    this.cursor.set(seq);
    this.#hasMoved = true;
    this.#drawSoon();
  }

  /** After a command: shows what comes of it, without waiting for the next poll. */
  catchUp(): void {
    this.seek(undefined);
    this.#events.wake();
  }

  close(): void {
    this.#closing.abort();
    clearTimeout(this.#timer);
  }

  async #read(): Promise<void> {
    for await (const event of this.#events) {
      this.#arrived.push(event);
      // While nothing is on the page, nothing can be seen half changed, and replay can keep pace with the download.
      if (!this.view.get()) this.#takeIn();
      this.#drawSoon();
    }
  }

  #hear(signal: Signal): void {
    if (signal.type !== "text") return;
    this.#texts.set(signal.request, ((this.#texts.get(signal.request) ?? "") + signal.text).slice(-MAX_DRAFT_CHARS));
    this.#drawSoon();
  }

  #drawSoon(): void {
    const seq = this.#history?.state.seq;
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      const isFilling = !this.view.get() && this.#history?.state.seq !== seq;
      if (isFilling && performance.now() - this.#openedAtMs < MAX_FIRST_DRAW_MS) this.#drawSoon();
      else this.#draw();
    }, REDRAW_MS);
  }

  #draw(): void {
    const hasChanged = this.#arrived.length > 0 || this.#hasMoved || !this.view.get();
    this.#hasMoved = false;
    this.#takeIn();
    const history = this.#history;
    if (!history) return;
    const within = stepOfChildRun(history.state, this.#run)?.id;
    // The child run begins further on in the log.
    if (within === undefined && history.state.id !== this.#run) return;
    for (const request of this.#texts.keys()) if (isOver(history, request)) this.#texts.delete(request);
    this.drafts.set(new Map(this.#texts));
    if (!hasChanged) return;
    const seq = this.cursor.get();
    const isReplay = seq !== undefined && seq < history.state.seq;
    this.view.set({ history, state: isReplay ? this.#replay(history, seq) : history.state, isReplay, within });
  }

  #takeIn(): void {
    const events = this.#arrived;
    this.#arrived = [];
    if (this.#isDamaged) return;
    try {
      for (const event of events) {
        if (this.#history) this.#history.add(event);
        else this.#history = new History(event);
      }
    } catch (error) {
      // What came before the damage stays on the page.
      this.#isDamaged = true;
      this.#closing.abort();
      this.failure.set(messageOf(error));
    }
  }

  /** The core's state only goes forward, so going back means starting over. */
  #replay({ events }: History, seq: number): RunState {
    if (!this.#replayed || this.#replayed.seq > seq) this.#replayed = RunState.from(events.slice(0, 1));
    for (const event of events.slice(this.#replayed.seq, seq)) this.#replayed.apply(event);
    return this.#replayed;
  }
}

/** The gateway has checked it against its schema, which may be newer than this page's. */
function asKnownEvent(value: unknown): Event {
  const event = value as Event;
  if (event.v === FORMAT_VERSION && Object.hasOwn(EVENT_DATA, event.type)) return event;
  throw new Error("The gateway runs a newer release of Artel than this page. Reload the page.");
}

/** A signal can overtake the event that it belongs to, so a call that is not known yet is not over. */
function isOver({ events, state }: History, request: number): boolean {
  const requested = events[request - 1];
  const task = state.tasks.get(requested?.task ?? "");
  return requested !== undefined && (!task?.is("thinking") || task.context.enteredSeq !== request);
}
