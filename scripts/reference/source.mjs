// Reads declarations and their doc comments. As comments, descriptions cost a start nothing and reach no model.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseSync } from "rolldown/utils";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const files = new Map();

/** By its path from the top of the repository. */
export function sourceOf(path) {
  if (!files.has(path)) {
    const text = readFileSync(join(ROOT, path), "utf8");
    const { program, comments } = parseSync(path, text);
    files.set(path, { path, text, comments, statements: program.body });
  }
  return files.get(path);
}

/** Each paragraph and each item of a list becomes one line. Examples are left out, since no test runs them. */
export function commentOn({ text, comments }, node) {
  const comment = comments.findLast(({ end }) => end <= node.start);
  if (!comment?.value.startsWith("*") || !/^[\s|]*$/.test(text.slice(comment.end, node.start))) return undefined;
  const [prose] = comment.value.replace(/^ *\* ?/gm, "").split("@example");
  return prose.trim().replace(/(?<!\n)\n(?!\n|- ) */g, " ");
}

/** Follows imports and re-exports among the project's own files. Of a value and a type with one name, it finds the first. */
export function declarationOf(path, name) {
  const file = sourceOf(path);
  for (const statement of file.statements) {
    const inner = statement.declaration ?? statement;
    const node = inner.declarations?.[0] ?? inner;
    if (node.id?.name === name) return { file, node, comment: commentOn(file, statement) };
    const from = statement.source?.value;
    if (from?.startsWith(".") && statement.specifiers?.some(({ local }) => local.name === name))
      return declarationOf(join(dirname(path), from), name);
  }
  return undefined;
}

export function commentOf(path, name) {
  const comment = declarationOf(path, name)?.comment;
  if (!comment) throw new Error(`${path} has no doc comment on ${name}.`);
  return comment;
}

/** The arguments of these are values, and not schemas. */
const TAKE_VALUES = ["omit", "pick", "partial", "default", "prefault"];

/** The keys that an expression spells out or inherits, or the choices that it lists, each with its comment. */
export function membersOf({ file, node }) {
  const within = (...nodes) => nodes.flatMap((each) => (each ? membersOf({ file, node: each }) : []));
  switch (node.type) {
    case "Identifier": {
      const declared = declarationOf(file.path, node.name);
      return declared ? membersOf(declared) : [];
    }
    case "Literal":
      return [{ name: node.value, comment: commentOn(file, node), file, node: {} }];
    case "Property":
    case "TSPropertySignature": {
      const named = node.shorthand ? declarationOf(file.path, node.key.name) : undefined;
      const comment = commentOn(file, node) ?? named?.comment;
      return [{ name: node.key.name ?? node.key.value, comment, file, node: node.value ?? {} }];
    }
    case "CallExpression":
      return within(node.callee, ...(TAKE_VALUES.includes(node.callee.property?.name) ? [] : node.arguments));
    case "VariableDeclarator":
      return within(node.init);
    case "TSTypeAliasDeclaration":
      return within(node.typeAnnotation);
    case "TSInterfaceDeclaration":
      return within(...node.body.body);
    default: {
      const parts = node.properties ?? node.elements ?? node.types ?? [];
      return within(node.object, node.argument, node.expression, node.literal, ...parts);
    }
  }
}

/** A copy of a JSON Schema, in which each key has the comment of the declaration that it was made from. */
export function withComments(schema, declared) {
  if (typeof schema !== "object" || !declared) return schema;
  const copy = { ...schema };
  for (const key of ["items", "additionalProperties"]) if (key in copy) copy[key] = withComments(copy[key], declared);
  for (const key of ["anyOf", "oneOf"])
    if (key in copy) copy[key] = copy[key].map((one) => withComments(one, declared));
  if (!copy.properties) return copy;
  const members = membersOf(declared);
  const described = Object.entries(copy.properties).map(([key, value]) => {
    const member = members.findLast(({ name }) => name === key);
    return [key, { ...(member?.comment && { description: member.comment }), ...withComments(value, member) }];
  });
  return { ...copy, properties: Object.fromEntries(described) };
}
