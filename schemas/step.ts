import { z } from "zod";
import { Json, JsonObject } from "./json.ts";
import { Name } from "./names.ts";

/** One step of a plan, as written in a team file or by a lead. It has a `role`, a `tool` or an `ask`. */
export const Step = z.strictObject({
  id: Name,
  role: z.string().optional(),
  task: z.string().optional(),
  input: Json.optional(),
  tool: z.string().optional(),
  args: JsonObject.optional(),
  ask: z.string().optional(),
  needs: z.array(z.string()).optional(),
  reviews: z.array(z.string()).optional(),
});
export type Step = z.infer<typeof Step>;

/** A step as the log records it: bound to a task, with every implied need spelled out. */
export const PlannedStep = z.object({
  ...Step.shape,
  taskId: z.string(),
  needs: z.array(z.string()),
  /** Marks the step that checks the run's result against the brief. */
  verifies: z.literal(true).optional(),
});
export type PlannedStep = z.infer<typeof PlannedStep>;
