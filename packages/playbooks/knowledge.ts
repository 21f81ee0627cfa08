import { own } from "../../schemas/json.ts";
import { KNOWLEDGE_CAPS, type Memory, NewMemory, type SavedScript } from "../../schemas/knowledge.ts";
import { scriptPath } from "../../schemas/scope-text.ts";
import type { MemoryHint, Scope, Tool } from "../../schemas/types.ts";
import type { MemoriesRequest, ToolInvocation, ToolOutcome } from "../core/index.ts";
import { memoriesNote } from "../core/prompts/notes.ts";
import { paragraphs } from "../core/text.ts";
import { type ArgsOf, isBuiltin } from "../core/toolset/builtins.ts";
import type { KnowledgeRecord } from "../runtime/knowledge-log.ts";
import type { PaidReply, Replies } from "../runtime/ports.ts";
import { memoryOf } from "./filing.ts";
import { memoriesAt, newestMatches, scriptsAt, scriptsInScope, shownOnStep } from "./queries.ts";
import { record, tombstone } from "./records.ts";
import { expiredReplies, newestReply, repliesOfRun, replyRecords } from "./replies.ts";
import { type Asker, ownerOf, savedByRuns, scopeOf, viewOf } from "./scope.ts";
import { queryTerms, searchMemories } from "./search.ts";
import { KnowledgeStore } from "./store.ts";
import { titleTerm } from "./tables.ts";

const RECALLED_MEMORIES = 5;

const failed = (output: string): ToolOutcome => ({ status: "failed", output });

/** A memory cannot close the section that marks it as a note. */
const fenced = (text: string): string => text.replace(/<(?=\s*\/\s*notes)/gi, "<\\");

const noteOf = ({ tldr, detail, step, run }: Memory): string =>
  fenced(`## ${tldr}\n(step ${step}; from ${run === null ? "a person" : `run ${run}`})\n${detail}`.trimEnd());

/** Nobody knows what a script does, so it is never repeated after a crash. */
const toolOf = ({ name, description, script }: SavedScript): Tool => ({
  kind: "script",
  name,
  description,
  script,
  parameters: { type: "object", properties: {}, additionalProperties: true },
  effect: "once",
});

/** A role with no playbook files its memories under the names of its team and of itself. */
function placeOf(invocation: ToolInvocation): { playbook: string; step: string; scope: Scope } {
  const { playbook, team, role = "agent" } = invocation;
  const scope = scopeOf(invocation, playbook !== undefined);
  return { playbook: playbook?.name ?? team.name, step: playbook?.step ?? role, scope };
}

function firstOfEach<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  const firsts = new Map<string, Item>();
  for (const item of items) if (!firsts.has(keyOf(item))) firsts.set(keyOf(item), item);
  return [...firsts.values()];
}

/** The newest of each name, as many as a role may have. They are in the order of their names, which keeps prompts stable. */
const rolesScripts = <Script extends { name: string }>(newestFirst: readonly Script[]): Script[] =>
  firstOfEach(newestFirst, ({ name }) => name)
    .slice(0, KNOWLEDGE_CAPS.scriptsPerRole)
    .sort((one, other) => (one.name < other.name ? -1 : 1));

const othersRemoved = (kind: "memory" | "script", all: readonly { id: string }[], kept: string): KnowledgeRecord[] =>
  all.filter(({ id }) => id !== kept).map(({ id }) => tombstone(kind, id));

/** Knowledge as runs use it: what an agent is given, and the tools `recall`, `remember` and `save_script`. */
export class Knowledge extends KnowledgeStore implements Replies {
  findReply(key: string): Promise<PaidReply | undefined> {
    return this.read((database) => newestReply(database, key));
  }

  async keepReplies(nonce: string, replies: readonly PaidReply[], now: string): Promise<void> {
    const expired = await this.read((database) => expiredReplies(database, now));
    await this.append([...expired, ...replyRecords(nonce, replies)]);
  }

  async forgetReplies(nonce: string): Promise<void> {
    await this.append(await this.read((database) => repliesOfRun(database, nonce)));
  }

  async run(invocation: ToolInvocation): Promise<ToolOutcome> {
    const { name } = invocation.tool;
    if (name === "recall") return this.#recall(invocation);
    if (name === "remember") return this.#remember(invocation);
    if (name === "save_script") return this.#saveScript(invocation);
    return { status: "broken", output: `${name} is not a knowledge tool.` };
  }

