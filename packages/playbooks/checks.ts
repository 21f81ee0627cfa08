import type { NewMemory, Playbook } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { choices, quote } from "../core/text.ts";

/** Memories are filed under a step's id, so two steps cannot share one. */
export const repeatedSteps = ({ steps }: Playbook): Problem[] =>
  steps.flatMap(({ id }, index) =>
    steps.findIndex((step) => step.id === id) < index
      ? [{ path: ["steps", index, "id"], message: `Two steps have the id ${quote(id)}. Give each its own.` }]
      : [],
  );

/** What a person files is seen by every run, so a scope would promise what does not hold. */
const scopesWithoutRun = (memories: readonly NewMemory[]): Problem[] =>
  memories.flatMap(({ run, scope }, index) => {
    const message = 'Only a memory with a "run" has a scope. Remove the scope, to show it to every run.';
    return scope && !run ? [{ path: [index, "scope"], message }] : [];
  });

export const memoryProblems = (memories: readonly NewMemory[], playbooks: readonly Playbook[]): Problem[] => [
  ...misfiledMemories(memories, playbooks),
  ...scopesWithoutRun(memories),
];

/**
 * Memories that no agent would be shown, because their playbook has no such step. A playbook that is not stored may
 * be a file beside a team, and an exported memory (it has `at`) may have outlived its step: both pass.
 */
function misfiledMemories(memories: readonly NewMemory[], playbooks: readonly Playbook[]): Problem[] {
  const stepsOf = new Map(playbooks.map(({ name, steps }) => [name, steps.map(({ id }) => id)]));
  return memories.flatMap(({ playbook, step, at }, index) => {
    const steps = stepsOf.get(playbook);
    if (!steps || steps.includes(step) || at !== undefined) return [];
    const message = `The playbook ${quote(playbook)} has no step ${quote(step)}. ${choices(step, steps)}`;
    return [{ path: [index, "step"], message }];
  });
}
