import {
  type Instruction,
  InstructionList,
  Memory,
  MemoryPage,
  type MemoryQuery,
  type NewMemory,
  type PlaybookEntry,
  PlaybookList,
  Removal,
  type SavedScript,
  ScriptList,
  Tally,
} from "../../schemas/knowledge.ts";
import { Playbook } from "../../schemas/playbook.ts";
import { type Connection, path, queryOf } from "./connection.ts";

/** A search reads only its first words, and servers refuse a very long address. */
const MAX_QUERY_CHARS = 1000;

const shortened = (query: string | undefined): string | undefined => query?.slice(0, MAX_QUERY_CHARS);

/** The playbooks, memories and scripts of a gateway. */
export class RemoteKnowledge {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async listPlaybooks(): Promise<PlaybookEntry[]> {
    return (await this.#connection.json(PlaybookList, "GET", "/v1/playbooks")).playbooks;
  }

  async playbook(name: string): Promise<Playbook> {
    return this.#connection.json(Playbook, "GET", path`/v1/playbooks/${name}`);
  }

  async searchInstructions(words: string): Promise<Instruction[]> {
    const query = queryOf({ query: shortened(words) });
    return (await this.#connection.json(InstructionList, "GET", `/v1/instructions?${query}`)).instructions;
  }

  putPlaybook(playbook: Playbook): Promise<Tally> {
    return this.#connection.json(Tally, "POST", "/v1/playbooks", { body: playbook });
  }

  async removePlaybook(name: string): Promise<Removal> {
    return this.#remove(path`/v1/playbooks/${name}`);
  }

  listMemories(asked: MemoryQuery): Promise<MemoryPage> {
    const query = queryOf({ ...asked, query: shortened(asked.query) });
    return this.#connection.json(MemoryPage, "GET", `/v1/memories?${query}`);
  }

  async memory(id: string): Promise<Memory> {
    return this.#connection.json(Memory, "GET", path`/v1/memories/${id}`);
  }

  putMemories(memories: readonly NewMemory[], { mayReplace = true }: { mayReplace?: boolean } = {}): Promise<Tally> {
    return this.#connection.json(Tally, "POST", `/v1/memories?replace=${mayReplace}`, { body: { memories } });
  }

  async removeMemory(id: string): Promise<Removal> {
    return this.#remove(path`/v1/memories/${id}`);
  }

  removeMemories(playbook: string, step?: string): Promise<Removal> {
    return this.#remove(`/v1/memories?${queryOf({ playbook, step })}`);
  }

  async listScripts(): Promise<SavedScript[]> {
    return (await this.#connection.json(ScriptList, "GET", "/v1/scripts")).scripts;
  }

  async removeScript(team: string, role: string, name: string, run?: string): Promise<Removal> {
    return this.#remove(`${path`/v1/scripts/${team}/${role}/${name}`}?${queryOf({ run })}`);
  }

  /** It holds nothing open, unlike that of a data folder. */
  async close(): Promise<void> {}

  #remove(path: string): Promise<Removal> {
    return this.#connection.json(Removal, "DELETE", path);
  }
}
