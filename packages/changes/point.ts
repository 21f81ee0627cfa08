import type { Event } from "../../schemas/types.ts";
import { originOf, RunState } from "../core/index.ts";
import type { Point } from "../workspaces/changes/index.ts";

/** What the log says of the files at event `at`. */
export function pointAt(events: readonly Event[], at: number): Point {
  const marks = events.flatMap(({ seq, type, data }) =>
    (type === "workspace.acquired" || type === "task.completed") && data.snapshot ? { tree: data.snapshot, seq } : [],
  );
  const first = events.find(({ type }) => type === "workspace.acquired");
  // Only the run's very first snapshot also stands for the time before it.
  const snapshot = marks.findLast(({ seq }) => seq <= at) ?? marks.find(({ seq }) => seq === first?.seq);
  return { origin: originOf(RunState.from(events.slice(0, at))), snapshot };
}
