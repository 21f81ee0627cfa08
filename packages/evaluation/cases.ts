import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { CAPS } from "../../schemas/caps.ts";
import { type Case, CasesFile } from "../../schemas/cases.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Team } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { choices, quote } from "../core/text.ts";
import { BUILTINS } from "../core/toolset/builtins.ts";
import { SourceDocument } from "../teams/document.ts";
import { readTextFile } from "../teams/text-file.ts";

/** Its paths come back absolute. */
export async function loadCases(path: string): Promise<CasesFile> {
  const text = await readTextFile(path, { what: "file of cases", maxBytes: CAPS.teamFileBytes });
  const document = new SourceDocument(text, path, "invalid_request");
  const file = document.parse(CasesFile);
  const beside = (written: string | undefined): string | undefined => written && resolve(dirname(path), written);
  const cases = file.cases.map((each) => ({ ...each, files: beside(each.files) }));
  const [problems, names] = [[] as Problem[], new Set<string>()];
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

/** A misspelt name would make `calls: { refnud: 0 }` hold. MCP tools and scripts are known only once a run is at work. */
export function refuseUnknownTools({ name, tools, live, expect }: Case, teams: readonly Team[]): void {
  const roles = teams.flatMap((team) => Object.entries(team.roles));
  if (roles.some(([, role]) => role.tools.includes("save_script"))) return;
  const known = [
    ...Object.keys(BUILTINS),
    ...teams.flatMap((team) => Object.keys(team.tools)),
    ...roles.flatMap(([role, { agent }]) => (agent ? role : [])),
  ];
  const servers = teams.flatMap((team) => Object.keys(team.mcp));
  const named = [...Object.keys(tools), ...live, ...Object.keys(expect.calls)];
  const unknown = named.find(
    (tool) => !known.includes(tool) && !servers.some((server) => tool.startsWith(`${server}_`)),
  );
  if (unknown !== undefined)
    throw new ArtelError(
      "invalid_request",
      `The case ${quote(name)} names ${quote(unknown)}, which no team has.`,
      choices(unknown, known),
    );
}
