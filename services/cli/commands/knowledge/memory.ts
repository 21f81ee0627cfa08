import type { KnowledgeService } from "../../../../packages/sdk/knowledge.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import { scopeText } from "../../../../schemas/scope-text.ts";
import type { Memory, MemoryQuery } from "../../../../schemas/types.ts";
import { type Command, type GlobalOptions, wholeNumber } from "../../action.ts";
import { note, oneLine, printExact, printJson, table } from "../../output.ts";
import { checkOptions, knowledgeOf, loadFiles, show, showRemoval, verbOf } from "./open.ts";

type Options = GlobalOptions & Pick<MemoryQuery, "playbook" | "step" | "limit">;

const loadSchemas = (): Promise<typeof import("../../../../schemas/knowledge.ts")> =>
  import("../../../../schemas/knowledge.ts");

const placeOf = async ({ playbook, step }: Options): Promise<MemoryQuery> =>
  checkOptions((await loadSchemas()).MemoryQuery, { playbook, step });

const withPlace = (command: Command, meaning: string = "only those of this"): Command =>
  command.option("--playbook <name>", `${meaning} playbook`).option("--step <id>", `${meaning} step`);

const sourceOf = ({ run }: Memory): string => (run === null ? "a person" : `run ${run}`);

function showMemories(options: GlobalOptions, memories: readonly Memory[]): void {
  const rowOf = (one: Memory): string[] => [one.id, one.playbook, one.step, sourceOf(one), one.tldr, scopeText(one)];
  show(options, memories, () =>
    memories[0] ? table([["ID", "PLAYBOOK", "STEP", "FROM", "TLDR", "FOR"], ...memories.map(rowOf)]) : "No memories.",
  );
}

/** A misspelt name cannot be told from that of a playbook file, so it is not refused. */
async function warnOfUnknown(knowledge: KnowledgeService, playbooks: readonly string[]): Promise<void> {
  const stored = new Set((await knowledge.listPlaybooks()).map(({ name }) => name));
  for (const name of playbooks.filter((one) => !stored.has(one))) {
    note(`note: No playbook ${name} has been imported. Its memories serve a playbook file with that name.`);
  }
}

export function registerMemory(program: Command): void {
  const memory = program.command("memory").description("keep notes that carry over from run to run");
  memory
    .command("add")
    .description("add a memory, or replace the one with the same tldr")
    .requiredOption("--playbook <name>", "the playbook's name")
    .requiredOption("--step <id>", "the step on which agents are shown it")
    .requiredOption("--tldr <text>", "the line that they are shown")
    .option("--detail <text>", "what `recall` adds")
    .doesWith(knowledgeOf, async (knowledge, options: Options & { tldr: string; detail?: string }) => {
      const { playbook, step, tldr, detail } = options;
      const written = checkOptions((await loadSchemas()).NewMemory, { playbook, step, tldr, detail });
      const changes = await knowledge.putMemories([written]);
      show(options, changes, () => `${verbOf(changes)} the memory ${changes.ids[0]}.`);
      await warnOfUnknown(knowledge, [written.playbook]);
    });

  withPlace(memory.command("import"), "file the entries that name none under this")
    .description("add many memories from a YAML, JSON or JSON Lines file")
    .argument("<file>")
    .doesWith(knowledgeOf, async (knowledge, options: Options, file: string) => {
      const { changes, playbooks } = await (await loadFiles()).importMemories(knowledge, file, await placeOf(options));
      const { added, replaced, unchanged } = changes;
      show(options, changes, () => `${added} added, ${replaced} replaced, ${unchanged} unchanged.`);
      await warnOfUnknown(knowledge, playbooks);
    });

  withPlace(memory.command("list"))
    .description("list memories, newest first")
    .option("--limit <count>", "at most this many", wholeNumber(1))
    .doesWith(knowledgeOf, async (knowledge, options: Options) => {
      const { allMemories } = await loadFiles();
      showMemories(options, await allMemories(knowledge, { ...(await placeOf(options)), limit: options.limit }));
    });

  withPlace(memory.command("search"))
    .description("find memories, best match first")
    .argument("<words...>")
    .option("--limit <count>", "at most this many", wholeNumber(1, 1000), 20)
    .doesWith(knowledgeOf, async (knowledge, options: Options, words: string[]) => {
      const query = { ...(await placeOf(options)), query: words.join(" "), limit: options.limit };
      showMemories(options, (await knowledge.listMemories(query)).memories);
    });

  memory
    .command("show <id>")
    .description("show a memory with its detail")
    .doesWith(knowledgeOf, async (knowledge, options, id: string) => {
      const found = await knowledge.memory(id);
      const { tldr, playbook, step, at, detail } = found;
      const origin = `${playbook}, step ${step}; from ${sourceOf(found)} at ${at}`;
      show(options, found, () => `${tldr}\n${origin}\nFor ${oneLine(scopeText(found))}\n\n${detail}`);
    });

  withPlace(memory.command("export"))
    .description("print memories as a file that `import` reads")
    .doesWith(knowledgeOf, async (knowledge, options: Options) => {
      const { allMemories, forExport, toYaml } = await loadFiles();
      const entries = forExport(await allMemories(knowledge, await placeOf(options)));
      if (options.json) printJson(entries);
      else printExact(toYaml(entries));
    });

  withPlace(memory.command("remove"), "all those of this")
    .description("remove one memory, or all those of a playbook or of one of its steps")
    .argument("[id]")
    .doesWith(knowledgeOf, async (knowledge, options: Options, id: string | undefined) => {
      const { playbook, step } = await placeOf(options);
      if (id && !playbook && !step) return showRemoval(options, await knowledge.removeMemory(id));
      if (playbook && id === undefined) return showRemoval(options, await knowledge.removeMemories(playbook, step));
      const remedy = "Give either a memory's id, or --playbook with or without --step.";
      throw new ArtelError("invalid_request", "It is not clear what to remove.", remedy);
    });
}
