import { z } from "zod";
import { Json } from "./json.ts";

export const FailureCode = z.enum([
  /** The agent called `give_up`. */
  "gave_up",
  /** Its input broke its schema, or a `$from` path led nowhere. */
  "invalid_input",
  /** Its result broke its schema, or there was no usable result. */
  "invalid_output",
  /** It ran out of turns. */
  "turn_limit",
  /** The agent kept getting nowhere. */
  "no_progress",
  /** A reviewer still did not accept the work after the last rework. */
  "rework_limit",
  /** The verifier still did not accept the result. */
  "unmet_requirements",
  /** The run's tokens or dollars are spent. */
  "budget_exceeded",
  /** It ran out of working time. */
  "deadline_exceeded",
  /** What must stay in the model's context does not fit. */
  "context_overflow",
  /** The model refused, failed in a way that no retry mends, or failed after its retries, fallbacks and patience. */
  "model_error",
  /** An outside agent could not be started or reached, or failed. */
  "agent_error",
  /** A tool step's call failed. */
  "tool_failed",
  /** Its tools, its playbook or a file of its `include` could not be had, as when an MCP server does not start. */
  "tool_unavailable",
  /** In an evaluation, it made a call for which the case has no result. */
  "not_given",
  /** A person denied the step. */
  "denied",
  /** Nobody replied in time. */
  "expired",
  /** Its folder could not be made, merged or committed. */
  "workspace_error",
  /** The run kept taking its service down. */
  "crash_loop",
  /** The run met a fault in Artel. */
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
  /** From the verifier: its finding on each requirement. */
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
