import type { PlannedStep, Step, Team } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { excerpt } from "../text.ts";
import { callsGuardedTool } from "./guarded.ts";
import { needsOf } from "./references.ts";

export type RootStep = Step & Pick<PlannedStep, "verifies" | "holdsBack">;

const LINE_CHARS = 200;

export function freeName(wanted: string, isTaken: (name: string) => boolean, firstSuffix: number): string {
  let name = wanted;
  for (let suffix = firstSuffix; isTaken(name); suffix++) name = `${wanted}-${suffix}`;
  return name;
}

/** The id of the step whose output is the run's. */
export const resultStep = ({ lead, plan, result }: Team): string => lead ?? result ?? plan?.at(-1)?.id ?? "";

/** The steps, and all that depend on them. */
function withDependents(steps: readonly Step[], ids: readonly string[]): Set<string> {
  const dependents = new Map<string, string[]>();
  for (const step of steps) {
    for (const need of needsOf(step)) kept(dependents, need, (): string[] => []).push(step.id);
  }
  const found = new Set(ids);
  for (const id of found) for (const dependent of dependents.get(id) ?? []) found.add(dependent);
  return found;
}

export const verifierStep = ({ lead, plan }: Team): string =>
  freeName("verify", (name) => name === lead || !!plan?.some(({ id }) => id === name), 2);

/** The steps that name the verifier among their needs, and all that depend on those. */
export const afterVerifier = (team: Team): Set<string> => withDependents(team.plan ?? [], [verifierStep(team)]);

/** What cannot be taken back is not done with a result that the verifier may yet send back. */
function waitingForVerifier(team: Team, steps: readonly Step[]): Step[] {
  const result = resultStep(team);
  const onResult = withDependents(steps, [result]);
  return steps.map((step) => {
    const waits = step.id !== result && onResult.has(step.id) && callsGuardedTool(team, step);
    return waits ? { ...step, needs: [...(step.needs ?? []), verifierStep(team)] } : step;
  });
}

const inALine = ({ id, role, team, task = "", tool, args = {}, ask, wait }: Step): string =>
  `${id}: ${excerpt(tool ? `run ${tool} ${JSON.stringify(args)}` : (ask ?? (wait ? `wait ${JSON.stringify(wait)}` : `${role ?? team}: ${task}`)), LINE_CHARS)}`;

/** The run's own plan. A lead is a plan of one step, and the verifier is a step that reviews the result. */
export function rootSteps(team: Team): RootStep[] {
  const written = team.plan ?? [{ id: resultStep(team), role: team.lead }];
  if (team.verify === undefined) return written;
  const id = verifierStep(team);
  const steps = waitingForVerifier(team, written);
  const later = withDependents(steps, [id]);
  const needs = steps.flatMap((step) => (later.has(step.id) ? [] : step.id));
  const holdsBack = steps.filter((step) => later.has(step.id)).map(inALine);
  const verifier: RootStep = { id, role: team.verify, needs, reviews: [resultStep(team)], verifies: true };
  return [...steps, { ...verifier, ...(holdsBack.length > 0 && { holdsBack }) }];
}
