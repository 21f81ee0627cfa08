import { z } from "zod";
import { Brief } from "./commands.ts";
import { Context } from "./context.ts";
import { Json } from "./json.ts";
import { ModelName, RunId } from "./names.ts";
import { RunStatus } from "./summary.ts";

const words = z.string().regex(/\S/, "it cannot be empty");

export const Expectation = z.strictObject({
  status: RunStatus.default("completed"),
  contains: z.array(words).default([]),
  calls: z.record(z.string(), z.int().min(0)).default({}),
  check: z.array(z.string()).min(1).optional(),
  judge: words.optional(),
  maxTokens: z.int().min(1).optional(),
});
export type Expectation = z.infer<typeof Expectation>;

export const Case = z.strictObject({
  name: words.max(200),
  request: Brief.shape.request.optional(),
  constraints: Brief.shape.constraints.optional(),
  context: Context.optional(),
  from: RunId.optional(),
  files: words.optional(),
  tools: z.record(z.string(), Json).default({}),
  /** By name, the data that waits get. `null` is none. */
  sent: z.record(z.string(), Json).default({}),
  live: z.array(z.string()).default([]),
  replies: z
    .union([z.enum(["approve", "deny"]), z.strictObject({ answer: words })], "give approve, deny or { answer: TEXT }")
    .optional(),
  expect: Expectation.prefault({}),
});
export type Case = z.infer<typeof Case>;

/** What `artel eval` reads. */
export const CasesFile = z.strictObject({
  team: words.optional(),
  repeat: z.int().min(1).max(1000).default(1),
  judgeModel: ModelName.optional(),
  cases: z.array(Case).min(1).max(10_000),
});
export type CasesFile = z.infer<typeof CasesFile>;
