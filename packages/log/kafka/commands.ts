import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Command } from "../../../schemas/commands.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { isJsonObject, nestsDeeperThan, parseStored } from "../../../schemas/json.ts";
import { RunId } from "../../../schemas/names.ts";
import { firstIssue, readEvent } from "../../../schemas/read-event.ts";
import type { Event } from "../../../schemas/types.ts";
import { whyUnrunnable } from "../../core/checks/check-team.ts";
import { RunState } from "../../core/index.ts";
import type { StoreCommand } from "../../hosting/store.ts";
import { type Link, type Send, type StoredRecord, toJson } from "./driver/index.ts";
import { RECORD_VERSION } from "./format.ts";
import type { Layout } from "./layout.ts";
import { CHUNK_BYTES, loadPayload, MAX_CHUNKS, type Payload, payloadOf, storePayload } from "./payloads.ts";

/** Far more than a team or an event has, and far less than overflows the stack of `JSON.stringify`. */
const MAX_NESTING_LEVELS = 512;
const TOO_DEEP = `it nests more than ${MAX_NESTING_LEVELS} levels deep`;

const addressed = { id: z.string().min(1).max(128), run: RunId };

/** A run's own commands, and two that are for the log. A fork brings its events, since its parent lies elsewhere. */
const LogCommand = z.discriminatedUnion("type", [
  ...Command.options,
  z.object({ type: z.literal("delete"), ...addressed }),
  z.object({ type: z.literal("fork"), ...addressed, events: z.array(z.custom<Event>()) }),
]);
export type LogCommand = z.infer<typeof LogCommand>;

/** What a record of the commands topic holds: a command, or the reason why it is junk. */
export type Letter =
  { readonly command: LogCommand; readonly payload: Payload | undefined } | { readonly junk: string };

/** Returns its offset. */
export async function sendCommand(send: Send, layout: Layout, command: StoreCommand): Promise<number> {
  const { type, id, run } = command;
  const partition = layout.partitionOf(run);
  const problem = problemWith(command);
  if (problem) throw new ArtelError("invalid_request", `The command is not valid: ${problem}.`, "Correct it.");
  let value = toJson({ v: RECORD_VERSION, ...command });
  if (value.length > CHUNK_BYTES * MAX_CHUNKS)
    throw new ArtelError("invalid_request", `The command has ${value.length} bytes.`, "Make it smaller.");
  if (value.length > CHUNK_BYTES) {
    const payload = await storePayload(send, layout.place("payloads", partition), `${run}/${randomUUID()}`, value);
    value = toJson({ v: RECORD_VERSION, type, id, run, payload });
  }
  const [offset] = await send(layout.place("commands", partition), [{ key: run, value }]);
  return offset as number;
}

/** The broker stamps a command as it stores it. On topics of earlier releases its sender does, so it can be anything. */
export const acceptedMsOf = ({ timestampMs }: StoredRecord): number =>
  timestampMs > 0 ? Math.min(timestampMs, Date.now()) : Date.now();

/** Workers and gateways read with this alike, so they agree on what is junk. */
export async function readLetter(link: Link, layout: Layout, partition: number, record: StoredRecord): Promise<Letter> {
  const stored = parseStored(record.value);
  const payload = payloadOf(stored);
  const value = payload ? await loadPayload(link, layout.place("payloads", partition), payload) : stored;
  if (!isJsonObject(value)) return { junk: payload ? "its payload is missing" : "it is not a JSON object" };
  if (value.v !== RECORD_VERSION) return { junk: `its format, v, is not ${RECORD_VERSION}` };
  if (nestsDeeperThan(value, MAX_NESTING_LEVELS)) return { junk: TOO_DEEP };
  const parsed = LogCommand.safeParse(value);
  if (!parsed.success) return { junk: `it is not a command (${firstIssue(parsed.error)})` };
  const command = parsed.data;
  const home = layout.partitionOf(command.run);
  if (home !== partition) return { junk: `run ${command.run} belongs in partition ${home}` };
  const problem = teamProblem(command) ?? forkProblem(command);
  return problem ? { junk: problem } : { command, payload };
}

function problemWith(command: StoreCommand): string | undefined {
  if (nestsDeeperThan(command, MAX_NESTING_LEVELS)) return TOO_DEEP;
  const { error } = LogCommand.safeParse(command);
  return error ? firstIssue(error) : teamProblem(command);
}

function teamProblem(command: StoreCommand): string | undefined {
  const problem = "team" in command && command.team ? whyUnrunnable(command.team) : undefined;
  return problem && `its team cannot run (${problem})`;
}

function forkProblem(command: LogCommand): string | undefined {
  if (command.type !== "fork") return undefined;
  try {
    const state = RunState.from(command.events.map((event, index) => readEvent(event, () => `event ${index + 1}`)));
    return state.id === command.run ? whyUnrunnable(state.team) : "its events are another run's";
  } catch (error) {
    return `its events do not make a run (${error instanceof ArtelError ? error.problem : String(error)})`;
  }
}
