import { ArtelError } from "../../schemas/errors.ts";
import { isJsonObject, type Json } from "../../schemas/json.ts";
import type { Attachment, Brief, Command, Team } from "../../schemas/types.ts";
import type { Briefed } from "../core/run/commands/start.ts";
import { isRepeatable, nameOf, repeatableId } from "../core/state/command-ids.ts";
import { teamsAtWork, topTeam } from "../core/team/child-teams.ts";
import { freeName } from "../core/team/root-steps.ts";
import { digest } from "../runtime/rule-env.ts";
import { withoutNumbering } from "./placeholders.ts";

export type Redact = (text: string) => string;

/** Finds the function that this process has for one team. */
export type FindRedact = (team: Team) => Redact | undefined;

export const lacksRedact = ({ name }: Team): ArtelError =>
  new ArtelError(
    "missing_tool",
    `Team "${name}" redacts its input with a function that this process does not have.`,
    "Give it the team's module, or send this through a server that has that.",
    { means: [{ setting: "program" }] },
  );

/** Its own error is not passed on, since that may quote the text. */
function checked(redact: Redact, { name }: Team): Redact {
  const failure = (what: string): ArtelError =>
    new ArtelError("invalid_team", `The redact function of team "${name}" ${what}.`, "It must return text, at once.");
  return (text) => {
    let redacted: unknown;
    try {
      redacted = redact(text);
    } catch {
      throw failure("threw an error");
    }
    if (typeof redacted !== "string") throw failure("returned no text");
    return redacted;
  };
}

/**
 * The teams of a run share its log, so all input passes through the functions of all of them.
 * @throws ArtelError if this process lacks one.
 */
export function redactionOf(find: FindRedact | undefined, ...teams: Team[]): Redact | undefined {
  const all = new Map<Redact, Redact>();
  for (const each of teams.flatMap((team) => teamsAtWork(topTeam(team)))) {
    const redact = find?.(each);
    if (redact) all.set(redact, checked(redact, each));
    else if (each.redacts) throw lacksRedact(each);
  }
  return all.size === 0 ? undefined : (text) => [...all.values()].reduce((rest, redact) => redact(rest), text);
}

/** A card's number may come as a number, and an address as a key. */
export function redactJson(value: Json, redact: Redact): Json {
  if (typeof value === "string") return redact(value);
  if (typeof value === "number") {
    const redacted = redact(String(value));
    return redacted === String(value) ? value : redacted;
  }
  if (Array.isArray(value)) return value.map((item) => redactJson(item, redact));
  if (!isJsonObject(value)) return value;
  const redacted = new Map<string, Json>();
  for (const [key, item] of Object.entries(value))
    redacted.set(
      freeName(redact(key), (name) => redacted.has(name), 2),
      redactJson(item, redact),
    );
  return Object.fromEntries(redacted);
}

/** A PDF's own bytes would still hold what its text has lost. */
function redactAttachment({ name, text, media }: Attachment, redact: Redact): Attachment {
  const redacted = text === undefined ? undefined : redact(text);
  return {
    name: redact(name),
    ...(redacted !== undefined && { text: redacted }),
    ...(media && redacted === text && { media }),
  };
}

type Words = Pick<Briefed, "request" | "constraints" | "attachments">;

export const redactBrief = ({ request, constraints, attachments }: Words, redact: Redact): Brief => ({
  request: redact(request),
  constraints: constraints.map((text) => redact(text)),
  attachments: attachments?.map((each) => redactAttachment(each, redact)),
});

/** Gives a command's own words as they are to be recorded. Undefined if it has none. */
export function wordsOf(command: Command): ((redact: Redact) => Partial<Command>) | undefined {
  switch (command.type) {
    case "start":
      return (redact) => redactBrief(command, redact);
    case "say":
    case "tell":
      return (redact) => ({ text: redact(command.text) });
    case "rework":
      return (redact) => ({ feedback: redact(command.feedback) });
    case "send":
      return command.data === true ? undefined : (redact) => ({ data: redactJson(command.data, redact) });
    case "reply": {
      const { reply } = command;
      if ("text" in reply) return (redact) => ({ reply: { text: redact(reply.text) } });
      const { reason } = reply;
      return reason ? (redact) => ({ reply: { ...reply, reason: redact(reason) } }) : undefined;
    }
    default:
      return undefined;
  }
}

export function withWords<Given extends Command>(command: Given, words: () => Partial<Command>): Given {
  const { id, by, byName, ...asked } = { byName: undefined, ...command };
  const recorded = words();
  const redacted = (): string => JSON.stringify({ ...asked, ...words() });
  // The hash of a short text would give away what was removed to whoever tries all numbers.
  const safeId = isRepeatable(id) ? repeatableId(nameOf(id), digest(withoutNumbering(redacted))) : id;
  return { ...command, ...recorded, id: safeId };
}
