import { resolve } from "node:path";
import type { GlobalOptions } from "../action.ts";
import type { TeamOptions } from "../read-team.ts";
import { refuseOptions, SERVER_DECIDES } from "../team-options.ts";
import { type BriefOptions, readBrief, runIdOf } from "./brief.ts";
import { workHere } from "./here.ts";

export interface WorkOptions extends GlobalOptions, TeamOptions, BriefOptions {
  readonly workspace?: string;
}

const loadTeam = async (options: TeamOptions) => (await import("../read-team.ts")).readTeam(options);

export async function run(options: WorkOptions, request: string | undefined): Promise<number> {
  const id = runIdOf(options);
  const brief = await readBrief(options, request);
  if (options.server) {
    refuseOptions(options, ["model", "sandbox", "workspace"], SERVER_DECIDES);
    return (await import("./on-server.ts")).startOnServer({ ...options, server: options.server }, id, brief);
  }
  const { team, parts } = await loadTeam(options);
  const workspace = resolve(options.workspace ?? ".");
  const attachments =
    options.attach && (await (await import("../../../packages/sdk/attachments.ts")).readAttachments(options.attach));
  return workHere(
    options,
    { type: "start", id: crypto.randomUUID(), run: id, ...brief, attachments, team, workspace },
    parts,
  );
}

export async function resume(options: WorkOptions, id: string): Promise<number> {
  if (options.server) {
    refuseOptions(options, ["model", "sandbox"], SERVER_DECIDES);
    return (await import("./on-server.ts")).resumeOnServer({ ...options, server: options.server }, id);
  }
  if (options.team === undefined)
    refuseOptions(options, ["model", "sandbox"], "A run keeps its team, unless -t gives a new one.");
  const { team, parts } = options.team === undefined ? {} : await loadTeam(options);
  return workHere(options, { type: "resume", id: crypto.randomUUID(), run: id, team }, parts);
}
