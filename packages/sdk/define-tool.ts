import { z } from "zod";
import { CommandToolFile } from "../../schemas/team-file.ts";

/** What a function tool gets beside its arguments. */
export interface ToolContext {
  /** For an `idempotent` tool, the same whenever this intent is tried again. For any other, new with each call. */
  readonly idempotencyKey: string;
  /** The run's `context`, which no model has seen or can change. */
  readonly context: Readonly<Record<string, string>>;
  /** Send it as the header of that name, and the service that you call joins the run's trace. */
  readonly traceparent: string;
  /** Aborts on a timeout, and when the task is stopped. */
  readonly signal: AbortSignal;
}

export interface ToolDefinition<Parameters extends z.ZodType = z.ZodType> {
  readonly description: string;
  readonly parameters: Parameters;
  /** Whether a call may be repeated after a crash. The default, `once`, never is. */
  readonly effect?: "none" | "idempotent" | "once";
  /** A person approves each call, with its exact arguments. */
  readonly approval?: boolean | { readonly groups?: readonly string[]; readonly expires?: string };
  /** Such as `30s`. By default the role's. */
  readonly timeout?: string;
  /** Further tries, under one key, of a call that throws or times out. Not for `once`. */
  readonly retries?: number;
  /** The pause before the first of them, such as `1s`. It doubles. */
  readonly backoff?: string;
  /** A template that gives an `idempotent` call's key, such as `refund-{order}`. */
  readonly key?: string;
  /** On Kafka, only the workers of this queue call it. */
  readonly queue?: string;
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
  ...CommandToolFile.pick({ retries: true, backoff: true, key: true, queue: true }).shape,
  parameters: z.custom<z.ZodType>((schema) => schema instanceof z.ZodType, "give a zod 4 schema, such as z.object({})"),
  run: z.custom<ToolDefinition["run"]>((run) => typeof run === "function", "give a function"),
});
