import type { RunFeed, RunView } from "../model/run-feed.ts";

export interface ViewProps {
  readonly feed: RunFeed;
  readonly view: RunView;
  /** The id of the task whose panel is open. */
  readonly selected: string | undefined;
}
