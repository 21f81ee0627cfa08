import {
  Changes,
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
} from "../../../schemas/library.ts";
import { Playbook } from "../../../schemas/playbook.ts";
import type { LibraryService } from "../../playbooks/service.ts";
import { Connection, path, type RemoteOptions } from "./connection.ts";

/** A search reads only its first words, and servers refuse a very long address. */
const MAX_QUERY_CHARS = 1000;

const queryOf = (values: MemoryQuery): URLSearchParams =>
  new URLSearchParams(
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]): [string, string] => [key, String(value).slice(0, MAX_QUERY_CHARS)]),
  );

/** The library of a gateway. */
export class RemoteLibrary implements LibraryService {
  readonly #gateway: Connection;

  constructor(options: RemoteOptions) {
    this.#gateway = new Connection(options);
  }

  async listPlaybooks(): Promise<PlaybookEntry[]> {
    return (await this.#gateway.json(PlaybookList, "GET", "/v1/playbooks")).playbooks;
  }

  async playbook(name: string): Promise<Playbook> {
    return this.#gateway.json(Playbook, "GET", path`/v1/playbooks/${name}`);
  }

  async searchInstructions(query: string): Promise<Instruction[]> {
    return (await this.#gateway.json(InstructionList, "GET", `/v1/instructions?${queryOf({ query })}`)).instructions;
  }

  async putPlaybook(playbook: Playbook): Promise<Changes> {
    return this.#gateway.json(Changes, "POST", "/v1/playbooks", playbook);
  }

  async removePlaybook(name: string): Promise<Removal> {
    return this.#gateway.json(Removal, "DELETE", path`/v1/playbooks/${name}`);
  }

  async listMemories(query: MemoryQuery): Promise<MemoryPage> {
    return this.#gateway.json(MemoryPage, "GET", `/v1/memories?${queryOf(query)}`);
  }

  async memory(id: string): Promise<Memory> {
    return this.#gateway.json(Memory, "GET", path`/v1/memories/${id}`);
  }

  async putMemories(memories: readonly NewMemory[]): Promise<Changes> {
    return this.#gateway.json(Changes, "POST", "/v1/memories", { memories });
  }

  async removeMemory(id: string): Promise<Removal> {
    return this.#gateway.json(Removal, "DELETE", path`/v1/memories/${id}`);
  }

  async removeMemories(playbook: string, step?: string): Promise<Removal> {
    return this.#gateway.json(Removal, "DELETE", `/v1/memories?${queryOf({ playbook, step })}`);
  }

  async listScripts(): Promise<SavedScript[]> {
    return (await this.#gateway.json(ScriptList, "GET", "/v1/scripts")).scripts;
  }

  async removeScript(team: string, role: string, name: string): Promise<Removal> {
    return this.#gateway.json(Removal, "DELETE", path`/v1/scripts/${team}/${role}/${name}`);
  }

  async close(): Promise<void> {}
}
