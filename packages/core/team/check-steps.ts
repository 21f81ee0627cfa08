import type { Means } from "../../../schemas/means.ts";
import type { Step, Team } from "../../../schemas/types.ts";
import { choices, quote } from "../text.ts";
import { checkPaths } from "./check-paths.ts";
import { whyNotEager } from "./eager.ts";
import { changerOf, itemsUsedBy, namesNoStep, needsOf, REQUEST, referencesOf, sourceOf } from "./references.ts";

/** A mistake in a team or a plan. `path` leads to it, so that a loader can name the line. */
export interface Problem {
  readonly path: readonly (string | number)[];
  readonly message: string;
  readonly means?: Means;
}

/** How a step of one kind is written. */
export interface StepForm {
  /** The key that makes a step one of this kind. */
  readonly key: keyof Step;
  /** The other keys that only such a step may have. */
  readonly ownKeys?: readonly (keyof Step)[];
  readonly givesNoVerdict?: true;
  check?(step: Step, allowed: StepChoices): Problem | undefined;
}

export interface StepChoices {
  readonly kinds: readonly StepForm[];
  readonly roles: readonly string[];
  readonly tools: readonly string[];
  readonly teams: readonly string[];
  readonly allowsTool: (name: string) => boolean;
  /** Its roles say what their results are like. */
  readonly team: Team;
}

/** Finding the nearest name for each of thousands of wrong ones would take long and help nobody. */
const MAX_PROBLEMS = 20;

function* checkKind(step: Step, allowed: StepChoices): Generator<Problem> {
  const [kind, another] = allowed.kinds.filter(({ key }) => step[key] !== undefined);
  if (!kind || another) {
    const keys = allowed.kinds.map(({ key }) => `"${key}"`);
    const message = `Step "${step.id}" needs exactly one of ${keys.slice(0, -1).join(", ")} and ${keys.at(-1)}.`;
    yield { path: [], message };
    return;
  }
  const takes = kind.ownKeys?.map((key) => `"${key}"`).join(" and ");
  for (const key of new Set(allowed.kinds.flatMap(({ ownKeys = [] }) => ownKeys))) {
    if (step[key] === undefined || kind.ownKeys?.includes(key)) continue;
    const others = allowed.kinds.filter(({ ownKeys }) => ownKeys?.includes(key)).map((other) => `a "${other.key}"`);
    yield {
      path: [key],
      message: `"${key}" belongs to a step with ${others.join(" or ")}. Remove it from step "${step.id}"${takes ? `, which takes ${takes}` : ""}.`,
    };
  }
  if (kind.givesNoVerdict && step.reviews?.length)
    yield {
      path: ["reviews"],
      message: `A step with a "${kind.key}" gives no verdict. Use "needs" in step "${step.id}".`,
    };
  const problem = kind.check?.(step, allowed);
  if (problem) yield problem;
}

const isPointer = (path: unknown): path is string => typeof path === "string" && /^(\/|$)/.test(path);

function* checkLinks(step: Step, ids: ReadonlySet<string>): Generator<Problem> {
  const unknown = (id: string): string =>
    `Step "${step.id}" refers to the unknown step ${quote(id)}. ${choices(id, [...ids])}`;
  for (const key of ["needs", "reviews"] as const) {
    for (const [index, id] of (step[key] ?? []).entries())
      if (!ids.has(id)) yield { path: [key, index], message: unknown(id) };
  }
  const changer = changerOf(step);
  if (changer !== undefined && !ids.has(changer)) yield { path: ["when", "$changed"], message: unknown(changer) };
  for (const { from, path, at } of referencesOf(step)) {
    if (typeof from !== "string") yield { path: [...at, "$from"], message: '"$from" takes a step id, or "request".' };
    else if (!namesNoStep(from) && !ids.has(from)) yield { path: [...at, "$from"], message: unknown(from) };
    if (path !== undefined && !isPointer(path)) {
      yield { path: [...at, "path"], message: '"path" takes a JSON Pointer, such as /items/0/name.' };
    }
  }
  for (const { pointer, at } of itemsUsedBy(step)) {
    if (!step.each)
      yield {
        path: [...at, "$item"],
        message: `"$item" stands for an item of "each", and step "${step.id}" has none. Add "each", or use "$from".`,
      };
    else if (!isPointer(pointer))
      yield {
        path: [...at, "$item"],
        message: '"$item" takes a JSON Pointer such as /path, or "" for the whole item.',
      };
  }
}

/** Peels off the steps that can run. Each one that is left needs another that is left, so walking them finds a cycle. */
function findCycle(steps: readonly Step[]): string[] | undefined {
  const blocked = new Map(steps.map((step) => [step.id, new Set(needsOf(step))]));
  const dependents = new Map<string, string[]>(steps.map((step) => [step.id, []]));
  for (const [id, needs] of blocked) for (const need of needs) dependents.get(need)?.push(id);
  const free = [...blocked].filter(([, needs]) => needs.size === 0).map(([id]) => id);
  for (const id of free) {
    blocked.delete(id);
    for (const dependent of dependents.get(id) ?? []) {
      const needs = blocked.get(dependent);
      if (!needs?.has(id)) continue;
      needs.delete(id);
      if (needs.size === 0) free.push(dependent);
    }
  }
  const walked = new Set<string>();
  let [id] = blocked.keys();
  while (id !== undefined && !walked.has(id)) {
    walked.add(id);
    [id] = blocked.get(id) ?? [];
  }
  return id === undefined ? undefined : [...[...walked].slice([...walked].indexOf(id)), id];
}

function* checkEach(steps: readonly Step[], started: readonly Step[], allowed: StepChoices): Generator<Problem> {
  const ids = new Set([...started, ...steps].map((step) => step.id));
  const seen = new Set(started.map((step) => step.id));
  for (const [index, step] of steps.entries()) {
    if (seen.has(step.id)) yield { path: [index, "id"], message: `The step id "${step.id}" is taken. Choose another.` };
    if (step.id === REQUEST)
      yield { path: [index, "id"], message: '"request" is what $from calls the request. Choose another id.' };
    seen.add(step.id);
    const why =
      step.eager &&
      whyNotEager(
        step,
        [...started, ...steps].find(({ id }) => id === sourceOf(step)),
      );
    if (why)
      yield { path: [index, "eager"], message: `Step "${step.id}" cannot be eager, since ${why}. Remove the key.` };
    for (const check of [checkKind(step, allowed), checkLinks(step, ids)]) {
      for (const { path, message } of check) yield { path: [index, ...path], message };
    }
  }
}

/** Checks a plan whole. `started` are the steps that it already has, which the new ones may need. */
export function checkSteps(steps: readonly Step[], allowed: StepChoices, started: readonly Step[] = []): Problem[] {
  const problems: Problem[] = [];
  for (const problem of checkEach(steps, started, allowed)) {
    problems.push(problem);
    if (problems.length === MAX_PROBLEMS) break;
  }
  if (problems.length === 0) problems.push(...checkPaths(steps, started, allowed.team).slice(0, MAX_PROBLEMS));
  const cycle = problems.length === 0 ? findCycle([...started, ...steps]) : undefined;
  if (!cycle) return problems;
  const message = `These steps need one another in a cycle: ${cycle.join(" → ")}. Remove one of the links.`;
  return [{ path: [steps.findIndex((step) => cycle.includes(step.id))], message }];
}
