import { basename } from "node:path";
import { stringify } from "yaml";
import { z } from "zod";
import type { Problem } from "../../../../packages/core/index.ts";
import { memoryProblems } from "../../../../packages/playbooks/checks.ts";
import { draftPlaybook } from "../../../../packages/playbooks/draft.ts";
import type { KnowledgeService } from "../../../../packages/playbooks/store.ts";
import { SourceDocument } from "../../../../packages/teams/document.ts";
import { parsePlaybook } from "../../../../packages/teams/load-team.ts";
import { firstProblems } from "../../../../packages/teams/shape.ts";
import { readTextFile } from "../../../../packages/teams/text-file.ts";
import { CAPS } from "../../../../schemas/caps.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import { parseJson } from "../../../../schemas/json.ts";
import { KNOWLEDGE_CAPS, type Memory, type MemoryQuery, NewMemory, type Tally } from "../../../../schemas/knowledge.ts";
import { Playbook } from "../../../../schemas/playbook.ts";

const MEMORY_FILE_BYTES = 64 * 1024 * 1024;

export const isMarkdown = (path: string): boolean => /\.(md|mdc|markdown)$/i.test(path);

function draftFrom(text: string, path: string): Playbook {
  const draft = draftPlaybook(text, basename(path));
  if (!draft) {
    const remedy = 'Put a heading, such as "## Fetch the documents", above each step.';
    throw new ArtelError("invalid_request", `${path}:1: It has no headings to make steps of.`, remedy);
  }
  const { lines, ...playbook } = draft;
  const { data, error } = Playbook.safeParse(playbook);
  if (data) return data;
  const problem = `${path}:${lines.at(-1)}: It makes ${lines.length} steps (${error.issues[0]?.message}).`;
  throw new ArtelError("invalid_request", problem, "Split the file in two.");
}

/** Reads a playbook from YAML or JSON, or drafts one from Markdown. An error names the file and the line. */
export async function readPlaybookFile(path: string): Promise<Playbook> {
  const text = await readTextFile(path, { what: "playbook", maxBytes: CAPS.teamFileBytes });
  return isMarkdown(path) ? draftFrom(text, path) : parsePlaybook(new SourceDocument(text, path, "invalid_request"));
}

const Entries = z.array(NewMemory.partial({ playbook: true, step: true })).max(KNOWLEDGE_CAPS.memoriesPerImport);
const Grouped = z.strictObject({
  playbook: NewMemory.shape.playbook.optional(),
  step: NewMemory.shape.step.optional(),
  memories: Entries,
});

/** JSON Lines as one JSON array, with each value still on its line. */
const asArray = (lines: string): string => `[${lines.trimEnd().replace(/(?<=\S)[ \t]*\n/g, ",\n")}]`;

const isFiled = (memory: Partial<NewMemory>): memory is NewMemory => !!memory.playbook && !!memory.step;

/** Imports all of a file of memories or, if it has a fault, none. `place` is for the entries that name none. */
export async function importMemories(
  knowledge: KnowledgeService,
  path: string,
  place: Pick<MemoryQuery, "playbook" | "step">,
): Promise<{ changes: Tally; playbooks: string[] }> {
  const written = await readTextFile(path, { what: "file of memories", maxBytes: MEMORY_FILE_BYTES });
  const text = /\.(jsonl|ndjson)$/i.test(path) && written.trimStart().startsWith("{") ? asArray(written) : written;
  // Keeping the line of every value is many times slower than plain JSON, so a large export is first tried as that.
  const json = text.length > CAPS.teamFileBytes / 16 ? Entries.safeParse(parseJson(text)).data : undefined;
  const source = (): SourceDocument => new SourceDocument(text, path, "invalid_request");
  const file = json ?? parseMemories(source());
  const { memories: entries, ...shared } = Array.isArray(file) ? { memories: file } : file;
  const refuse = (found: readonly Problem[]): void => {
    const within = Array.isArray(file) ? [] : ["memories"];
    const problems = firstProblems(found).map((problem) => ({ ...problem, path: [...within, ...problem.path] }));
    if (problems.length > 0) throw source().error(problems);
  };

  const placed = entries.map((entry) => ({ ...place, ...shared, ...entry }));
  refuse(
    placed.flatMap((memory, index) =>
      (["playbook", "step"] as const)
        .filter((key) => !memory[key])
        .map((key) => ({ path: [index], message: `The key "${key}" is missing. Add it, or give --${key}.` })),
    ),
  );
  const memories = placed.filter(isFiled);
  const named = new Set(memories.map(({ playbook }) => playbook));
  const stored = (await knowledge.listPlaybooks()).filter(({ name }) => named.has(name));
  refuse(memoryProblems(memories, await Promise.all(stored.map(({ name }) => knowledge.playbook(name)))));
  return { changes: await knowledge.putMemories(memories), playbooks: [...named] };
}

const parseMemories = (source: SourceDocument): z.output<typeof Entries> | z.output<typeof Grouped> =>
  Array.isArray(source.parse(z.unknown())) ? source.parse(Entries) : source.parse(Grouped);

/** Newest first, as many pages as it takes. */
export async function allMemories(knowledge: KnowledgeService, query: MemoryQuery): Promise<Memory[]> {
  const { limit = Number.POSITIVE_INFINITY } = query;
  const memories: Memory[] = [];
  let cursor: string | undefined;
  do {
    const wanted = Math.min(limit - memories.length, KNOWLEDGE_CAPS.memoriesPerPage);
    const page = await knowledge.listMemories({ ...query, limit: wanted, cursor });
    memories.push(...page.memories);
    cursor = page.next ?? undefined;
  } while (cursor !== undefined && memories.length < limit);
  return memories;
}

/** What `importMemories` reads. Oldest first, so that the newest are the newest again afterwards. */
export const forExport = (newestFirst: readonly Memory[]): NewMemory[] =>
  newestFirst
    .toReversed()
    .map(({ id: _, source: __, run, scope, ...memory }) => (run === null ? memory : { ...memory, run, scope }));

export const toYaml = (value: unknown): string => stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
