import { Envelope, EVENT_DATA } from "../../schemas/events.ts";
import { described, fieldList, jsonSchemaOf } from "./fields.mjs";
import { code, memberList, page } from "./markdown.mjs";
import { commentOf, declarationOf, membersOf, withComments } from "./source.mjs";

const FILE = "schemas/events.ts";

const types = membersOf(declarationOf(FILE, "EVENT_DATA"));

const familyOf = ({ name }) => name.split(".")[0];

function event(type) {
  if (!type.comment) throw new Error(`${FILE} has no doc comment on "${type.name}".`);
  return [`### ${code(type.name)}`, type.comment, fieldList(withComments(jsonSchemaOf(EVENT_DATA[type.name]), type))];
}

const family = (name) => [`## ${code(`${name}.*`)}`, types.filter((type) => familyOf(type) === name).map(event)];

export default page(
  "Events",
  "All that a run does is in its log. This page lists each type of event with the fields of its `data`, " +
    "and [`schemas/json/events`](../../schemas/json/events) has their whole schemas.",
  "## Every event",
  commentOf(FILE, "Envelope"),
  fieldList(described(Envelope, FILE, "Envelope")),
  [...new Set(types.map(familyOf))].map(family),
  "## Why a task or a run fails",
  memberList("schemas/outcome.ts", "FailureCode"),
);
