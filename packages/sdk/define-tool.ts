import { z } from "zod";
import { CommandToolFile } from "../../schemas/team-file.ts";

/** What a function tool gets beside its arguments. */
export interface ToolContext {
  /** The same when this call is repeated after a crash, and different for every other call. */
  readonly idempotencyKey: string;
  /** Aborts on a timeout, and when the task is stopped. */
  readonly signal: AbortSignal;
}

export interface ToolDefinition<Parameters extends z.ZodType = z.ZodType> {
  readonly description: string;
  readonly parameters: Parameters;
  /** Whether a call may be repeated after a crash. The default, `once`, never is. */
  readonly effect?: "none" | "idempotent" | "once";
  /** A person approves each call, with its exact arguments. */
  readonly approval?: boolean;
  /** Such as `30s`. By default the role's. */
  readonly timeout?: string;
  /** Returns text or JSON. What it throws goes to the agent as an error. */
  run(args: z.output<Parameters>, context: ToolContext): unknown;
}

/**
 * A function that agents can call.
 *
 * @example
 * const pay = defineTool({
 *   description: "Pays an invoice.",
 *   parameters: z.object({ invoice: z.string() }),
 *   effect: "idempotent",
 *   run: ({ invoice }, { idempotencyKey }) => bank.pay(invoice, idempotencyKey),
 * });
 */
export const defineTool = <Parameters extends z.ZodType>(
  tool: ToolDefinition<Parameters>,
): ToolDefinition<Parameters> => tool;

export const FunctionToolShape = z.strictObject({
  ...CommandToolFile.pick({ description: true, effect: true, approval: true, timeout: true }).shape,
  parameters: z.custom<z.ZodType>((schema) => schema instanceof z.ZodType, "give a zod 4 schema, such as z.object({})"),
  run: z.custom<ToolDefinition["run"]>((run) => typeof run === "function", "give a function"),
});
