// What can be known of a step's result before a run, from the schemas that its team declares.
import { isJsonObject, own } from "../../../schemas/json.ts";
import type { Json, JsonObject, Step, Team } from "../../../schemas/types.ts";
import { choices, quote } from "../text.ts";
import { follow } from "../toolset/pointer.ts";
import { resultStep } from "./root-steps.ts";

export interface Shape {
  readonly schema: JsonObject | undefined;
  /** How many lists lie around what the schema describes: one for each step with `each` that it passes through. */
  readonly lists: number;
  /** What a message calls the schema. */
  readonly subject: string;
}

/** A schema, inside the one that its references lead into. */
export interface Part {
  readonly schema: JsonObject | undefined;
  readonly root: JsonObject;
}

const MAX_REFERENCES = 16;

export function partAt(schema: Json | undefined, root: JsonObject): Part {
  let found = schema;
  for (let hops = 0; hops < MAX_REFERENCES && isJsonObject(found) && typeof found.$ref === "string"; hops++)
    found = found.$ref.startsWith("#") ? follow(root, found.$ref.slice(1)) : undefined;
  return { schema: isJsonObject(found) ? found : undefined, root };
}

export const allows = ({ type }: JsonObject, wanted: string): boolean =>
  type === undefined || [type].flat().includes(wanted);

/** What a schema says of one key or place of a value, or why there can be none. */
export function stepInto({ schema = {}, root }: Part, key: string): Part | { readonly problem: string } {
  if (/^\d+$/.test(key) && allows(schema, "array")) return partAt(schema.prefixItems ? undefined : schema.items, root);
  if (!allows(schema, "object"))
    return { problem: `before ${quote(key)} it has the type ${JSON.stringify(schema.type)}.` };
  const properties = isJsonObject(schema.properties) ? schema.properties : {};
  const isClosed = schema.additionalProperties === false && !schema.patternProperties;
  const inner = own(properties, key);
  return inner === undefined && isClosed
    ? { problem: `it has no ${quote(key)}. ${choices(key, Object.keys(properties))}` }
    : partAt(inner, root);
}

export const keysOf = (pointer: string): string[] =>
  pointer
    .split("/")
    .slice(1)
    .map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));

/** The schema at a pointer into the result of the step `from`, or why there can be nothing there. */
export function lookInto(
  { schema: root = {}, lists, subject }: Shape,
  from: string,
  pointer: string,
): Part | { readonly problem: string } {
  const keys = keysOf(pointer);
  if (keys.slice(0, lists).some((key) => !/^\d+$/.test(key)))
    return { problem: `The result of "${from}" is a list, so a path into it starts with a number, such as /0.` };
  if (keys.length < lists) return { schema: { type: "array" }, root };
  let part = partAt(root, root);
  for (const key of keys.slice(lists)) {
    // Text may be JSON, which a pointer reads.
    if (part.schema === root && root.type === "string") return { schema: undefined, root };
    const found = stepInto(part, key);
    if ("problem" in found) return { problem: `${subject} rules out ${pointer}: ${found.problem}` };
    part = found;
  }
  return part;
}

/** Follows a step of another team to the role that gives that team's result. */
export function shapeOf(written: Step, top: Team): Shape {
  let step: Step | undefined = written;
  let team = top;
  let lists = 0;
  // A team that came in a command may include itself.
  const passed = new Set<Team>();
  while (step) {
    if (step.each) lists++;
    const child: Team | undefined = own(top.teams ?? {}, step.team ?? "");
    if (!child || passed.has(child)) break;
    passed.add(child);
    team = child;
    step = child.plan?.find(({ id }) => id === resultStep(child)) ?? { id: "lead", role: child.lead };
  }
  const { role = "" } = step ?? {};
  const subject = `The "output" of the role "${role}"${team === top ? "" : ` of the team "${team.name}"`}`;
  return { schema: own(team.roles, role)?.output, lists, subject };
}
