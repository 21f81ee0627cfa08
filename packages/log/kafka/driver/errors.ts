import { ArtelError, messageOf } from "../../../../schemas/errors.ts";

interface Cause {
  readonly name?: string;
  /** Kafka's own name for the error. */
  readonly type?: string;
  readonly retriable?: boolean;
  readonly cause?: unknown;
  readonly errors?: readonly unknown[];
}

const FENCED = ["INVALID_PRODUCER_EPOCH", "INVALID_TXN_STATE", "INVALID_PRODUCER_ID_MAPPING"];
/** kafkajs gives these no `retriable`, though Kafka does. */
const PASSING = ["FENCED_LEADER_EPOCH", "OFFSET_NOT_AVAILABLE"];

/** kafkajs wraps an error once for each of its retry loops. */
function rootOf(error: unknown): Cause {
  const inner = (error as Cause).cause ?? (error as Cause).errors?.[0];
  return inner instanceof Error ? rootOf(inner) : (error as Cause);
}

export const kafkaType = (error: unknown): string | undefined => rootOf(error).type;

export const isOutOfRange = (error: unknown): boolean => rootOf(error).name === "KafkaJSOffsetOutOfRange";

/** Whether the same request may succeed later with nothing changed, as after a broker's restart. */
export function isPassing(error: unknown): boolean {
  const root = rootOf(error);
  if (root instanceof ArtelError) return root.code === "unavailable";
  return root.retriable === true || PASSING.includes(root.type ?? "");
}

export function unreachable(brokers: readonly string[], problem: string, cause?: unknown): ArtelError {
  const remedy = "Check that Kafka runs there, and the ARTEL_KAFKA_* settings; then try again.";
  return new ArtelError("unavailable", `Kafka at ${brokers.join(",")} is unavailable: ${problem}.`, remedy, { cause });
}

export function kafkaError(brokers: readonly string[], cause: unknown): ArtelError {
  if (cause instanceof ArtelError) return cause;
  const root = rootOf(cause);
  if (root instanceof ArtelError) return root;
  if (FENCED.includes(root.type ?? ""))
    return new ArtelError("fenced", "Another worker has taken these runs over.", "They go on there.", { cause });
  return unreachable(brokers, messageOf(root).replace(/\.$/, ""), cause);
}
