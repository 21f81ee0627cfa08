import { RunState, stepOfChildRun, summarize } from "../../packages/core/index.ts";
import { choices, quote } from "../../packages/core/text.ts";
import { ownEvents } from "../../packages/hosting/child-events.ts";
import type { BackendRuns } from "../../packages/sdk/backends/backend.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { EVENT_DATA, type Event } from "../../schemas/events.ts";
import type { Summary } from "../../schemas/types.ts";
import { stream, toJson } from "./output.ts";

export interface LogFilter {
  readonly task?: readonly string[];
  readonly type?: readonly string[];
  readonly after?: number;
  readonly follow?: boolean;
}

const WRITE_CHARS = 64 * 1024;

/** `model` stands for every type of that family. */
function typesNamed(name: string): string[] {
  const all = Object.keys(EVENT_DATA);
  const types = all.filter((type) => type === name || type.startsWith(`${name}.`));
  if (types.length > 0) return types;
  throw new ArtelError("invalid_request", `No event has the type ${quote(name)}.`, choices(name, all));
}

const tasksNamedIn = (event: Event): string[] =>
  event.type === "plan.started" || event.type === "plan.revised" ? event.data.steps.map(({ taskId }) => taskId) : [];

export async function printLog(runs: BackendRuns, run: string, filter: LogFilter): Promise<void> {
  const { after = 0, follow, task: tasks, type: typeNames } = filter;
  const types = typeNames && new Set(typeNames.flatMap(typesNamed));
  const known = new Set<string>();
  let pending = "";
  try {
    // A mistyped task shows only against the whole log.
    for await (const event of ownEvents(runs, run, { after: tasks ? 0 : after, follow })) {
      if (tasks)
        for (const task of event.task === undefined ? tasksNamedIn(event) : [event.task, ...tasksNamedIn(event)])
          known.add(task);
      if (event.seq <= after || (types && !types.has(event.type)) || (tasks && !tasks.includes(event.task ?? "")))
        continue;
      pending += `${toJson(event)}\n`;
      if (!follow && pending.length < WRITE_CHARS) continue;
      const ready = pending;
      pending = "";
      await stream(ready);
    }
  } finally {
    // The events before a damaged one are still worth having.
    if (pending) await stream(pending);
  }
  const unknown = tasks?.find((task) => !known.has(task));
  if (unknown !== undefined) {
    throw new ArtelError("not_found", `Run ${run} has no task ${quote(unknown)}.`, choices(unknown, [...known]));
  }
}

export async function replayRun(runs: BackendRuns, run: string, until: number | undefined): Promise<Summary> {
  let state: RunState | undefined;
  for await (const event of runs.events(run)) {
    if (state) state.apply(event);
    else state = new RunState(event);
    if (state.seq === until) break;
  }
  // A run that no worker has taken up yet has no events.
  if (!state) return runs.summary(run);
  const within = stepOfChildRun(state, run);
  if (within || state.id === run) return summarize(state, within);
  throw new ArtelError("invalid_request", `Run ${run} had not begun by event ${until}.`, "Name a later event.");
}
