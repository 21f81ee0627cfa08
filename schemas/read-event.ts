import { z } from "zod";
import { ArtelError, messageOf } from "./errors.ts";
import { Envelope, EVENT_DATA, type Event, FORMAT_VERSION } from "./events.ts";
import { isJsonObject, own } from "./json.ts";

export class DamagedLog extends ArtelError {
  /** What is wrong, for a reader that can also say where. */
  readonly damage: string;

  constructor(damage: string) {
    const remedy = "Nothing was changed. Restore it from a copy; the events before that point still replay.";
    super("log_damaged", `The log is damaged: ${damage}.`, remedy, { means: [{ setting: "until" }] });
    this.damage = damage;
  }
}

export const damagedLog = (damage: string): ArtelError => new DamagedLog(damage);

export const newerLog = (evidence: string): ArtelError =>
  new ArtelError(
    "log_too_new",
    `The log was written by a newer release of Artel: ${evidence}.`,
    "Nothing was changed. Upgrade Artel to open it.",
  );

const PLAIN_LEVELS = 4;
const USES_BEFORE_COMPILING = 50;
const uses = new Map<z.ZodType, number>();
const compiled = new Map<z.ZodType, z.ZodType>();

/** A compiled schema checks faster, but to compile one that is seldom used would only delay the start. */
function errorIn(schema: z.ZodType, value: unknown): z.ZodError | undefined {
  const fast = compiled.get(schema);
  if (fast && z.validate(fast, value)) return undefined;
  const times = (uses.get(schema) ?? 0) + 1;
  uses.set(schema, times);
  if (times === USES_BEFORE_COMPILING) compiled.set(schema, z.compile(schema));
  return schema.safeParse(value, { jitless: true }).error;
}

/**
 * The one door through which stored events come in, and so the place where older formats are upgraded.
 * `place` says where the value lay, and is called only for an error.
 */
export function readEvent(value: unknown, place: () => string): Event {
  if (isJsonObject(value) && typeof value.v === "number" && value.v > FORMAT_VERSION) {
    throw newerLog(`${place()} has format ${value.v}, and this release reads up to ${FORMAT_VERSION}`);
  }
  const ofEnvelope = errorIn(Envelope, value);
  if (ofEnvelope) throw damagedLog(`${place()} is not an event (${firstIssue(ofEnvelope)})`);
  // Not a parsed copy, which would drop unknown fields and reorder keys.
  const event = value as Event;
  const schema = own<z.ZodType>(EVENT_DATA, event.type);
  if (!schema) throw newerLog(`${place()} has the unknown type ${JSON.stringify(event.type)}`);
  const ofData = errorIn(schema, event.data);
  if (ofData) throw damagedLog(`${place()} is not a valid ${event.type} (${firstIssue(ofData)})`);
  return event;
}

/** Whether JSON would surely give the value back as it is. To look costs far less than to write and read long texts. */
function isKeptByJson(value: unknown, levels = PLAIN_LEVELS): boolean {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return true;
  if (typeof value !== "object") return Number.isFinite(value);
  if (levels === 0) return false;
  if (Array.isArray(value)) return value.findIndex((item) => !isKeptByJson(item, levels - 1)) < 0;
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  for (const key in value) if (!isKeptByJson(value[key as keyof object], levels - 1)) return false;
  return true;
}

function readBack(data: object): unknown {
  const defined: Record<string, unknown> = {};
  for (const key in data) if (data[key as keyof object] !== undefined) defined[key] = data[key as keyof object];
  return isKeptByJson(defined) ? defined : JSON.parse(JSON.stringify(data));
}

function flawOf(event: Event, data: object, schema: z.ZodType): string | undefined {
  let stored: unknown;
  try {
    stored = readBack(data);
  } catch (error) {
    return `${event.type} would not be JSON (${messageOf(error)})`;
  }
  // The envelope holds only texts and whole numbers, which JSON keeps as they are.
  const error = errorIn(Envelope, event) ?? errorIn(schema, stored);
  return error && `${event.type} would not be valid (${firstIssue(error)})`;
}

const soundTeams = new WeakSet<object>();
let startWithoutTeam: z.ZodType | undefined;

/** A team is most of a run's first event, and the same in many runs, so it is checked once. */
function flawOfStart(event: Event<"run.started">): string | undefined {
  const { team, ...rest } = event.data;
  startWithoutTeam ??= EVENT_DATA[event.type].omit({ team: true });
  if (soundTeams.has(team)) return flawOf(event, rest, startWithoutTeam);
  const flaw = flawOf(event, event.data, EVENT_DATA[event.type]);
  if (!flaw) soundTeams.add(team);
  return flaw;
}

/** Why one of these events, once stored as JSON, could not be read again. */
export function flawIn(events: readonly Event[]): string | undefined {
  for (const event of events) {
    const flaw = event.type === "run.started" ? flawOfStart(event) : flawOf(event, event.data, EVENT_DATA[event.type]);
    if (flaw) return flaw;
  }
  return undefined;
}

export function firstIssue({ issues: [issue] }: z.ZodError): string {
  return issue?.path.length ? `${issue.path.join(".")}: ${issue.message}` : (issue?.message ?? "invalid");
}
