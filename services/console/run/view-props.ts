import type { RunFeed, RunView } from "../model/run-feed.ts";

export interface ViewProps {
  readonly feed: RunFeed;
  readonly view: RunView;
  /** The run has work left, and no process to do it. That is of its end, wherever the slider is. */
  readonly isStopped: boolean;
  /** The id of the task whose panel is open. */
  readonly selected: string | undefined;
}
