import type { Draft, Event, FilesChanged } from "../../../schemas/types.ts";
import { type Effect, effectId } from "../state/effect.ts";
import { counts } from "../state/judges.ts";
import { placeOf } from "../state/place.ts";
import { event } from "../state/rule.ts";
import type { Comparison, Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { isStale } from "./stale.ts";

/** A run that waits or has stopped is brought back by a command, the end of a wait or a new owner. */
export const endsAbsence = ({ type, data }: Event, task: Task | undefined): boolean =>
  ["person.replied", "run.resumed", "run.recovered"].includes(type) ||
  "command" in data ||
  (type === "task.completed" && !!task?.kind.onlyWaits);

export function comparisonFor(state: Run, seq: number): Comparison | undefined {
  const standing = [...state.files.sights].filter(
    ([check, { snapshot }]) => snapshot && check.result && counts(check) && !isStale(state, check),
  );
  const [latest] = standing.sort(([, a], [, b]) => b.seq - a.seq);
  return latest && { seq, check: latest[0], snapshot: latest[1].snapshot ?? "" };
}

function recordComparison({ files }: Run, check: Task, found: FilesChanged): Draft[] {
  const sinceSeq = check.context.enteredSeq;
  const ours = [...files.byTask.values()].flat().filter(({ seq }) => seq > sinceSeq);
  const known = new Set(ours.flatMap(({ paths }) => paths));
  const paths = found.paths.filter((path) => !known.has(path));
  return [
    event("run.compared", undefined, { ...found, paths, count: found.count - found.paths.length + paths.length }),
  ];
}

export const compare = (state: Run, { seq, check, snapshot }: Comparison): Effect => ({
  ...effectId(check, "compare", seq),
  readsFolder: true,
  work: () => ({ type: "compare", place: placeOf(state, check), snapshot }),
  on: {
    compared: ({ changed }) => recordComparison(state, check, changed),
    broke: ({ message }) => recordComparison(state, check, { paths: [], count: 0, gap: message }),
  },
});
