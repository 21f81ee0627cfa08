import type { MemoryPage, NewMemory, Playbook, PlaybookEntry, SavedScript } from "../../../schemas/types.ts";
import { getJson, queryOf, remove, send } from "./request.ts";

export const loadPlaybooks = (signal: AbortSignal): Promise<{ playbooks: PlaybookEntry[] }> =>
  getJson("playbooks", signal);

export const loadPlaybook = (name: string, signal: AbortSignal): Promise<Playbook> =>
  getJson(`playbooks/${encodeURIComponent(name)}`, signal);

export const loadMemories = (filter: Record<string, string | undefined>, signal: AbortSignal): Promise<MemoryPage> =>
  getJson(`memories?${queryOf(filter)}`, signal);

export const addMemory = (memory: NewMemory, mayReplace: boolean): Promise<unknown> =>
  send("POST", `memories?replace=${mayReplace}`, memory);
export const removeMemory = (id: string): Promise<unknown> => remove(`memories/${encodeURIComponent(id)}`);

export const loadScripts = (signal: AbortSignal): Promise<{ scripts: SavedScript[] }> => getJson("scripts", signal);
