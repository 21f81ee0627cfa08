import { messageOf } from "../../../schemas/errors.ts";
import type { IncludedFile } from "../../../schemas/types.ts";
import type { Equipment, EquipmentRequest } from "../../core/index.ts";
import { REPOSITORY_RULES } from "../../core/team/included-files.ts";
import { splitMcpName } from "../../core/toolset/look-up.ts";
import { hasDiff } from "../../core/verdicts/diff.ts";
import type { Ports } from "../ports.ts";

const OFFER_TIMEOUT_MS = 60_000;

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

/** A repository's server may want a program or a key that this person lacks, which must not stop their work. */
async function toolsOnOffer(ports: Ports, request: EquipmentRequest, signal: AbortSignal): Promise<Equipment> {
  const timeoutMs = Math.min(request.timeoutMs, OFFER_TIMEOUT_MS);
  const fetch = (tools: string[]): Promise<Equipment> => ports.tools.equip({ ...request, tools, timeoutMs }, signal);
  const [own, ...servers] = await Promise.all([
    fetch(request.tools.filter((name) => !splitMcpName(name))),
    ...request.tools
      .filter(splitMcpName)
      .map((name) => fetch([name]).catch((error: unknown): Equipment => ({ tools: [], absent: [messageOf(error)] }))),
  ]);
  signal.throwIfAborted();
  const tools = [own, ...servers].flatMap((each) => each.tools);
  return { ...own, tools, absent: servers.flatMap(({ absent = [] }) => absent) };
}

/** Fetches what a task needs before its first turn. Rejects with a message that names what is missing. */
export async function equip(ports: Ports, request: EquipmentRequest, signal: AbortSignal): Promise<Equipment> {
  const [equipment, files, diff, folder] = await Promise.all([
    request.team.mcpOffer ? toolsOnOffer(ports, request, signal) : ports.tools.equip(request, signal),
    readIncluded(ports, request, signal),
    hasDiff(request) ? ports.workspaces.diff(request) : undefined,
    request.describes && ports.workspaces.describe(request),
  ]);
  return { ...equipment, files, diff, folder };
}
