import { z } from "zod";
import { Name } from "./names.ts";

/** People write these as a paragraph or as a list. */
const Prose = z.union([z.string(), z.array(z.string())]);

export const PlaybookStep = z.strictObject({
  id: Name,
  goal: z.string().min(1),
  actions: Prose.default(""),
  tools: z.array(z.string()).default([]),
  success: Prose.default(""),
  check: z.string().optional(),
});
export type PlaybookStep = z.infer<typeof PlaybookStep>;

export const Playbook = z.strictObject({ name: Name, steps: z.array(PlaybookStep).min(1).max(1000) });
export type Playbook = z.infer<typeof Playbook>;

/** What an agent is shown of a memory until it calls `recall`. */
export const MemoryHint = z.object({ id: z.string(), tldr: z.string() });
export type MemoryHint = z.infer<typeof MemoryHint>;
