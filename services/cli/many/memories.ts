import type { KnowledgeService } from "../../../packages/sdk/knowledge.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { own } from "../../../schemas/json.ts";
import type { RunFilter, Scope } from "../../../schemas/types.ts";
import { allMemories } from "../commands/knowledge/files.ts";

const unlessGone = (error: unknown): unknown => hasCode(error, "not_found") || Promise.reject(error);

/**
 * Gives a function for each memory and script that goes with these runs, which erases it. A filter that picks only some
 * of a context's runs, such as the old ones, takes only what those saved.
 */
export async function erasersFor(
  knowledge: KnowledgeService,
  { context = {}, team, ...others }: RunFilter,
  runs: readonly string[],
): Promise<(() => Promise<unknown>)[]> {
  const erased = new Set(runs);
  const picksSome = Object.values(others).some(Boolean);
  const fits = ({ scope, run }: { scope: Scope | null; run: string | null }): boolean =>
    scope !== null &&
    Object.entries(context).every(([key, value]) => own(scope.context, key) === value) &&
    // What a child team saved is under that team's name.
    (erased.has(run ?? "") || (!picksSome && (team ?? scope.team) === scope.team));
  const memories = (await allMemories(knowledge, {})).filter(fits);
  const scripts = (await knowledge.listScripts()).filter(fits);
  return [
    ...memories.map(
      ({ id }) =>
        () =>
          knowledge.removeMemory(id).catch(unlessGone),
    ),
    ...scripts.map(
      ({ team, role, name, run }) =>
        () =>
          knowledge.removeScript(team, role, name, run).catch(unlessGone),
    ),
  ];
}
