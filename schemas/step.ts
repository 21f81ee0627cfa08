import { z } from "zod";
import { LongDuration } from "./duration.ts";
import { Json, JsonObject } from "./json.ts";
import { Name } from "./names.ts";
import { ReplyTerms } from "./upkeep.ts";

/** Another step's result, or a part of it. */
const From = z.strictObject({ $from: z.string(), path: z.string().optional() });

export const ResultCondition = From.extend({ equals: Json.optional() });

/** Holds once that step, or a task that it handed work to, has changed a file. */
const Changed = z.strictObject({ $changed: z.string() });

/** For the data that is sent to the run under a name. */
const DataWait = z.strictObject({ for: Name, timeout: LongDuration.optional() });

/** One step of a plan, as written in a team file or by a lead. It has a `role`, a `tool`, an `ask`, a `wait` or a `team`. */
export const Step = z.strictObject({
  id: Name,
  role: z.string().optional(),
  task: z.string().optional(),
  input: Json.optional(),
  tool: z.string().optional(),
  args: JsonObject.optional(),
  baseline: z.boolean().optional(),
  /** The tool that takes the call's effect back. */
  compensate: z.string().optional(),
  ask: z.string().optional(),
  ...ReplyTerms.shape,
  wait: z.union([LongDuration, DataWait], "give a duration such as 3d, or { for: NAME, timeout: DURATION }").optional(),
  /** In a team file, the path of another. A run records that team's name. */
  team: z.string().min(1).optional(),
  needs: z.array(z.string()).optional(),
  reviews: z.array(z.string()).optional(),
  each: z.union([z.array(Json), From], "give a list, or { $from: STEP, path: POINTER }").optional(),
  eager: z.boolean().optional(),
  when: z.union([ResultCondition, Changed], "give { $from: STEP } or { $changed: STEP }").optional(),
});
export type Step = z.infer<typeof Step>;

/** What one task of a step with `each` works on. */
export const Item = z.object({
  /** The same for an item that is unchanged, wherever it stands in the list. */
  key: z.string(),
  value: Json,
  /** By path, what else the step takes from the result that holds the list. */
  parts: JsonObject.optional(),
  /** The version of the one result that it is, if it began before its list was whole. */
  from: z.number().optional(),
});
export type Item = z.infer<typeof Item>;

/** A step as the log records it: bound to a task, with every implied need spelled out. */
export const PlannedStep = z.object({
  ...Step.shape,
  taskId: z.string(),
  /** Step ids or, for a delegated task, task ids. */
  needs: z.array(z.string()),
  /** Marks the step that checks the run's result against the brief. */
  verifies: z.literal(true).optional(),
  /** The steps that wait for the verifier, each in a line. */
  holdsBack: z.array(z.string()).optional(),
  /** The rest of such a step is that of its plan's owner. */
  item: Item.optional(),
});
export type PlannedStep = z.infer<typeof PlannedStep>;
