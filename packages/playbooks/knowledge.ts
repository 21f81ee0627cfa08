import { own } from "../../schemas/json.ts";
import { KNOWLEDGE_CAPS, type Memory, NewMemory, type SavedScript } from "../../schemas/knowledge.ts";
import type { MemoryHint, Tool } from "../../schemas/types.ts";
import type { ToolInvocation, ToolOutcome } from "../core/index.ts";
import { memoriesNote, paragraphs } from "../core/prompts/notes.ts";
import { type ArgsOf, isBuiltin } from "../core/toolset/builtins.ts";
import { memoriesAt, memoryWithId, scriptsOf, shownOnStep } from "./queries.ts";
import { memoryId, memoryOf, record, scriptId } from "./records.ts";
import { queryTerms, searchMemories } from "./search.ts";
import { KnowledgeStore } from "./store.ts";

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
const placeOf = ({ playbook, team, role = "agent" }: ToolInvocation): { playbook: string; step: string } =>
  playbook ? { playbook: playbook.name, step: playbook.step } : { playbook: team.name, step: role };

/** Knowledge as runs use it: what an agent is given, and the tools `recall`, `remember` and `save_script`. */
export class Knowledge extends KnowledgeStore {
  async run(invocation: ToolInvocation): Promise<ToolOutcome> {
    const { name } = invocation.tool;
    if (name === "recall") return this.#recall(invocation);
    if (name === "remember") return this.#remember(invocation);
    if (name === "save_script") return this.#saveScript(invocation);
    return { status: "broken", output: `${name} is not a knowledge tool.` };
  }

  async memories(playbook: string, step: string): Promise<MemoryHint[]> {
    const shown = await this.read((database) => memoriesAt(database, shownOnStep(database, playbook, step)));
    return shown.map(({ id, tldr }) => ({ id, tldr: fenced(tldr) }));
  }

  /** `team` is the team's name. */
  async scripts(team: string, role: string): Promise<Tool[]> {
    return (await this.read((database) => scriptsOf(database, team, role))).map(toolOf);
  }

  async #recall(invocation: ToolInvocation): Promise<ToolOutcome> {
    const { query } = invocation.args as ArgsOf<"recall">;
    const { playbook, step } = placeOf(invocation);
    const found = await this.read((database) => {
      // An agent that repeats a tldr it was shown wants that note, and would pay for any others in every later turn.
      const named = memoryWithId(database, memoryId(playbook, step, query));
      if (named?.detail) return [named];
      const preferred = shownOnStep(database, playbook, step);
      if (queryTerms(query).length === 0) return memoriesAt(database, preferred);
      const search = { query, playbook: invocation.playbook?.name, preferred, limit: RECALLED_MEMORIES };
      return searchMemories(database, search);
    });
    if (found.length === 0) return { status: "ok", output: "No notes from earlier runs match." };
    return { status: "ok", output: memoriesNote(paragraphs(found.map(noteOf))) };
  }

  async #remember(invocation: ToolInvocation): Promise<ToolOutcome> {
    const { tldr, detail } = invocation.args as ArgsOf<"remember">;
    const { data, error } = NewMemory.safeParse({ ...placeOf(invocation), tldr, detail, run: invocation.run });
    if (!data) return failed(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}.`).join(" "));
    const memory = memoryOf(data, this.now());
    await this.append([record("memory", memory.id, memory)]);
    return { status: "ok", output: "Noted for later runs." };
  }

  async #saveScript({ args, team, role = "agent", run }: ToolInvocation): Promise<ToolOutcome> {
    const { name, description, script: written } = args as ArgsOf<"save_script">;
    const { scriptChars, descriptionChars, scriptsPerRole } = KNOWLEDGE_CAPS;
    if (isBuiltin(name) || own(team.tools, name)) return failed(`There is a tool named ${name}. Choose another name.`);
    const server = Object.keys(team.mcp).find((one) => name.startsWith(`${one}_`));
    if (server) return failed(`Names that start with ${server}_ are kept for that MCP server. Choose another name.`);
    if (written.length > scriptChars) return failed(`Keep the script to ${scriptChars} characters.`);
    if (description.length > descriptionChars) return failed(`Keep the description to ${descriptionChars} characters.`);
    const names = (await this.scripts(team.name, role)).map((tool) => tool.name);
    if (names.length >= scriptsPerRole && !names.includes(name)) {
      return failed(`A role keeps at most ${scriptsPerRole} scripts. Replace one of these: ${names.join(", ")}.`);
    }

    const text = written.trimStart().replaceAll("\r\n", "\n");
    const script = text.startsWith("#!") ? text : `#!/bin/sh\n${text}`;
    const saved = { team: team.name, role, name, description, script, run, at: this.now() };
    await this.append([record("script", scriptId(team.name, role, name), saved)]);
    const shell = script === text ? "" : " It has no #! line, so sh will run it.";
    return { status: "ok", output: `Saved. ${name} is now one of your tools.${shell}`, gained: toolOf(saved) };
  }
}
