import { z } from "zod";
import { CAPS } from "./caps.ts";
import { ContextKey } from "./context.ts";
import { Name, ToolName } from "./names.ts";
import { PlaybookStep } from "./playbook.ts";

/*
 * Playbooks, memories and saved scripts, as commands print them and routes carry them.
 *
 *   GET    /v1/playbooks                           -> PlaybookList
 *   POST   /v1/playbooks   Playbook                -> Tally
 *   GET    /v1/playbooks/NAME                      -> Playbook
 *   DELETE /v1/playbooks/NAME                      -> Removal
 *   GET    /v1/instructions?query=                 -> InstructionList
 *   GET    /v1/memories?MemoryQuery                -> MemoryPage
 *   POST   /v1/memories    NewMemory | MemoryBatch -> Tally
 *   DELETE /v1/memories?playbook=&step=            -> Removal
 *   GET    /v1/memories/ID                         -> Memory
 *   DELETE /v1/memories/ID                         -> Removal
 *   GET    /v1/scripts                             -> ScriptList
 *   DELETE /v1/scripts/TEAM/ROLE/NAME?run=         -> Removal
 */

export const KNOWLEDGE_CAPS = {
  tldrChars: 500,
  detailChars: 100_000,
  scriptChars: 100_000,
  descriptionChars: 2000,
  scriptsPerRole: 50,
  memoriesPerImport: 200_000,
  memoriesPerPage: 1000,
} as const;

/** Whose a memory or script is: that of the runs that share this with the one that saved it. */
export const Scope = z.strictObject({
  team: Name,
  /** The run's whole context, without `eval.*`. */
  context: z.record(z.string(), z.string()),
  /** The team's `memory.by` at the time. */
  by: z.array(ContextKey).max(CAPS.contextKeys).optional(),
  /** It was saved under no playbook, so no other team shares it. */
  teamOnly: z.literal(true).optional(),
});
export type Scope = z.infer<typeof Scope>;

export const NewMemory = z.strictObject({
  playbook: Name,
  step: Name,
  tldr: z
    .string()
    .regex(/\S/, "it cannot be empty")
    .max(KNOWLEDGE_CAPS.tldrChars, `keep it to ${KNOWLEDGE_CAPS.tldrChars} characters, and put the rest in the detail`),
  detail: z.string().max(KNOWLEDGE_CAPS.detailChars, `keep it to ${KNOWLEDGE_CAPS.detailChars} characters`).default(""),
  /** An export gives these three, so that importing it keeps where, for whom and when each memory was made. */
  run: z.string().max(128).nullish(),
  scope: Scope.nullish(),
  at: z.iso.datetime({ offset: true }).optional(),
});
export type NewMemory = z.infer<typeof NewMemory>;

export const MemoryBatch = z.strictObject({ memories: z.array(NewMemory).max(KNOWLEDGE_CAPS.memoriesPerImport) });
export type MemoryBatch = z.infer<typeof MemoryBatch>;

export const Memory = z.object({
  /** Follows from the playbook, the step, the tldr and whose it is. */
  id: z.string(),
  playbook: z.string(),
  step: z.string(),
  tldr: z.string(),
  detail: z.string(),
  source: z.enum(["person", "run"]),
  /** The run that made it; null for a person's. */
  run: z.string().nullable(),
  /** Null for a person's, which every run sees, and for that of a run whose context is not known, which none sees. */
  scope: Scope.nullable().default(null),
  at: z.string(),
});
export type Memory = z.infer<typeof Memory>;

export const MemoryQuery = z.object({
  playbook: Name.optional(),
  step: Name.optional(),
  /** Any text. With it the best matches come first, on one page; without it, the newest. */
  query: z.string().optional(),
  limit: z.coerce.number().int().min(1).max(KNOWLEDGE_CAPS.memoriesPerPage).optional(),
  /** The `next` of the page before. */
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "give the `next` of the page before")
    .optional(),
});
export type MemoryQuery = z.infer<typeof MemoryQuery>;

export const MemoryPage = z.object({ memories: z.array(Memory), next: z.string().nullable() });
export type MemoryPage = z.infer<typeof MemoryPage>;

export const PlaybookEntry = z.object({ name: z.string(), steps: z.number(), memories: z.number(), at: z.string() });
export type PlaybookEntry = z.infer<typeof PlaybookEntry>;
export const PlaybookList = z.object({ playbooks: z.array(PlaybookEntry) });

/** A step, with the name of its playbook. */
export const Instruction = PlaybookStep.extend({ playbook: z.string() });
export type Instruction = z.infer<typeof Instruction>;
export const InstructionList = z.object({ instructions: z.array(Instruction) });

export const SavedScript = z.object({
  team: Name,
  role: Name,
  name: ToolName,
  description: z.string(),
  script: z.string(),
  run: z.string(),
  /** Null if the run's context is not known. No run then gets the script. */
  scope: Scope.nullable().default(null),
  at: z.string(),
});
export type SavedScript = z.infer<typeof SavedScript>;
export const ScriptList = z.object({ scripts: z.array(SavedScript) });

/** What an import did. `ids` names the playbook, or each memory. */
export const Tally = z.object({
  added: z.number(),
  replaced: z.number(),
  unchanged: z.number(),
  ids: z.array(z.string()),
});
export type Tally = z.infer<typeof Tally>;

export const Removal = z.object({ removed: z.number() });
export type Removal = z.infer<typeof Removal>;
