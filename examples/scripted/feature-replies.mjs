// Scripted replies for the shop of examples/feature, with that folder's team or the built-in one.
// The coder's first version has two defects, on purpose: one that its tests catch, and one that only the reviewer does.
import { readFileSync } from "node:fs";

const source = (name) => readFileSync(new URL(`${name}.txt`, import.meta.url), "utf8");
const read = (...paths) => paths.map((path) => ["read_file", { path }]);
const edit = (path, old, replacement) => ["edit_file", { path, old, new: replacement }];
const finish = (result) => [["finish", { result, assumptions: ["A day runs from midnight to midnight in UTC."] }]];

const ACCOUNT = `Added \`node src/cli.js export [--from DAY] [--to DAY]\`.
- src/export.js: CSV in UTF-8 with a byte order mark, separated by semicolons, filtered by day.
- src/cli.js: the export command.
- test/export.test.js: its tests.`;

const USAGE = "# Export\n\n`node src/cli.js export --from 2025-03-01` prints CSV.\n";

const QUOTING = `const field = (value) => (/[;"\\r\\n]/.test(value) ? \`"\${value.replaceAll('"', '""')}"\` : value);

/** Spreadsheets`;

const QUOTING_TEST = `test("a field with a semicolon or a quote is quoted", () => {
  assert.match(exportCsv(orders), /;"Nuts; Bolts & Co";/);
  assert.match(exportCsv(orders), /;"Артель ""Север""";/);
});

test("a day that`;

const researcher = [
  [["list_files", {}]],
  read("src/orders.js", "src/cli.js", "data/orders.json"),
  "Commands are entries of `commands` in src/cli.js and return their output. src/orders.js has loadOrders and " +
    "formatMoney. In data/orders.json, placedAt is a time in UTC and names are not all ASCII. Tests use node:test.",
];

const coder = [
  [
    ["write_file", { path: "src/export.js", content: source("export.js") }],
    ["write_file", { path: "test/export.test.js", content: source("export.test.js") }],
    edit(
      "src/cli.js",
      "import {",
      'import { parseArgs } from "node:util";\nimport { exportCsv } from "./export.js";\nimport {',
    ),
    edit(
      "src/cli.js",
      "  revenue:",
      '  export: (args) => {\n    const day = { type: "string" };\n' +
        "    return exportCsv(loadOrders(), parseArgs({ args, options: { from: day, to: day } }).values);\n  },\n  revenue:",
    ),
  ],
  finish(ACCOUNT),
  // Sent back by the tests.
  [edit("src/export.js", "order.placedAt <= to", "dayOf(order) <= to")],
  finish(ACCOUNT),
  // Sent back by the reviewer.
  [
    edit("src/export.js", "/** Spreadsheets", QUOTING),
    edit("src/export.js", 'row.join(";")', 'row.map(String).map(field).join(";")'),
    edit("test/export.test.js", 'test("a day that', QUOTING_TEST),
  ],
  finish(ACCOUNT),
];

/** The reader of docs/repository.md may ask its question and send the work back in either order. */
function followUp(latest) {
  if (latest.includes("Why semicolons?")) return "Spreadsheets in many countries take a comma for the decimal point.";
  if (latest.includes("Explain the command")) return [["write_file", { path: "EXPORT.md", content: USAGE }]];
  if (latest.includes("EXPORT.md")) return finish(`${ACCOUNT}\n- EXPORT.md: how to use it.`);
  throw new Error("These scripted replies answer only the messages of docs/repository.md.");
}

const reviewer = (text) => [
  read("src/export.js", "data/orders.json"),
  text.includes("const field =")
    ? [["review", { verdict: "accept", feedback: "Fields are quoted, and both ends of the range are tested." }]]
    : [["review", { verdict: "rework", feedback: 'Fields are not quoted: "Nuts; Bolts & Co" splits in two.' }]],
];

const EVIDENCE = [
  "src/cli.js has the export command, with --from and --to.",
  'The test "both the first and the last day are included" passes.',
  'The test "it is UTF-8 with a byte order mark" passes.',
  'src/export.js joins fields with ";" and quotes those that hold one.',
];

const checker = [
  [...read("src/cli.js"), ["read_result", { task: "test" }]],
  [["verify", { checks: EVIDENCE.map((evidence, index) => ({ id: `R${index + 1}`, met: true, evidence })) }]],
];

/** Every role gets the same model name, so a role is known by the tools that it is offered. */
export function featureReply({ tools, turn, text, latest }) {
  // That is how `artel doctor` tries a model.
  if (tools.includes("ping")) return turn === 0 ? [["ping", { word: "ready" }]] : "Ready.";
  const scripts = { verify: checker, review: reviewer(text), write_file: coder, read_file: researcher };
  const [, script] = Object.entries(scripts).find(([tool]) => tools.includes(tool)) ?? [];
  if (!script) throw new Error("These scripted replies are for the teams of docs/repository.md and examples/feature.");
  if (script === coder && turn >= coder.length) return followUp(latest);
  if (turn >= script.length) throw new Error(`The script has no reply for turn ${turn + 1}.`);
  return script[turn];
}
