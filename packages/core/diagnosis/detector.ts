import type { Event, Finding } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
import type { EndedCall } from "./ended-call.ts";

/** Looks for one kind of finding, or a family of them, while a log is replayed. */
export type Detector = (state: RunState) => {
  /** Gets each event of a task before it is applied, and with a `tool.completed` the call that it ends. */
  see?(event: Event, task: Task, call: EndedCall | undefined): void;
  /** Asked once, after the last event. */
  findings(): Finding[];
};
