import { type Json, own } from "../../../schemas/json.ts";
import type { Event } from "../../../schemas/types.ts";
import { idUnder, seenFrom, stepOfChildRun } from "../projections/child-runs.ts";
import { isTakenBack, taskStatus } from "../projections/status.ts";
import { summarize } from "../projections/summary.ts";
import { RunState } from "../run/run-state.ts";

/** A side is left out where that run has no such value. */
export interface Difference {
  readonly path: readonly string[];
  readonly first?: Json;
  readonly second?: Json;
}

export interface RunDiff {
  readonly first: string;
  readonly second: string;
  /** How many events the logs have in common from their start, as a fork has with its parent. */
  readonly sharedEvents: number;
  readonly differences: readonly Difference[];
}

function callsByTask(events: readonly Event[]): Map<string | undefined, string[]> {
  const calls = new Map<string | undefined, string[]>();
  for (const { type, task, data } of events) {
    const made = type === "model.replied" ? data.calls : type === "tool.requested" ? [data.call] : [];
    const list = calls.get(task) ?? [];
    calls.set(task, list);
    for (const call of made) list.push(`${call.name} ${call.arguments}`);
  }
  return calls;
}

/** What is worth comparing, causes before effects. Ids and times, which always differ, are left out. */
function outline(events: readonly Event[], run: string): Json {
  const state = RunState.from(events);
  const within = stepOfChildRun(state, run);
  const { request, constraints, amendments, status, error, output, assumptions, usage } = summarize(state, within);
  const calls = callsByTask(events);
  const taskOutlines = state.steps
    .filter((task) => seenFrom(within, task))
    .map((task) => {
      const {
        id,
        role,
        tool,
        step,
        lastResult,
        context: { attempts, error },
      } = task;
      const standing = { status: taskStatus(state, task), compensated: isTakenBack(state, task) || undefined };
      const work = { calls: calls.get(id) ?? [], output: lastResult?.output };
      return [idUnder(within, id), { role, tool, task: step.task, ...standing, attempts, error, ...work }];
    });
  const { workspace } = state.context;
  const team = within ? { ...state.teamUnder(within), teams: undefined, parent: undefined } : state.team;
  const sent = Object.fromEntries([...state.sent].map(([name, { data }]) => [name, data]));
  const outcome = {
    status,
    error,
    output,
    assumptions: assumptions.map(({ task, text }) => `${task}: ${text}`),
    usage,
  };
  return JSON.parse(
    JSON.stringify({
      request,
      constraints,
      amendments,
      workspace,
      team,
      sent,
      tasks: Object.fromEntries(taskOutlines),
      ...outcome,
    }),
  );
}

const isRecord = (value: Json | undefined): value is Record<string, Json> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function compare(path: readonly string[], first: Json | undefined, second: Json | undefined): Difference[] {
  if (isRecord(first) && isRecord(second)) {
    const keys = [...new Set([...Object.keys(first), ...Object.keys(second)])];
    return keys.flatMap((key) => compare([...path, key], own(first, key), own(second, key)));
  }
  if (JSON.stringify(first) === JSON.stringify(second)) return [];
  return [{ path, ...(first !== undefined && { first }), ...(second !== undefined && { second }) }];
}

const isSame = (one: Event, other: Event | undefined): boolean =>
  one.at === other?.at && one.type === other.type && compare([], one.data as Json, other.data as Json).length === 0;

/** How two runs differ in what they were given, what each task did, and how they ended. `ids` may be child runs'. */
export function diffRuns(
  first: readonly Event[],
  second: readonly Event[],
  ids: readonly [string, string] = [first[0]?.run ?? "", second[0]?.run ?? ""],
): RunDiff {
  const parting = first.findIndex((event, index) => !isSame(event, second[index]));
  return {
    first: ids[0],
    second: ids[1],
    sharedEvents: parting === -1 ? first.length : parting,
    differences: compare([], outline(first, ids[0]), outline(second, ids[1])),
  };
}
