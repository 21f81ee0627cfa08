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
import { scriptPath } from "../../schemas/scope-text.ts";
import type { Playbook } from "../../schemas/types.ts";
import type { Problem } from "../core/index.ts";
import { choices, quote } from "../core/text.ts";
import type { Database } from "../log/sqlite/driver/index.ts";
import type { KnowledgeLog, KnowledgeRecord } from "../runtime/knowledge-log.ts";
import { memoryProblems, repeatedSteps } from "./checks.ts";
import { filing, memoryOf } from "./filing.ts";
import { Projection } from "./projection.ts";
import * as queries from "./queries.ts";
import { record, storable, tombstone } from "./records.ts";
import { searchInstructions, searchMemories } from "./search.ts";
import { hasOldRecords, type Pasts, readPasts, runsOfOldRecords, scopeOfExported, upgradedRecords } from "./upgrade.ts";

const DEFAULT_MATCHES = 20;
const UPGRADES_PER_APPEND = 500;

function refuse([problem]: readonly Problem[]): void {
  if (problem) throw new ArtelError("invalid_request", problem.message, "Nothing was changed.");
}

/** What people do with knowledge, the same in a data folder and through a gateway. Each change is whole or not made. */
export type KnowledgeService = Omit<KnowledgeStore, "rebuild" | "upgrade">;

/** Every change is an append to the log, and every answer comes from its projection. */
export class KnowledgeStore {
  readonly #log: KnowledgeLog;
  readonly #projection: Projection;
  #upgrading: Promise<void> | undefined;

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
    const remedy = "Import it first.";
    const problem = `There is no playbook ${quote(name)}.`;
    throw new ArtelError("not_found", problem, names.length > 0 ? `${choices(name, names)} ${remedy}` : remedy, {
      means: [{ action: "importPlaybook" }],
    });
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
    throw new ArtelError(
      "not_found",
      `There is no memory ${quote(id)}.`,
      "It may have been removed. List the memories to see their ids.",
      { means: [{ action: "listMemories" }] },
    );
  }

  async putMemories(
    written: readonly NewMemory[],
    { mayReplace = true }: { mayReplace?: boolean } = {},
  ): Promise<Tally> {
    const now = this.now();
    const pasts = await this.#pastsOf(written.map(({ run, scope }) => (scope === undefined ? run : undefined)));
    // An export of format 1 names a memory's run, and not its scope.
    const memories = written.map((one) => {
      const memory = memoryOf(one, now);
      return one.run && one.scope === undefined
        ? memoryOf({ ...one, scope: scopeOfExported(pasts, memory) }, now)
        : memory;
    });
    const { records, tally } = await this.read((database) => {
      refuse(memoryProblems(written, queries.allPlaybooks(database)));
      return filing(database, memories, mayReplace);
    });
    await this.append(records);
    return tally;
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

  /** From every context, or only the one that `run` saved. */
  async removeScript(team: string, role: string, name: string, run?: string): Promise<Removal> {
    const named = await this.read((database) =>
      queries.scriptsNamed(database, storable(team), storable(role), storable(name)),
    );
    const found = named.filter(({ script }) => run === undefined || script.run === run);
    if (found.length > 0) return this.#remove(found.map(({ id }) => tombstone("script", id)));
    const wanted = scriptPath({ team, role, name });
    if (named.length > 0) {
      const problem = `The run ${quote(run ?? "")} has saved no script ${quote(wanted)}.`;
      throw new ArtelError("not_found", problem, "List the scripts to see which it has.", {
        means: [{ action: "listScripts" }],
      });
    }
    const paths = new Set((await this.listScripts()).map(scriptPath));
    throw new ArtelError("not_found", `There is no script ${quote(wanted)}.`, choices(wanted, [...paths]));
  }

  /** Gives the records of format 1 their scope. Every read does so first. */
  upgrade(): Promise<void> {
    return this.read(() => {});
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

  protected async read<Result>(query: (database: Database) => Result): Promise<Result> {
    for (;;) {
      const answer = await this.#projection.read((database) =>
        this.#log.readRuns && hasOldRecords(database) ? undefined : { result: query(database) },
      );
      if (answer) return answer.result;
      this.#upgrading ??= this.#upgradeOldRecords().finally(() => {
        this.#upgrading = undefined;
      });
      await this.#upgrading;
    }
  }

  protected async append(records: readonly KnowledgeRecord[]): Promise<void> {
    if (records.length === 0) return;
    await this.#log.append(records);
    // This is for other SQLite clients. The change is durable, and the next read reports a fault that lasts.
    await this.read(() => {}).catch(() => {});
  }

  async #pastsOf(runs: readonly (string | null | undefined)[]): Promise<Pasts> {
    return this.#log.readRuns ? readPasts(this.#log.readRuns, runs) : new Map();
  }

  /** Other processes may be at it too, so each batch is of the records that are still old just before it. */
  async #upgradeOldRecords(): Promise<void> {
    const pasts = await this.#pastsOf(await this.#projection.read(runsOfOldRecords));
    for (;;) {
      const records = await this.#projection.read((database) => upgradedRecords(database, pasts, UPGRADES_PER_APPEND));
      if (records.length === 0) return;
      await this.#log.append(records);
    }
  }

  async #remove(tombstones: readonly KnowledgeRecord[]): Promise<Removal> {
    await this.append(tombstones);
    return { removed: tombstones.length };
  }
}
