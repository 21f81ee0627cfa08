import type { Playbook, PlaybookStep } from "../../../../schemas/types.ts";
import type { Command, GlobalOptions } from "../../action.ts";
import { note, oneLine, printExact, printJson, table } from "../../output.ts";
import { checkOptions, knowledgeOf, loadFiles, show, showRemoval, verbOf } from "./open.ts";

function describeStep({ id, goal, actions, tools, success, check = "" }: PlaybookStep, index: number): string {
  const fields = Object.entries({ actions, tools: tools.join(", "), success, check })
    .filter(([, value]) => value.length > 0)
    .map(([label, value]) => `   ${label.padEnd(9)}${[value].flat().join("\n").replaceAll("\n", "\n".padEnd(13))}`);
  return [`${index + 1}. ${id}: ${goal}`, ...fields].join("\n");
}

function adviseOnDraft({ name, steps }: Playbook): void {
  const bare = steps.filter(({ tools }) => tools.length === 0).map(({ id }) => id);
  if (bare.length > 0) note(`warning: These steps name no tools, so an agent cannot act in them: ${bare.join(", ")}.`);
  note(`This is a draft. To edit it: artel playbook export ${name} > ${name}.yaml, and then import that file.`);
}

export function registerPlaybook(program: Command): void {
  const playbook = program.command("playbook").description("keep instructions that agents get one step at a time");
  playbook
    .command("import <file>")
    .description("add or replace a playbook: YAML or JSON, or a draft from the headings of a Markdown file")
    .option("--name <name>", "store it under this name")
    .doesWith(knowledgeOf, async (knowledge, options: GlobalOptions & { name?: string }, file: string) => {
      const { isMarkdown, readPlaybookFile } = await loadFiles();
      const { Playbook } = await import("../../../../schemas/playbook.ts");
      const written = await readPlaybookFile(file);
      const named = checkOptions(Playbook, { ...written, name: options.name ?? written.name });
      const changes = await knowledge.putPlaybook(named);
      const steps = named.steps.map(({ id }) => id).join(", ");
      show(options, changes, () => `${verbOf(changes)} the playbook ${named.name}. Its steps: ${steps}.`);
      if (isMarkdown(file)) adviseOnDraft(named);
    });

  playbook
    .command("list")
    .description("list the playbooks")
    .doesWith(knowledgeOf, async (knowledge, options) => {
      const entries = await knowledge.listPlaybooks();
      const rows = entries.map(({ name, steps, memories, at }) => [name, steps, memories, at]);
      show(options, entries, () =>
        rows.length > 0
          ? table([["PLAYBOOK", "STEPS", "MEMORIES", "IMPORTED"], ...rows])
          : "There are no playbooks. Add one with `artel playbook import FILE`.",
      );
    });

  playbook
    .command("show <name>")
    .description("show a playbook's steps")
    .doesWith(knowledgeOf, async (knowledge, options, name: string) => {
      const found = await knowledge.playbook(name);
      show(options, found, () => [found.name, ...found.steps.map(describeStep)].join("\n\n"));
    });

  playbook
    .command("export <name>")
    .description("print a playbook as a file that `import` reads")
    .doesWith(knowledgeOf, async (knowledge, { json }, name: string) => {
      const found = await knowledge.playbook(name);
      if (json) printJson(found);
      else printExact((await loadFiles()).toYaml(found));
    });

  playbook
    .command("search <words...>")
    .description("find steps, in all playbooks")
    .doesWith(knowledgeOf, async (knowledge, options, words: string[]) => {
      const found = await knowledge.searchInstructions(words.join(" "));
      const rows = found.map(({ playbook: name, id, goal }) => [name, id, oneLine(goal)]);
      show(options, found, () => (rows[0] ? table([["PLAYBOOK", "STEP", "GOAL"], ...rows]) : "No step matches."));
    });

  playbook
    .command("remove <name>")
    .description("remove a playbook; its memories stay")
    .doesWith(knowledgeOf, async (knowledge, options, name: string) =>
      showRemoval(options, await knowledge.removePlaybook(name)),
    );
}
