import { z } from "zod";
import { JsonObject } from "./json.ts";

/** `unknown`: it may or may not have acted. */
export const CallOutcome = z.enum(["done", "not_done", "unknown"]);
export type CallOutcome = z.infer<typeof CallOutcome>;

/** One call of a guarded tool. */
export const LedgerLine = z.object({
  task: z.string(),
  tool: z.string(),
  args: JsonObject,
  key: z.string(),
  outcome: CallOutcome,
  /** Another call has taken its effect back. */
  compensated: z.literal(true).optional(),
  /** It was to be taken back, and nobody approved that. With `unknown`, an earlier try may have done it. */
  uncompensated: z.enum(["declined", "unknown"]).optional(),
});
export type LedgerLine = z.infer<typeof LedgerLine>;
