// Searching a git repository of 20,000 files of 100 lines. Each search is a run's one tool step, through the library and
// the real log, timed from the call of `run` to its summary. Ripgrep looks for the same lines in turn with it, with
// output to a pipe, so both meet the same load.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { rgPath } from "@vscode/ripgrep";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { atMost, medianOf, timeMs } from "./support/figures.mjs";

const FOLDERS = 400;
const FILES_EACH = 50;
const LINES = 100;
/** One file in each tenth folder has the line that is looked for. */
const MATCHES = FOLDERS / 10;
const SEARCHES = [
  { name: "word", what: "a word", pattern: "parseInvoice", flags: [] },
  { name: "pattern", what: "a pattern", pattern: "(?i)function\\s+\\w+invoice\\(", flags: [] },
  { name: "around", what: "a look-behind", pattern: "(?<=function )parse\\w+", flags: ["--pcre2"] },
  { name: "common", what: "a line of every file", pattern: "value99 ", flags: [], isCommon: true },
];

function makeRepository(workspace) {
  for (let folder = 0; folder < FOLDERS; folder++) {
    const path = join(workspace, `package-${folder % 20}`, `module-${folder}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < FILES_EACH; file++) {
      const lines = Array.from({ length: LINES }, (_, n) => `export const value${n} = compute(${folder}, ${file});\n`);
      if (file === 0 && folder % 10 === 0) lines.push("export function parseInvoice(text) {}\n");
      writeFileSync(join(path, `file-${file}.js`), lines.join(""));
    }
  }
  writeFileSync(join(workspace, ".gitignore"), "node_modules/\ndist/\n*.log\n");
  for (const command of ["init -q", "add -A"]) execFileSync("git", command.split(" "), { cwd: workspace });
}

export default async function ({ scratch }) {
  const workspace = join(scratch, "workspace");
  makeRepository(workspace);
  const teams = SEARCHES.map(({ name, pattern }) =>
    defineTeam({ name, plan: [{ id: "search", tool: "search_files", args: { pattern } }] }),
  );
  const artel = await openArtel({ data: join(scratch, "data"), teams });
  const timed = (search, isCommon) =>
    timeMs(async () => {
      const found = await search();
      const isRight = isCommon ? found?.includes("value99 =") : found?.match(/parseInvoice/g)?.length === MATCHES;
      if (!isRight) throw new Error(`A search found other lines: ${found}`);
    });
  const rows = [];
  for (const { name, what, pattern, flags, isCommon } of SEARCHES) {
    const ours = async () => (await artel.run({ team: name, request: "Search.", workspace })).output;
    const theirs = async () =>
      (
        await promisify(execFile)(rgPath, [...flags, "--line-number", pattern, "."], {
          cwd: workspace,
          maxBuffer: Infinity,
        })
      ).stdout;
    const ratio = await medianOf(9, async () => (await timed(ours, isCommon)) / (await timed(theirs, isCommon)));
    rows.push(atMost(`Searching 20,000 files for ${what}, against ripgrep`, ratio, 2));
  }
  await artel.close();
  return rows;
}
