import { Summary } from "../../schemas/summary.ts";
import { described, fieldList } from "./fields.mjs";
import { code, entry, list, memberList, page } from "./markdown.mjs";
import { commentOn, declarationOf, sourceOf } from "./source.mjs";

const ENTRIES = { artel: "packages/sdk/index.ts", "artel/testing": "packages/sdk/testing/index.ts" };

/** On one line, and without what only the compiler needs. */
const plain = (text) => text.replaceAll("readonly ", "").replace(/\s+/g, " ").replace(/;$/, "");

const textOf = ({ text }, node) => plain(text.slice(node.start, node.end));

function signature(file, name, { params, returnType }) {
  const parameters = params.map((parameter) => textOf(file, parameter));
  return `${name}(${parameters.join(", ")})${returnType ? textOf(file, returnType) : ""}`;
}

function member(file, node) {
  const term = node.params ? signature(file, node.key.name, node) : textOf(file, node);
  return entry(term, [], commentOn(file, node));
}

/** The type of a zod schema has that schema's fields. */
async function fieldsOf(file, name) {
  const schema = (await import(/* @vite-ignore */ `../../${file.path}`))[name];
  if (schema === Summary) return "[The command line](cli.md#the-summary) lists its fields.";
  return fieldList(described(schema, file.path, name, "output"), { depth: 1 });
}

async function section({ file, node, comment }) {
  const { name } = node.id;
  const head = [`### ${code(name)}`];
  const callable = node.init ?? node;
  if (callable.params) return [head, code(signature(file, name, callable)), comment];
  if (node.init) return [head, comment, await fieldsOf(file, name)];
  if (node.type === "TSTypeAliasDeclaration") return [head, code(textOf(file, node.typeAnnotation)), comment];
  const members = node.type === "TSInterfaceDeclaration" ? node.body.body.filter(({ computed }) => !computed) : [];
  return [head, comment, list(members, (each) => member(file, each))];
}

/** What an entry exports, and the other interfaces of the same files of the library, which its signatures name. */
function declarationsOf(path) {
  const names = sourceOf(path).statements.flatMap(({ specifiers }) => specifiers.map(({ local }) => local.name));
  const exported = names.map((name) => declarationOf(path, name));
  const files = new Set(exported.map(({ file }) => file).filter((file) => file.path.startsWith("packages/sdk/")));
  const beside = [...files].flatMap((file) =>
    file.statements
      .map(({ declaration }) => declaration)
      .filter((node) => node?.type === "TSInterfaceDeclaration" && !names.includes(node.id.name))
      .map((node) => declarationOf(file.path, node.id.name)),
  );
  const isCallable = ({ node }) => Boolean((node.init ?? node).params);
  return [...exported.filter(isCallable), ...exported.filter((each) => !isCallable(each)), ...beside];
}

const entryPoint = async ([name, path]) => [`## ${code(name)}`, await Promise.all(declarationsOf(path).map(section))];

export default page(
  "The library's exports",
  "This page lists all that the package exports. [The library](../library.md) shows how the parts fit together.",
  await Promise.all(Object.entries(ENTRIES).map(entryPoint)),
  "## Error codes",
  memberList("schemas/errors.ts", "ErrorCode"),
);
