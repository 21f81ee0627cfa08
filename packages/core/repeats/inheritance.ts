import type { EventData } from "../../../schemas/types.ts";
import { type Entry, toolAndKey } from "../state/ledger/entry.ts";
import type { Run } from "../state/run.ts";
import { withItsTeams } from "../team/child-teams.ts";
import { fillKey, isOfContext, partsOfKey } from "../toolset/key-template.ts";

export type Inheritance = Required<Pick<EventData<"run.forked">, "parentCalls" | "sharedKeys" | "deadKeys">>;

/** No model can reword such a key, so the parent has no other, unless it has used one under an earlier template. */
function keysOfContext({ team, context }: Run, acted: readonly Entry[]): string[] {
  return withItsTeams(team)
    .flatMap(({ tools }) => Object.values(tools))
    .flatMap(({ name, key: template }) => {
      if (template === undefined || !partsOfKey(template).every(isOfContext)) return [];
      const filled = fillKey(template, {}, context.labels);
      if ("problem" in filled) return [];
      return acted.every(({ tool, key }) => tool.name !== name || key === filled.key)
        ? toolAndKey(name, filled.key)
        : [];
    });
}

/** What a fork that is cut after the event `at` must know of its parent's calls. */
export function inheritanceOf(parent: Run, at: number): Inheritance {
  const entries = [...parent.ledger.entries.values()];
  const acted = entries.filter(({ outcome, isUnderWay }) => isUnderWay || outcome !== "not_done");
  const later = acted.filter(({ isGuarded, isUnderWay, endedSeq }) => isGuarded && (isUnderWay || endedSeq > at));
  const { fork } = parent.context;
  const used = acted.filter(({ tool }) => tool.effect === "idempotent");
  const keys = new Set([
    ...(fork?.sharedKeys ?? keysOfContext(parent, acted)),
    ...used.map(({ tool, key }) => toolAndKey(tool.name, key)),
  ]);
  // Another call was allowed in its place, so to use its key now could pay beside that one.
  for (const { tool, key, isClosed, outcome } of used)
    if (isClosed && outcome === "unknown") keys.delete(toolAndKey(tool.name, key));
  const undone = entries.filter(({ mayBeUndone, compensation }) => mayBeUndone || compensation?.isActive);
  const dead = new Set([...(fork?.deadKeys ?? []), ...undone.map(({ tool, key }) => toolAndKey(tool.name, key))]);
  for (const { tool, key, isSpent } of used) if (isSpent) keys.delete(toolAndKey(tool.name, key));
  return {
    parentCalls: [...(fork?.parentCalls ?? []), ...later.map(({ line }) => line)],
    sharedKeys: [...keys].filter((key) => !dead.has(key)),
    deadKeys: [...dead],
  };
}
