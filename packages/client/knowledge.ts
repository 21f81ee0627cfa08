import {
  InstructionList,
  Memory,
  MemoryPage,
  type MemoryQuery,
  PlaybookList,
  Removal,
  ScriptList,
  Tally,
} from "../../schemas/knowledge.ts";
import { Playbook } from "../../schemas/playbook.ts";
import type { KnowledgeService } from "../playbooks/store.ts";
import { Connection, path, type RemoteOptions } from "./connection.ts";

/** A search reads only its first words, and servers refuse a very long address. */
const MAX_QUERY_CHARS = 1000;

const queryOf = (values: MemoryQuery & { run?: string | undefined }): URLSearchParams =>
  new URLSearchParams(
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]): [string, string] => [key, String(value).slice(0, MAX_QUERY_CHARS)]),
  );

/** The playbooks, memories and scripts of a gateway. */
export function connectKnowledge(options: RemoteOptions): KnowledgeService {
  const gateway = new Connection(options);
  const remove = (path: string): Promise<Removal> => gateway.json(Removal, "DELETE", path);
  return {
    listPlaybooks: async () => (await gateway.json(PlaybookList, "GET", "/v1/playbooks")).playbooks,
    playbook: async (name) => gateway.json(Playbook, "GET", path`/v1/playbooks/${name}`),
    searchInstructions: async (query) =>
      (await gateway.json(InstructionList, "GET", `/v1/instructions?${queryOf({ query })}`)).instructions,
    putPlaybook: (playbook) => gateway.json(Tally, "POST", "/v1/playbooks", playbook),
    removePlaybook: async (name) => remove(path`/v1/playbooks/${name}`),

    listMemories: (query) => gateway.json(MemoryPage, "GET", `/v1/memories?${queryOf(query)}`),
    memory: async (id) => gateway.json(Memory, "GET", path`/v1/memories/${id}`),
    putMemories: (memories, { mayReplace = true } = {}) =>
      gateway.json(Tally, "POST", `/v1/memories?replace=${mayReplace}`, { memories }),
    removeMemory: async (id) => remove(path`/v1/memories/${id}`),
    removeMemories: (playbook, step) => remove(`/v1/memories?${queryOf({ playbook, step })}`),

    listScripts: async () => (await gateway.json(ScriptList, "GET", "/v1/scripts")).scripts,
    removeScript: async (team, role, name, run) =>
      remove(`${path`/v1/scripts/${team}/${role}/${name}`}?${queryOf({ run })}`),
    close: async () => {},
  };
}
