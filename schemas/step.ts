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
  /** Unique in its plan. `request` is reserved. */
  id: Name,
  /** The role whose agent does the step. */
  role: z.string().optional(),
  /** What the agent, or the child team, is told to do. */
  task: z.string().optional(),
  /** The data that the agent, or the child team, is given. */
  input: Json.optional(),
  /** One call, with no model, of a declared command, an MCP tool, a file tool, `bash` or `fetch_url`. */
  tool: z.string().optional(),
  /** The arguments of that call. */
  args: JsonObject.optional(),
  /** For a tool step with `reviews`: `true` lets a person accept failures that were there before the run. */
  baseline: z.boolean().optional(),
  /** For a tool step: the tool that takes its call back. It is called with `{ args, result }`. See docs/waiting.md. */
  compensate: z.string().optional(),
  /** A question for a person. */
  ask: z.string().optional(),
  ...ReplyTerms.shape,
  /** A time to wait, or the name of data that is to be sent to the run. See docs/waiting.md. */
  wait: z.union([LongDuration, DataWait], "give a duration such as 3d, or { for: NAME, timeout: DURATION }").optional(),
  /** Another team does the step. This is its file, relative to this one. A run records that team's name. */
  team: z.string().min(1).optional(),
  /** The steps whose results it waits for, and gets. `verify` stands for the verifier. */
  needs: z.array(z.string()).optional(),
  /** The steps that it may send back. It needs them too. */
  reviews: z.array(z.string()).optional(),
  /** A list, or a `$from` that gives one. The step runs once for each item. */
  each: z.union([z.array(Json), From], "give a list, or { $from: STEP, path: POINTER }").optional(),
  /** Whether an item may start before its list is whole. See docs/bill.md. */
  eager: z.boolean().optional(),
  /**
   * The step runs only if this holds. A `$from` holds if its value `equals` the one given, or without `equals` if it is
   * not empty. `$changed` holds if that step has changed a file.
   */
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
