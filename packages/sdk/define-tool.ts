import { z } from "zod";
import { isJsonObject } from "../../schemas/json.ts";
import { CommandToolFile } from "../../schemas/team-file.ts";
import { BY_FUNCTION, RecordedApproval } from "../../schemas/upkeep.ts";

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

// As a method, so that a tool with parameters of its own still passes for any tool.
type Judge<Args> = { judge(args: Args, context: ToolContext["context"]): boolean | Promise<boolean> }["judge"];

export interface ApprovalTerms<Args> {
  /** Under an access file, only a member of one of these groups may reply. */
  readonly groups?: readonly string[];
  /** After this time with no reply, such as `2d`, the call counts as denied. */
  readonly expires?: string;
  /** Which calls are asked about: those whose arguments fit this JSON Schema, or for which this does not return false. */
  readonly when?: Judge<Args> | { readonly [keyword: string]: unknown };
}

export interface ToolDefinition<Parameters extends z.ZodType = z.ZodType> {
  /** What the model is told about it. */
  readonly description: string;
  /** A zod 4 schema of an object, for a call's arguments. */
  readonly parameters: Parameters;
  /** Whether a call may be repeated after a crash. The default, `once`, never is. */
  readonly effect?: "none" | "idempotent" | "once";
  /** Nobody is asked before a call is made again that may already have acted. */
  readonly repeatable?: boolean;
  /** A person approves each call, with its exact arguments. */
  readonly approval?: boolean | ApprovalTerms<z.output<Parameters>>;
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
  /** Returns text or JSON. What it throws goes to the agent as an error. Throw `NotDone` if nothing happened. */
  run(args: z.output<Parameters>, context: ToolContext): unknown;
}

/**
 * Makes a function into a tool that agents can call. It runs in your process, outside the sandbox.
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

function asRecorded(approval: unknown): unknown {
  const hasFunction = isJsonObject(approval) && typeof approval.when === "function";
  return hasFunction ? { ...approval, when: BY_FUNCTION } : approval;
}

export const FunctionToolShape = z.strictObject({
  ...CommandToolFile.pick({ description: true, effect: true, repeatable: true, timeout: true }).shape,
  ...CommandToolFile.pick({ retries: true, backoff: true, key: true, queue: true }).shape,
  approval: z.preprocess(asRecorded, RecordedApproval).default(false),
  parameters: z.custom<z.ZodType>((schema) => schema instanceof z.ZodType, "give a zod 4 schema, such as z.object({})"),
  run: z.custom<ToolDefinition["run"]>((run) => typeof run === "function", "give a function"),
});
