import { BUILTINS, builtinTool, LISTABLE } from "../../packages/core/toolset/builtins.ts";
import { CAPS } from "../../schemas/caps.ts";
import { TeamFile } from "../../schemas/team-file.ts";
import { described, explainedIn, FORMS, fieldList, typeOf } from "./fields.mjs";
import { capList, code, entry, list, page } from "./markdown.mjs";
import { commentOf } from "./source.mjs";

const team = described(TeamFile, "schemas/team-file.ts", "TeamFile");

const paragraphsOf = ({ description }) => description.split("\n\n");

const hasSection = ([, schema]) => explainedIn(schema).length > 0;

/** A key that has a section keeps only its first paragraph, and leaves its own keys to that section. */
function shortened([key, schema]) {
  if (!hasSection([key, schema])) return [key, schema];
  return [key, { ...schema, description: `${paragraphsOf(schema)[0]} Its keys are [below](#${key}).` }];
}

const section = ([key, schema]) => [
  `## ${code(key)}`,
  explainedIn(schema).map((object) => fieldList(object, { isInput: true, depth: 1 })),
  paragraphsOf(schema).slice(1),
];

/** The advice that its error gives. */
function form([name, schema]) {
  const advice = schema.safeParse("").error.issues[0].message;
  return `- A ${name}: ${advice}.`;
}

function tool(name) {
  const { effect, description, parameters } = builtinTool(name);
  return entry(name, [typeOf(parameters), `effect ${code(effect)}`], description);
}

const keys = Object.entries(team.properties);
const given = Object.keys(BUILTINS).filter((name) => !LISTABLE.includes(name) && BUILTINS[name].description);

export default page(
  "The team file",
  "This page lists every key of a team. [How a team works](../teams.md) explains what they do together.",
  commentOf("schemas/team-file.ts", "TeamFile"),
  "## The team",
  fieldList({ ...team, properties: Object.fromEntries(keys.map(shortened)) }, { isInput: true, hasSections: true }),
  keys.filter(hasSection).map(section),
  "## Names and durations",
  list(Object.entries(FORMS), form),
  "## Built-in tools",
  "A role has these by listing them. Each is shown with its arguments, and with what a model is told of it.",
  list(LISTABLE, tool),
  "These come with a task's place in the team, and are not listed:",
  list(given, tool),
  "## Schemas",
  commentOf("packages/runtime/json-schema.ts", "validate"),
  "## Caps",
  commentOf("schemas/caps.ts", "CAPS"),
  capList("schemas/caps.ts", "CAPS", CAPS),
);
