import { z } from "zod";
import { CAPS } from "./caps.ts";

/** What hangs on a question to a person. */
export const Topic = z.enum([
  /** `ask_user`. */
  "question",
  /** An `ask` step. */
  "step",
  /** A tool call that needs approval. */
  "call",
  /** A change that a tool has prepared, such as the diff of `propose_fix`. */
  "change",
  /** Whether this run's commands may run without a sandbox. */
  "unconfined",
  /** Whether the MCP servers that came with a repository may be used. */
  "servers",
  /** A tool step whose outcome is unknown. */
  "doubt",
  /** A check that fails, as it did before the run. */
  "check",
  /** Whether a call is to be taken back. */
  "compensation",
  /** Whether the calls of a batch that cannot be found are to be sent again. */
  "batch",
  "plan",
  /** How an agent means to go about its playbook. */
  "approach",
]);
export type Topic = z.infer<typeof Topic>;

export const Question = z.object({
  id: z.string(),
  kind: z.enum(["question", "approval"]),
  text: z.string(),
  options: z.array(z.string()),
  /** Under an access file, only a member of one of these may reply. */
  groups: z.array(z.string()).optional(),
  /** The call may repeat an earlier one, or one of the run that this was forked from. */
  mayRepeat: z.literal(true).optional(),
  /** From then on it counts as denied. */
  expiresAt: z.string().optional(),
});
export type Question = z.infer<typeof Question>;

const Text = z.string().max(CAPS.textChars);
export const Reply = z.union([
  z.strictObject({ text: Text.regex(/\S/, "an answer cannot be empty") }),
  // With `always`, an approval makes its tool repeatable for the rest of the run.
  z.strictObject({ approve: z.boolean(), reason: Text.optional(), always: z.boolean().optional() }),
]);
export type Reply = z.infer<typeof Reply>;
