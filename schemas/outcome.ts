import { z } from "zod";
import { Json } from "./json.ts";

export const FailureCode = z.enum([
  "gave_up",
  "invalid_input",
  "invalid_output",
  "turn_limit",
  "no_progress",
  "rework_limit",
  "unmet_requirements",
  "budget_exceeded",
  "deadline_exceeded",
  "context_overflow",
  "model_error",
  "agent_error",
  "tool_failed",
  "tool_unavailable",
  "not_given",
  "denied",
  "expired",
  "workspace_error",
  "crash_loop",
  "internal_error",
]);
export type FailureCode = z.infer<typeof FailureCode>;

export const Failure = z.object({ code: FailureCode, message: z.string() });
export type Failure = z.infer<typeof Failure>;

export const RequirementCheck = z.object({ id: z.string(), met: z.boolean(), evidence: z.string() });
export type RequirementCheck = z.infer<typeof RequirementCheck>;

/** What a task hands on. */
export const Delivery = z.object({
  output: Json,
  assumptions: z.array(z.string()).optional(),
  /** From a review: the tasks that it sends back, and what they are told. */
  rework: z.object({ tasks: z.array(z.string()), feedback: z.string(), byPerson: z.boolean() }).optional(),
  /** From the verifier. */
  checks: z.array(RequirementCheck).optional(),
});
export type Delivery = z.infer<typeof Delivery>;

export const CallStatus = z.enum([
  "ok",
  /** It ran, and reported a failure. */
  "failed",
  /** It could not be run. */
  "broken",
  /** The runtime did not allow it. */
  "refused",
  /** A person did not allow it. */
  "denied",
  /** It offered a result that was not accepted. */
  "invalid",
]);
export type CallStatus = z.infer<typeof CallStatus>;
