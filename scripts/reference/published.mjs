import { declarationOf, membersOf, withComments } from "./source.mjs";

const DECLARED = {
  "team-file": ["schemas/team-file.ts", "TeamFile"],
  summary: ["schemas/summary.ts", "Summary"],
  event: ["schemas/events.ts", "Envelope"],
};

function declarationFor(name) {
  if (name in DECLARED) return declarationOf(...DECLARED[name]);
  return membersOf(declarationOf("schemas/events.ts", "EVENT_DATA")).find((type) => `events/${type.name}` === name);
}

/** Adds its doc comments to a file of `schemas/json`, where editors show them. */
export function describePublished(name, schema) {
  const declared = declarationFor(name);
  return { description: declared?.comment, ...withComments(schema, declared) };
}
