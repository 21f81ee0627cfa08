import { z } from "zod";

export const FindingKind = z.enum([
  "repetition",
  "unchecked",
  "unconfirmed",
  "lost_context",
  "voided_cache",
  "unanswered",
  "ping_pong",
  "retyped",
  "ignored_feedback",
  "stuck_check",
  "overstepped",
  "malformed",
  "out_of_turns",
]);
export type FindingKind = z.infer<typeof FindingKind>;

/** Something that went wrong in a run, as its log shows. */
export const Finding = z.object({
  kind: FindingKind,
  task: z.string(),
  /** The events that show it, in order. Of very many, the first and the last. */
  seqs: z.array(z.int().min(1)),
  text: z.string(),
  remedy: z.string(),
});
export type Finding = z.infer<typeof Finding>;

/** What a run's log shows to have gone wrong. See docs/debugging.md. */
export const Diagnosis = z.object({ findings: z.array(Finding) });
export type Diagnosis = z.infer<typeof Diagnosis>;
