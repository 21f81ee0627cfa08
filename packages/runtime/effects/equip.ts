import { messageOf } from "../../../schemas/errors.ts";
import type { IncludedFile } from "../../../schemas/types.ts";
import type { Equipment, EquipmentRequest } from "../../core/index.ts";
import { REPOSITORY_RULES } from "../../core/team/included-files.ts";
import { hasDiff } from "../../core/verdicts/diff.ts";
import type { Ports } from "../ports.ts";

async function readIncluded(ports: Ports, request: EquipmentRequest, signal: AbortSignal): Promise<IncludedFile[]> {
  const files: IncludedFile[] = [];
  for (const path of request.include ?? []) {
    try {
      const folder = await ports.workspaces.folder(request);
      files.push({ path, text: await ports.tools.readFile(request, path, folder, signal) });
    } catch (error) {
      // One team serves many repositories, and most have no such file.
      if (path === REPOSITORY_RULES) continue;
      const problem = `The role "${request.role}" includes ${path}, which cannot be read: ${messageOf(error)}`;
      throw new Error(`${problem} Add the file or mend "include", then resume the run.`);
    }
  }
  return files;
}

/** Fetches what a task needs before its first turn. Rejects with a message that names what is missing. */
export async function equip(ports: Ports, request: EquipmentRequest, signal: AbortSignal): Promise<Equipment> {
  const [equipment, files, diff] = await Promise.all([
    ports.tools.equip(request, signal),
    readIncluded(ports, request, signal),
    hasDiff(request) ? ports.workspaces.diff(request) : undefined,
  ]);
  return { ...equipment, files, diff };
}
