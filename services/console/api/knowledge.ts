import type { MemoryPage, NewMemory, Playbook, PlaybookEntry, SavedScript } from "../../../schemas/types.ts";
import { getJson, send } from "./request.ts";

export const loadPlaybooks = (signal: AbortSignal): Promise<{ playbooks: PlaybookEntry[] }> =>
  getJson("playbooks", signal);

export const loadPlaybook = (name: string, signal: AbortSignal): Promise<Playbook> =>
  getJson(`playbooks/${encodeURIComponent(name)}`, signal);

export function loadMemories(filter: Record<string, string | undefined>, signal: AbortSignal): Promise<MemoryPage> {
  const given = Object.entries(filter).filter((pair): pair is [string, string] => !!pair[1]);
  return getJson(`memories?${new URLSearchParams(given)}`, signal);
}

export const addMemory = (memory: NewMemory): Promise<unknown> => send("POST", "memories", memory);
export const removeMemory = (id: string): Promise<unknown> => send("DELETE", `memories/${encodeURIComponent(id)}`);

export const loadScripts = (signal: AbortSignal): Promise<{ scripts: SavedScript[] }> => getJson("scripts", signal);
