import type { Event } from "../../../schemas/types.ts";

export interface SnapshotMark {
  readonly snapshot: string;
  readonly event: Event;
}

/**
 * The files as they were when the last task that works on them had finished, up to `at`. Before any has, they are as
 * the run's first such task found them. Undefined if no snapshot was taken then: an earlier one would be wrong.
 */
export function snapshotAt(events: readonly Event[], at: number): SnapshotMark | undefined {
  const landing = new Set<string | undefined>();
  let event = events.find(({ type }) => type === "workspace.acquired");
  for (const each of events.slice(0, at)) {
    if (each.type === "task.landing") landing.add(each.task);
    if (each.type === "task.completed" && landing.delete(each.task)) event = each;
  }
  const snapshot = event && "snapshot" in event.data ? event.data.snapshot : undefined;
  return event && snapshot ? { snapshot, event } : undefined;
}
