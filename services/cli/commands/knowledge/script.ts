import type { KnowledgeService } from "../../../../packages/sdk/knowledge.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import { scopeText, scriptPath } from "../../../../schemas/scope-text.ts";
import type { SavedScript } from "../../../../schemas/types.ts";
import type { Command } from "../../action.ts";
import { printExact, printJson, table } from "../../output.ts";
import { knowledgeOf, show, showRemoval } from "./open.ts";

const OPERAND = [
  "<script>",
  "TEAM/ROLE/NAME, or a NAME that only one role has; with @RUN, the one that it saved",
] as const;

/** The scripts of one role and name: one for each context, unless a run is given. */
async function find(
  knowledge: KnowledgeService,
  written: string,
): Promise<{ script: SavedScript; matches: SavedScript[]; run: string | undefined }> {
  const [, name, run] = /^([^@]*)(?:@(.*))?$/s.exec(written) ?? [];
  const matches = (await knowledge.listScripts()).filter(
    (one) => (name === one.name || name === scriptPath(one)) && (run === undefined || run === one.run),
  );
  const [script] = matches;
  if (!script) throw new ArtelError("not_found", `There is no script "${written}".`, "`artel script list` shows them.");
  const paths = [...new Set(matches.map(scriptPath))];
  if (paths.length > 1) throw several(written, paths);
  return { script, matches, run };
}

const several = (written: string, choices: readonly string[]): ArtelError =>
  new ArtelError(
    "invalid_request",
    `Several scripts are named "${written}".`,
    `Give one of these: ${choices.join(", ")}.`,
  );

export function registerScript(program: Command): void {
  const script = program.command("script").description("see and remove the scripts that agents have saved");
  script
    .command("list")
    .description("list the saved scripts")
    .doesWith(knowledgeOf, async (knowledge, options) => {
      const scripts = await knowledge.listScripts();
      const rows = scripts.map((one) => [scriptPath(one), one.run, one.description, scopeText(one)]);
      show(options, scripts, () =>
        rows[0] ? table([["SCRIPT", "RUN", "DESCRIPTION", "FOR"], ...rows]) : "No scripts.",
      );
    });

  script
    .command("show")
    .description("print a script")
    .argument(...OPERAND)
    .doesWith(knowledgeOf, async (knowledge, { json }, written: string) => {
      const { script: found, matches, run } = await find(knowledge, written);
      if (matches.length > 1 && run === undefined)
        throw several(
          written,
          matches.map((one) => `${scriptPath(one)}@${one.run}`),
        );
      if (json) printJson(found);
      else printExact(found.script);
    });

  script
    .command("remove")
    .description("take a script away from its role; a task that has it keeps it")
    .argument(...OPERAND)
    .doesWith(knowledgeOf, async (knowledge, options, written: string) => {
      const { script: found, run } = await find(knowledge, written);
      showRemoval(options, await knowledge.removeScript(found.team, found.role, found.name, run));
    });
}
