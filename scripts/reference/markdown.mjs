import { formatDuration } from "../../schemas/duration.ts";
import { declarationOf, membersOf } from "./source.mjs";

export const code = (text) => `\`${text}\``;

export const oneOf = (choices) => new Intl.ListFormat("en-GB", { type: "disjunction" }).format(choices);

export const figure = (number) => number.toLocaleString("en-US");

/** A comment names another page by its path in the repository. */
const withLinks = (text) => text.replace(/(?<![`/])docs\/((?:\w+\/)?([\w-]+\.md))/g, "[$2](../$1)");

export function page(title, ...blocks) {
  const notice = "<!-- Written by `npm run reference`. Edit the source, and not this page. -->";
  return `${withLinks([`# ${title}`, notice, ...blocks.flat(Infinity).filter(Boolean)].join("\n\n"))}\n`;
}

export const indented = (text) => text.replace(/^(?=.)/gm, "  ");

/** One item of a list: a term, short facts about it, and what it means. */
export function entry(term, facts, meaning) {
  const known = facts.filter(Boolean).join("; ");
  const line = `${code(term)}${known && ` (${known})`}${meaning ? `: ${meaning}` : ""}`;
  return `- ${indented(line).trimStart()}`;
}

export const list = (items, itemOf) => items.map(itemOf).join("\n");

/** The keys or choices of a declaration, each with its comment. */
export const memberList = (path, name, factsOf = () => []) =>
  list(membersOf(declarationOf(path, name)), ({ name, comment }) => entry(name, factsOf(name), comment));

export const capList = (path, name, caps) =>
  memberList(path, name, (key) => [key.endsWith("Ms") ? formatDuration(caps[key]) : figure(caps[key])]);
