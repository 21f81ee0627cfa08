import type { Event } from "../../../schemas/types.ts";
import type { RunView } from "./run-feed.ts";

export type Setback = Event<"task.sent_back" | "task.invalidated">;

export const isSetback = (event: Event): event is Setback =>
  event.type === "task.sent_back" || event.type === "task.invalidated";

/** A task's events up to the slider. */
export const eventsOf = ({ history, state }: RunView, task: string): Event[] =>
  history.of(task).events.filter(({ seq }) => seq <= state.seq);

/** Each time that a task's work was sent back or invalidated, up to the slider. */
export const setbacksOf = (view: RunView, task: string): Setback[] => eventsOf(view, task).filter(isSetback);
