import { isDeepStrictEqual } from "node:util";
import { ArtelError } from "../../schemas/errors.ts";
import type { Memory, NewMemory, Tally } from "../../schemas/types.ts";
import { quote } from "../core/text.ts";
import type { Database } from "../log/sqlite/driver/index.ts";
import type { KnowledgeRecord } from "../runtime/knowledge-log.ts";
import { memoriesAt, memoryInSlot, memoryWithId, newestMatches } from "./queries.ts";
import { digest, lineOf, record, storable, tombstone } from "./records.ts";
import { NO_CONTEXT_TERM } from "./scope.ts";
import { slotOf, titleTerm } from "./tables.ts";

export function memoryOf({ playbook, step, tldr, detail, run, scope, at }: NewMemory, now: string): Memory {
  const memory = {
    playbook,
    step,
    tldr: lineOf(tldr),
    detail: storable(detail),
    source: run ? "run" : "person",
    run: run ? storable(run) : null,
    scope: scope ?? null,
    at: at ?? now,
  } as const;
  return { id: slotOf(memory), ...memory };
}

/** A memory of format 1 keeps its id, which is the one that a person's with its tldr would get. */
function idFor(database: Database, memory: Memory, old: Memory | undefined): string {
  if (old) return old.id;
  return memoryWithId(database, memory.id) ? digest(memory.id) : memory.id;
}

/** A person corrects what runs with no context have saved. What was saved for a customer is left alone. */
function correctedBy(database: Database, memory: Memory): Memory[] {
  if (memory.source !== "person") return [];
  return memoriesAt(database, newestMatches(database, "memory_terms", [titleTerm(memory), NO_CONTEXT_TERM]));
}

const isSame = (old: Memory, memory: Memory): boolean =>
  old.detail === memory.detail && old.run === memory.run && isDeepStrictEqual(old.scope, memory.scope);

function taken({ step, tldr, detail }: Memory): ArtelError {
  const problem = `The step ${quote(step)} already has the memory ${quote(tldr)}, with the detail ${quote(detail)}.`;
  return new ArtelError("conflict", problem, "Word the new one differently, or replace the old one.");
}

/** What it takes to file memories that a person has written or imports. Of two for one slot, the later counts. */
export function filing(
  database: Database,
  written: readonly Memory[],
  mayReplace: boolean,
): { records: KnowledgeRecord[]; tally: Tally } {
  const bySlot = new Map(written.map((memory) => [memory.id, memory]));
  const records: KnowledgeRecord[] = [];
  const tally: Tally = { added: 0, replaced: 0, unchanged: 0, ids: [] };
  for (const [slot, memory] of bySlot) {
    const old = memoryInSlot(database, slot);
    const id = idFor(database, memory, old);
    tally.ids.push(id);
    if (old && isSame(old, memory)) {
      tally.unchanged++;
      continue;
    }
    const corrected = correctedBy(database, memory).filter((one) => !bySlot.has(slotOf(one)));
    const replaced = old ? [old, ...corrected] : corrected;
    const lost = replaced.find(({ detail }) => detail !== memory.detail);
    if (lost && !mayReplace) throw taken(lost);
    tally[replaced.length > 0 ? "replaced" : "added"]++;
    records.push(...corrected.map((one) => tombstone("memory", one.id)), record("memory", id, { ...memory, id }));
  }
  return { records, tally };
}
