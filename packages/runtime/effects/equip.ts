import type { IncludedFile } from "../../../schemas/types.ts";
import type { Equipment, EquipmentRequest } from "../../core/index.ts";
import { REPOSITORY_RULES } from "../../core/team/included-files.ts";
import { hasDiff } from "../../core/verdicts/diff.ts";
import type { Ports } from "../ports.ts";

async function readIncluded(ports: Ports, request: EquipmentRequest, signal: AbortSignal): Promise<IncludedFile[]> {
  const { include = [] } = request;
  if (include.length === 0) return [];
  // A folder that cannot be had is reported by the first call that needs it.
  const isOptional = include.every((path) => path === REPOSITORY_RULES);
  try {
    return await ports.tools.instructions(request, await ports.workspaces.folder(request), signal);
  } catch (error) {
    if (isOptional) return [];
    throw error;
  }
}

/** Fetches what a task needs before its first turn. Rejects with a message that names what is missing. */
export async function equip(ports: Ports, request: EquipmentRequest, signal: AbortSignal): Promise<Equipment> {
  const [equipment, files, diff, folder] = await Promise.all([
    ports.tools.equip(request, signal),
    readIncluded(ports, request, signal),
    hasDiff(request) ? ports.workspaces.diff(request) : undefined,
    request.describes && ports.workspaces.describe(request),
  ]);
  return { ...equipment, files, diff, folder };
}
