import type {
  Changes,
  Instruction,
  Memory,
  MemoryPage,
  MemoryQuery,
  NewMemory,
  PlaybookEntry,
  Removal,
  SavedScript,
} from "../../schemas/library.ts";
import type { Playbook } from "../../schemas/playbook.ts";

/** What people do with the library, the same in a data folder and through a gateway. Each change is whole or not made. */
export interface LibraryService {
  listPlaybooks(): Promise<PlaybookEntry[]>;
  playbook(name: string): Promise<Playbook>;
  searchInstructions(query: string): Promise<Instruction[]>;
  putPlaybook(playbook: Playbook): Promise<Changes>;
  /** Its memories stay, since they also serve a playbook file of that name. */
  removePlaybook(name: string): Promise<Removal>;

  listMemories(query: MemoryQuery): Promise<MemoryPage>;
  memory(id: string): Promise<Memory>;
  putMemories(memories: readonly NewMemory[]): Promise<Changes>;
  removeMemory(id: string): Promise<Removal>;
  removeMemories(playbook: string, step?: string): Promise<Removal>;

  listScripts(): Promise<SavedScript[]>;
  removeScript(team: string, role: string, name: string): Promise<Removal>;

  close(): Promise<void>;
}
