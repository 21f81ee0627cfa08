import type { Task } from "../../../packages/core/index.ts";
import type { RunView } from "./run-feed.ts";

/** The models that have replied to these tasks, up to the slider. The team may name others by now. */
export function modelsOf({ history, state }: RunView, tasks: readonly Task[]): string {
  const models = new Set<string>();
  for (const { id } of tasks) {
    for (const event of history.of(id).events) {
      if (event.type !== "model.replied" || event.seq > state.seq) continue;
      const request = history.events[event.data.request - 1];
      if (request?.type === "model.requested") models.add(request.data.model);
    }
  }
  return [...models].join(", ");
}