  async memories(request: MemoriesRequest): Promise<MemoryHint[]> {
    const { playbook, step } = request;
    const shown = await this.read((database) =>
      memoriesAt(database, shownOnStep(database, viewOf(database, playbook, scopeOf(request, true)), step)),
    );
    return firstOfEach(shown, ({ tldr }) => tldr).map(({ id, tldr }) => ({ id, tldr: fenced(tldr) }));
  }

  async scripts(asker: Asker, role: string): Promise<Tool[]> {
    const scripts = await this.read((database) => {
      const kept = rolesScripts(scriptsInScope(database, role, scopeOf(asker, false)));
      return scriptsAt(
        database,
        kept.map(({ seq }) => seq),
      );
    });
    return scripts.map(({ script }) => toolOf(script));
  }

  async #recall(invocation: ToolInvocation): Promise<ToolOutcome> {
    const { query } = invocation.args as ArgsOf<"recall">;
    const { playbook, step, scope } = placeOf(invocation);
    const found = await this.read((database) => {
      const view = viewOf(database, playbook, scope);
      // An agent that repeats a tldr it was shown wants that note, and would pay for any others in every later turn.
      const title = titleTerm({ playbook, step, tldr: query });
      const titled = [view.ofPeople, view.ofRuns].flatMap((source) =>
        newestMatches(database, "memory_terms", [title, source], 1),
      );
      const named = memoriesAt(database, titled);
      if (named.some(({ detail }) => detail)) return named;
      const preferred = shownOnStep(database, view, step);
      if (queryTerms(query).length === 0) return memoriesAt(database, preferred);
      return searchMemories(database, { query, view, preferred, limit: RECALLED_MEMORIES });
    });
    if (found.length === 0) return { status: "ok", output: "No notes from earlier runs match." };
    return { status: "ok", output: memoriesNote(paragraphs(found.map(noteOf))) };
  }

  async #remember(invocation: ToolInvocation): Promise<ToolOutcome> {
    const { tldr, detail } = invocation.args as ArgsOf<"remember">;
    const { playbook, step, scope } = placeOf(invocation);
    const { data, error } = NewMemory.safeParse({ playbook, step, tldr, detail, run: invocation.run });
    if (!data) return failed(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}.`).join(" "));
    const memory = memoryOf({ ...data, scope }, this.now());
    const replaced = await this.read((database) => {
      const same = [titleTerm(memory), savedByRuns(database, playbook, scope)];
      return memoriesAt(database, newestMatches(database, "memory_terms", same));
    });
    await this.append([...othersRemoved("memory", replaced, memory.id), record("memory", memory.id, memory)]);
    return { status: "ok", output: "Noted for later runs." };
  }

  async #saveScript({ args, team, context, role = "agent", run }: ToolInvocation): Promise<ToolOutcome> {
    const { name, description, script: written } = args as ArgsOf<"save_script">;
    const { scriptChars, descriptionChars, scriptsPerRole } = KNOWLEDGE_CAPS;
    if (isBuiltin(name) || own(team.tools, name)) return failed(`There is a tool named ${name}. Choose another name.`);
    const server = Object.keys(team.mcp).find((one) => name.startsWith(`${one}_`));
    if (server) return failed(`Names that start with ${server}_ are kept for that MCP server. Choose another name.`);
    if (written.length > scriptChars) return failed(`Keep the script to ${scriptChars} characters.`);
    if (description.length > descriptionChars) return failed(`Keep the description to ${descriptionChars} characters.`);
    const scope = scopeOf({ team, context }, false);
    const present = await this.read((database) => scriptsInScope(database, role, scope));
    const names = rolesScripts(present).map((one) => one.name);
    if (names.length >= scriptsPerRole && !names.includes(name)) {
      return failed(`A role keeps at most ${scriptsPerRole} scripts. Replace one of these: ${names.join(", ")}.`);
    }

    const text = written.trimStart().replaceAll("\r\n", "\n");
    const script = text.startsWith("#!") ? text : `#!/bin/sh\n${text}`;
    const saved = { team: team.name, role, name, description, script, run, scope, at: this.now() };
    const id = `${scriptPath(saved)}/${ownerOf(scope)}`;
    const replaced = present.filter((one) => one.name === name);
    await this.append([...othersRemoved("script", replaced, id), record("script", id, saved)]);
    const shell = script === text ? "" : " It has no #! line, so sh will run it.";
    return { status: "ok", output: `Saved. ${name} is now one of your tools.${shell}`, gained: toolOf(saved) };
  }
}
