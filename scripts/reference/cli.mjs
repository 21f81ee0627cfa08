import { Summary } from "../../schemas/summary.ts";
import { EXIT_CODES, KAFKA_VARIABLES, VARIABLES } from "../../services/cli/help-topics.ts";
import { createProgram } from "../../services/cli/program.ts";
import { described, fieldList } from "./fields.mjs";
import { code, entry, list, oneOf, page } from "./markdown.mjs";
import { commentOf } from "./source.mjs";

const program = createProgram("");

/** Help is plain text, and begins in lower case. */
function prose(text) {
  const marked = text.replace(/`[^`]*`|(?<![\w-])(--?[a-z][\w-]*|[A-Z]+_[A-Z_]*)/g, (all, word) =>
    word ? code(word) : all,
  );
  return marked.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/^.*[^.\n](?=\n|$)/, "$&.");
}

const factsOf = ({ argChoices, mandatory, defaultValue, envVar }) => [
  argChoices && oneOf(argChoices.map(code)),
  mandatory && "required",
  ![undefined, false].includes(defaultValue) && `default ${code(defaultValue)}`,
  envVar && `or ${code(envVar)}`,
];

const operand = (argument) =>
  (argument.required ? `<${argument.name()}>` : `[${argument.name()}]`) + (argument.variadic ? "..." : "");

const inputsOf = ({ registeredArguments, options }) =>
  list([...registeredArguments.filter(({ description }) => description), ...options], (input) =>
    entry(input.flags ?? operand(input), factsOf(input), prose(input.description)),
  );

const pathOf = (command) => (command.parent ? [...pathOf(command.parent), command.name()] : [command.name()]);

function section(command) {
  const [summary, ...details] = prose(command.description()).split("\n\n");
  const usage = [...pathOf(command), ...command.registeredArguments.map(operand)].join(" ");
  return [`### ${code(usage)}`, summary, inputsOf(command), details, command.commands.map(section)];
}

const group = (heading) => [
  `## ${heading.replace(/:$/, "")}`,
  program.commands.filter((command) => command.helpGroup() === heading).map(section),
];

const topic = ({ title, entries }) => [
  `## ${title}`,
  list(Object.entries(entries), ([name, meaning]) => entry(name, [], prose(meaning))),
];

export default page(
  "The command line",
  "This page lists every command and option of `artel`, as `artel COMMAND --help` does.",
  program.description(),
  "## Options of every command",
  "They may come before or after the command.",
  inputsOf(program),
  [...new Set(program.commands.map((command) => command.helpGroup()))].map(group),
  [EXIT_CODES, VARIABLES, KAFKA_VARIABLES].map(topic),
  "## The summary",
  commentOf("schemas/summary.ts", "Summary"),
  fieldList(described(Summary, "schemas/summary.ts", "Summary", "output"), { depth: 1 }),
);
