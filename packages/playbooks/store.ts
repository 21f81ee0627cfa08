import { isDeepStrictEqual } from "node:util";
import { ArtelError } from "../../schemas/errors.ts";
import type {
  Instruction,
  Memory,
  MemoryPage,
  MemoryQuery,
  NewMemory,
  PlaybookEntry,
  Removal,
  SavedScript,
  Tally,
} from "../../schemas/knowledge.ts";
import type { Playbook } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { choices, quote } from "../core/text.ts";
import type { KnowledgeLog, KnowledgeRecord } from "../runtime/knowledge-log.ts";
import type { Database } from "../sqlite/index.ts";
import { misfiledMemories, repeatedSteps } from "./checks.ts";
import { Projection } from "./projection.ts";
import * as queries from "./queries.ts";
import { memoryOf, record, scriptId, storable, tombstone } from "./records.ts";
import { searchInstructions, searchMemories } from "./search.ts";

const DEFAULT_MATCHES = 20;

function refuse([problem]: readonly Problem[]): void {
  if (problem) throw new ArtelError("invalid_request", problem.message, "Nothing was changed.");
}

/** What people do with knowledge, the same in a data folder and through a gateway. Each change is whole or not made. */
export type KnowledgeService = Omit<KnowledgeStore, "rebuild">;

/** Every change is an append to the log, and every answer comes from its projection. */
export class KnowledgeStore {
  readonly #log: KnowledgeLog;
  readonly #projection: Projection;

  constructor(log: KnowledgeLog, data: string) {
    this.#log = log;
    this.#projection = new Projection(log, data);
  }

  listPlaybooks(): Promise<PlaybookEntry[]> {
    return this.read(queries.playbookEntries);
  }

  async playbook(name: string): Promise<Playbook> {
    const playbook = await this.read((database) => queries.playbookNamed(database, storable(name)));
    if (playbook) return playbook;
    const names = (await this.listPlaybooks()).map((entry) => entry.name);
    const remedy = "Add it with `artel playbook import FILE`.";
    const problem = `There is no playbook ${quote(name)}.`;
    throw new ArtelError("not_found", problem, names.length > 0 ? `${choices(name, names)} ${remedy}` : remedy);
  }

  async searchInstructions(query: string): Promise<Instruction[]> {
    return searchInstructions(await this.read(queries.allPlaybooks), query);
  }

  async putPlaybook(playbook: Playbook): Promise<Tally> {
    refuse(repeatedSteps(playbook));
    const { name } = playbook;
    const old = await this.read((database) => queries.playbookNamed(database, name));
    const change = !old ? "added" : isDeepStrictEqual(old, playbook) ? "unchanged" : "replaced";
    if (change !== "unchanged") await this.append([record("playbook", name, { ...playbook, at: this.now() })]);
    return { added: 0, replaced: 0, unchanged: 0, [change]: 1, ids: [name] };
  }

  /** Its memories stay, since they also serve a playbook file of that name. */
  async removePlaybook(name: string): Promise<Removal> {
    await this.playbook(name);
    return this.#remove([tombstone("playbook", name)]);
  }

  listMemories({ query, ...rest }: MemoryQuery): Promise<MemoryPage> {
    return this.read((database) => {
      if (query === undefined) return queries.memoryPage(database, rest);
      return {
        memories: searchMemories(database, {
          ...rest,
          query,
          takesBeginnings: true,
          limit: rest.limit ?? DEFAULT_MATCHES,
        }),
        next: null,
      };
    });
  }

  async memory(id: string): Promise<Memory> {
    const memory = await this.read((database) => queries.memoryWithId(database, storable(id)));
    if (memory) return memory;
    throw new ArtelError("not_found", `There is no memory ${quote(id)}.`, "`artel memory list` shows their ids.");
  }

  async putMemories(written: readonly NewMemory[]): Promise<Tally> {
    const now = this.now();
    const memories = new Map(written.map((one) => memoryOf(one, now)).map((memory) => [memory.id, memory]));
    const { changed, added } = await this.read((database) => {
      refuse(misfiledMemories(written, queries.allPlaybooks(database)));
      const pairs = [...memories.values()].map((memory) => ({
        memory,
        old: queries.memoryWithId(database, memory.id),
      }));
      return {
        changed: pairs.filter(({ memory, old }) => old?.detail !== memory.detail || old.run !== memory.run),
        added: pairs.filter(({ old }) => !old).length,
      };
    });
    await this.append(changed.map(({ memory }) => record("memory", memory.id, memory)));
    return {
      added,
      replaced: changed.length - added,
      unchanged: memories.size - changed.length,
      ids: [...memories.keys()],
    };
  }

  async removeMemory(id: string): Promise<Removal> {
    await this.memory(id);
    return this.#remove([tombstone("memory", id)]);
  }

  async removeMemories(playbook: string, step?: string): Promise<Removal> {
    const ids = await this.read((database) => queries.memoryIds(database, { playbook, step }));
    return this.#remove(ids.map((id) => tombstone("memory", id)));
  }

  listScripts(): Promise<SavedScript[]> {
    return this.read(queries.allScripts);
  }

  async removeScript(team: string, role: string, name: string): Promise<Removal> {
    const id = scriptId(team, role, name);
    const ids = (await this.listScripts()).map((script) => scriptId(script.team, script.role, script.name));
    if (!ids.includes(id)) throw new ArtelError("not_found", `There is no script ${quote(id)}.`, choices(id, ids));
    return this.#remove([tombstone("script", id)]);
  }

  /** Makes `agents.db` again from the log. */
  rebuild(): Promise<void> {
    return this.#projection.rebuild();
  }

  async close(): Promise<void> {
    await this.#projection.close();
    await this.#log.close();
  }

  protected now(): string {
    return new Date().toISOString();
  }

  protected read<Result>(query: (database: Database) => Result): Promise<Result> {
    return this.#projection.read(query);
  }

  protected async append(records: readonly KnowledgeRecord[]): Promise<void> {
    if (records.length === 0) return;
    await this.#log.append(records);
    // This is for other SQLite clients. The change is durable, and the next read reports a fault that lasts.
    await this.read(() => {}).catch(() => {});
  }

  async #remove(tombstones: readonly KnowledgeRecord[]): Promise<Removal> {
    await this.append(tombstones);
    return { removed: tombstones.length };
  }
}
