import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Problem } from "../../../packages/core/index.ts";
import { SourceDocument } from "../../../packages/teams/document.ts";
import { readTextFile } from "../../../packages/teams/text-file.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { CasesFile } from "../../../schemas/cases.ts";

/** Its paths come back absolute. */
export async function loadCases(path: string): Promise<CasesFile> {
  const text = await readTextFile(path, { what: "file of cases", maxBytes: CAPS.teamFileBytes });
  const document = /\.[ct]sv$/i.test(path)
    ? new (await import("./table.ts")).CasesTable(text, path)
    : new SourceDocument(text, path, "invalid_request");
  const file = document instanceof SourceDocument ? document.parse(CasesFile) : document.read();
  const beside = (written: string | undefined): string | undefined => written && resolve(dirname(path), written);
  const cases = file.cases.map((each) => ({ ...each, files: beside(each.files) }));
  const problems = [] as Problem[];
  const names = new Set<string>();
  for (const [index, { name, request, from, files }] of cases.entries()) {
    if (names.has(name)) problems.push({ path: ["cases", index, "name"], message: "An earlier case has this name." });
    names.add(name);
    if (request === undefined && from === undefined)
      problems.push({ path: ["cases", index], message: 'A case needs a "request", or a run to take it "from".' });
    if (files && !statSync(files, { throwIfNoEntry: false })?.isDirectory())
      problems.push({ path: ["cases", index, "files"], message: `${files} is no folder.` });
  }
  if (problems.length > 0) throw document.error(problems);
  return { ...file, cases, team: beside(file.team) };
}
