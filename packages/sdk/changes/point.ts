import type { Event } from "../../../schemas/types.ts";
import { originOf, RunState } from "../../core/index.ts";
import { isInherited } from "../../workspaces/changes/history.ts";
import type { Point, Step } from "../../workspaces/changes/index.ts";

/** The steps that had ended by event `at`. */
export function stepsBy(events: readonly Event[], at: number, steps: readonly Step[]): Step[] {
  if (at === 0) return [];
  const origin = originOf(RunState.from(events.slice(0, at)));
  return steps.filter((step) => isInherited(origin, step));
}

/**
 * A run takes one snapshot, of the files as it found them. Stored runs may have one for each task and no record of
 * changes, so the last one before any recorded change serves.
 */
function snapshotAt(events: readonly Event[], at: number, steps: readonly Step[]): string | undefined {
  const marks = events.flatMap((event) =>
    event.type === "workspace.acquired" ||
    event.type === "workspace.captured" ||
    event.type === "task.completed" ||
    (event.type === "run.forked" && event.data.snapshot)
      ? event
      : [],
  );
  const recordedFrom = steps.find(({ seq }) => seq > 0)?.seq ?? at;
  const latest = marks.findLast(({ seq, data }) => data.snapshot && seq <= Math.min(at, recordedFrom));
  const first = marks.find(({ type, data }) => type !== "task.completed" && !("snapshotFollows" in data));
  return (latest ?? first)?.data.snapshot;
}

/** What the log and the run's steps say of the files at event `at`. Event 0 is before the run. */
export const pointAt = (events: readonly Event[], at: number, steps: readonly Step[]): Point => ({
  snapshot: snapshotAt(events, at, steps),
  steps: stepsBy(events, at, steps),
  formerFolders: events.flatMap(({ type, data }) =>
    type === "run.started" || type === "run.forked" ? data.workspace : [],
  ),
});
