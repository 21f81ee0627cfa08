import type { z } from "zod";
import { isJsonObject, parseStored } from "../../../schemas/json.ts";
import { damagedLog, firstIssue, newerLog } from "../../../schemas/read-event.ts";

/** The `v` of every record that this log defines. Events have a version of their own. */
export const RECORD_VERSION = 1;

/** Reads a record that only Artel writes. `what` names it in an error. */
export function readRecord<Value>(schema: z.ZodType<Value>, bytes: Buffer | string | null, what: string): Value {
  const value = parseStored(bytes);
  if (isJsonObject(value) && typeof value.v === "number" && value.v > RECORD_VERSION)
    throw newerLog(`${what} has format ${value.v}, and this release reads up to ${RECORD_VERSION}`);
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw damagedLog(`${what} cannot be read (${firstIssue(parsed.error)})`);
  return parsed.data;
}
