import type { KnowledgeService } from "../../../../packages/sdk/knowledge.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import type { SavedScript } from "../../../../schemas/types.ts";
import type { Command } from "../../action.ts";
import { printExact, printJson, table } from "../../output.ts";
import { knowledgeOf, show, showRemoval } from "./open.ts";

const OPERAND = ["<script>", "TEAM/ROLE/NAME, or a NAME that only one script has"] as const;

const idOf = ({ team, role, name }: SavedScript): string => `${team}/${role}/${name}`;

async function find(knowledge: KnowledgeService, written: string): Promise<SavedScript> {
  const matches = (await knowledge.listScripts()).filter((one) => written === one.name || written === idOf(one));
  const [script, another] = matches;
  if (!script) throw new ArtelError("not_found", `There is no script "${written}".`, "`artel script list` shows them.");
  if (!another) return script;
  const remedy = `Give one of these: ${matches.map(idOf).join(", ")}.`;
  throw new ArtelError("invalid_request", `Several scripts are named "${written}".`, remedy);
}

export function registerScript(program: Command): void {
  const script = program.command("script").description("see and remove the scripts that agents have saved");
  script
    .command("list")
    .description("list the saved scripts")
    .doesWith(knowledgeOf, async (knowledge, options) => {
      const scripts = await knowledge.listScripts();
      const rows = scripts.map((one) => [idOf(one), one.run, one.description]);
      show(options, scripts, () => (rows[0] ? table([["SCRIPT", "RUN", "DESCRIPTION"], ...rows]) : "No scripts."));
    });

  script
    .command("show")
    .description("print a script")
    .argument(...OPERAND)
    .doesWith(knowledgeOf, async (knowledge, { json }, written: string) => {
      const found = await find(knowledge, written);
      if (json) printJson(found);
      else printExact(found.script);
    });

  script
    .command("remove")
    .description("take a script away from its role; a task that has it keeps it")
    .argument(...OPERAND)
    .doesWith(knowledgeOf, async (knowledge, options, written: string) => {
      const { team, role, name } = await find(knowledge, written);
      showRemoval(options, await knowledge.removeScript(team, role, name));
    });
}
