import { once } from "node:events";
import { inspect } from "node:util";
import type { z } from "zod";
import { CAPS } from "../../schemas/caps.ts";
import { messageOf } from "../../schemas/errors.ts";
import { firstIssue } from "../../schemas/read-event.ts";
import type { Json } from "../../schemas/types.ts";
import type { ToolInvocation, ToolOutcome } from "../core/index.ts";
import { remembering } from "../core/remember.ts";
import { matchInLane } from "./lanes.ts";
import { isNotDone } from "./not-done.ts";
import { capped } from "./output.ts";

interface CallContext {
  readonly idempotencyKey: string;
  readonly context: Readonly<Record<string, string>>;
  readonly traceparent: string;
  readonly signal: AbortSignal;
}

/** A tool that is a function in this process. */
export interface FunctionTool<Parameters extends z.ZodType = z.ZodType> {
  readonly parameters: Parameters;
  run(args: z.output<Parameters>, call: CallContext): unknown;
  readonly approval?: boolean | { readonly when?: unknown } | undefined;
}

/** Exactly what the log will give back, with no link to objects that the function may yet change. */
function asJson(result: unknown): Json {
  if (typeof result === "string") return capped(result);
  const text = JSON.stringify(result) ?? "null";
  return text.length > CAPS.storedResultChars ? capped(text) : (JSON.parse(text) as Json);
}

const hasPatterns = remembering<object, boolean>();

/** Undefined if a pattern takes too long. To watch for that costs more than most checks, so only patterns are watched. */
async function parseArguments(
  { parameters }: FunctionTool,
  { tool, args, nonce }: ToolInvocation,
  signal: AbortSignal,
): Promise<z.ZodSafeParseResult<unknown> | undefined> {
  const parse = (): Promise<z.ZodSafeParseResult<unknown>> => parameters.safeParseAsync(args);
  if (!hasPatterns(tool, [], () => JSON.stringify(tool.parameters).includes('"pattern'))) return parse();
  return (await matchInLane(nonce, JSON.stringify(args).length, signal, parse))?.result;
}

/** Only a plain no lets a call through: one whose `when` throws, or forgets to return, is asked about. */
export async function wantsApproval(tool: FunctionTool, invocation: ToolInvocation): Promise<boolean> {
  const when = typeof tool.approval === "object" ? tool.approval.when : undefined;
  if (typeof when !== "function") return true;
  const signal = AbortSignal.timeout(invocation.timeoutMs);
  const judge = async (): Promise<boolean> => {
    const parsed = await parseArguments(tool, invocation, signal);
    return !parsed?.success || (await when(parsed.data, { ...invocation.context })) !== false;
  };
  return Promise.race([judge(), once(signal, "abort").then(() => true)]).catch(() => true);
}

export async function runFunction(
  tool: FunctionTool,
  invocation: ToolInvocation,
  signal: AbortSignal,
): Promise<ToolOutcome> {
  const { idempotencyKey, context, traceparent = "" } = invocation;
  let result: unknown;
  let hasStarted = false;
  try {
    const parsed = await parseArguments(tool, invocation, signal);
    if (!parsed?.success) {
      const problem = parsed ? firstIssue(parsed.error) : "a text takes too long to check against its pattern";
      return { status: "broken", output: `The arguments are not valid: ${problem}` };
    }
    hasStarted = true;
    result = await tool.run(parsed.data, { idempotencyKey, context: { ...context }, traceparent, signal });
  } catch (error) {
    const isUndone = !hasStarted || isNotDone(error);
    return { status: "failed", output: capped(messageOf(error)), ...(isUndone && { notDone: true }) };
  }
  try {
    return { status: "ok", output: asJson(result) };
  } catch (error) {
    // To call it a failure would invite a second call.
    if (invocation.tool.effect !== "none")
      return { status: "ok", output: capped(inspect(result, { customInspect: false })) };
    return { status: "failed", output: `The function ran, but its result is not JSON: ${messageOf(error)}` };
  }
}
