import { reportsFailure, reportsPass } from "../prompts/failure-lines.ts";
import { counts } from "../state/judges.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf, reviewedTasks, withChildren } from "../state/under-review.ts";
import { outdatedBy } from "./stale.ts";

const NAME = /[\p{L}\p{N}_@.-]+/gu;

const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
/** `cart` for `cart.js`, `cart.test.js` and `test_cart.py`, so that a failing test names the file that it tests. */
const stemOf = (name: string): string => (name.split(".")[0] ?? "").replace(/^test_|_(test|spec)$/g, "");

const namesIn = (lines: readonly string[]): string[] =>
  lines.flatMap((line) => line.match(NAME) ?? []).map((name) => name.replace(/\.+$/, ""));

/** Tells whether a check's output speaks of a file, other than to say that it passed. */
function mentionsIn(output: string): (path: string) => boolean {
  const lines = output.split("\n").filter((line) => !reportsPass(line));
  const names = new Set(namesIn(lines));
  const stems = new Set(namesIn(lines.filter(reportsFailure)).map(stemOf));
  stems.delete("");
  return (path) => names.has(baseName(path)) || stems.has(stemOf(baseName(path)));
}

/** The files that an item has changed, and the one that it stands for. */
function filesOf(state: Run, item: Task): string[] {
  const changes = withChildren(item).flatMap((task) => state.files.byTask.get(task) ?? []);
  const { value } = item.step.item ?? {};
  return [...changes.flatMap(({ paths }) => paths), ...(typeof value === "string" ? [value] : [])];
}

/** The ids of the tasks that a failed check sends back. Of a list, only the items whose files it names, if it names any. */
export function blamedTasks(state: Run, check: Task, output: string): string[] {
  const isMentioned = mentionsIn(output);
  const names = (check.step.reviews ?? []).flatMap((id) => {
    const step = check.home?.taskOf(id);
    const items = step?.parts ?? [];
    const named = items.filter((item) => filesOf(state, item).some(isMentioned));
    return named.length > 0 && named.length < items.length ? named.map((item) => item.step.id) : [id];
  });
  return reviewedTasks(check, names);
}

/** The agents of its plan whose changes made a check run again. If they were not told, they would do the same once more. */
export function laterWriters(state: Run, check: Task): string[] {
  const authors = check.isRepeating
    ? outdatedBy(state, check).flatMap(({ by }) => (typeof by === "string" ? [] : by))
    : [];
  const steps = new Set(authors.flatMap((author) => lineOf(author).find(({ home }) => home === check.home) ?? []));
  return [...steps].filter((task) => task.role !== undefined && counts(task)).map(({ id }) => id);
}
