import { isSameJson, parseJson } from "../../../schemas/json.ts";
import type { Basis, Json } from "../../../schemas/types.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { withChildren } from "../state/under-review.ts";
import { changerOf, resultConditionOf, sourceOf } from "../team/references.ts";
import { excerpt } from "../text.ts";
import { lookUpIn } from "./inputs.ts";

const SHOWN_CHARS = 100;

export const shown = (value: Json): string => excerpt(JSON.stringify(value), SHOWN_CHARS);

export const placeIn = (from: string, path = ""): string => (path ? `${path} of "${from}"` : `the result of "${from}"`);

/** As Python, R, Ruby, PowerShell, psql and people write them. */
const WORDS: ReadonlyMap<string, Json> = new Map([
  ["true", true],
  ["false", false],
  ["yes", true],
  ["no", false],
  ["t", true],
  ["f", false],
  ["undefined", null],
  ["null", null],
  ["none", null],
  ["nil", null],
]);

/** A whole result that is text may be JSON that a command printed, or a word with a line break after it. */
export function readingsOf(value: Json, path = ""): Json[] {
  if (typeof value !== "string") return [value];
  const trimmed = value.trim();
  const word = WORDS.get(trimmed.toLowerCase().replace(/^\[1\] |\.$/g, ""));
  // In data, "none" or "NO" may well be a choice among others.
  if (path !== "") return /^(true|false)$/i.test(trimmed) ? [value, word === true] : [value];
  return [value, trimmed, word, parseJson(trimmed)].filter((reading) => reading !== undefined);
}

const isEmpty = (value: Json): boolean =>
  value === null || value === false || value === "" || (typeof value === "object" && Object.keys(value).length === 0);

/** In any attempt: work that a later one left as it was has still to be judged. */
const hasChangedFiles = (state: Run, task: Task | undefined): boolean =>
  task !== undefined && withChildren(task).some((each) => state.files.byTask.has(each));

/** Why a step whose needs are met is not to run, if it is not. */
export function whyPassedOver(state: Run, task: Task, basis: Basis): string | undefined {
  const { step, plan } = task;
  const source = sourceOf(step);
  if (source !== undefined && plan?.taskOf(source)?.isPassedOver)
    return `its list was to come from "${source}", which was passed over`;
  const changer = changerOf(step);
  if (changer !== undefined && !hasChangedFiles(state, plan?.taskOf(changer))) return `"${changer}" changed no file`;
  const when = resultConditionOf(step);
  if (!when) return undefined;
  const { $from, path = "", equals } = when;
  const tested = plan?.taskOf($from);
  // The null of a wait means that its time ran out.
  if (tested?.kind.onlyWaits && tested.isPassedOver) return `"${$from}" was passed over, and so did not wait`;
  const found = lookUpIn(state, task, basis)($from, path);
  if ("problem" in found) return equals === null ? undefined : found.problem;
  // Data from outside is JSON already, so "none" there is a word.
  const readings = tested?.kind.onlyWaits ? [found.value] : readingsOf(found.value, path);
  const holds = equals === undefined ? !readings.some(isEmpty) : readings.some((each) => isSameJson(each, equals));
  const wanted = equals === undefined ? "" : `, not ${shown(equals)}`;
  return holds ? undefined : `${placeIn($from, path)} is ${shown(found.value)}${wanted}`;
}

/** Prose where data was expected says neither yes nor no. */
export function whyUndecidable(state: Run, task: Task, basis: Basis): string | undefined {
  const when = resultConditionOf(task.step);
  const whole = when?.path ? lookUpIn(state, task, basis)(when.$from, "") : undefined;
  if (!when || !whole || "problem" in whole || typeof whole.value !== "string") return undefined;
  if (parseJson(whole.value) !== undefined || !("problem" in lookUpIn(state, task, basis)(when.$from, when.path ?? "")))
    return undefined;
  return `Its \`when\` reads ${placeIn(when.$from, when.path)}, but that result is not JSON: ${shown(whole.value)}. Give that step's role an \`output\` schema.`;
}
