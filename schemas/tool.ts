import { z } from "zod";
import { JsonObject } from "./json.ts";
import { QueueName } from "./names.ts";
import { RecordedApproval } from "./upkeep.ts";

/** Whether a call may be repeated after a crash: `once` never is. */
export const ToolEffect = z.enum(["none", "idempotent", "once"]);
export type ToolEffect = z.infer<typeof ToolEffect>;

const described = {
  /** The name that a model calls it by. */
  name: z.string(),
  description: z.string(),
  parameters: JsonObject,
  effect: ToolEffect,
  /** No person is asked before one of its calls is made again. */
  repeatable: z.boolean().optional(),
  approval: RecordedApproval.optional(),
  timeoutMs: z.number().optional(),
  retries: z.number().optional(),
  backoffMs: z.number().optional(),
  /** A template over the arguments, which gives the idempotency key. */
  key: z.string().optional(),
  queue: QueueName.optional(),
};

/** A tool as the log records it: enough to offer it to a model, and to run it on any worker. */
export const Tool = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("builtin"), ...described }),
  z.object({ kind: z.literal("function"), ...described }),
  z.object({
    kind: z.literal("command"),
    ...described,
    command: z.array(z.string()),
    env: z.array(z.string()),
    network: z.boolean(),
    sandbox: z.boolean(),
  }),
  z.object({ kind: z.literal("mcp"), ...described, server: z.string(), remoteName: z.string() }),
  z.object({ kind: z.literal("script"), ...described, script: z.string() }),
]);
export type Tool = z.infer<typeof Tool>;
export type ToolOf<Kind extends Tool["kind"]> = Extract<Tool, { kind: Kind }>;
