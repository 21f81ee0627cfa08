import type { TeamChoice } from "../../../packages/sdk/backends/backend.ts";
import type { TeamParts } from "../../../packages/sdk/team-parts.ts";
import type { GlobalOptions } from "../action.ts";
import { canConverse } from "../progress/has-screen.ts";
import type { TeamOptions } from "../read-team.ts";
import { refuseOptions, SERVER_DECIDES, subfolderOf, teamName, workspaceOf } from "../team-options.ts";
import { attendTo } from "./attend.ts";
import { type BriefOptions, readBrief, runIdOf } from "./brief.ts";
import type { Job, Starter } from "./follow.ts";

export interface WorkOptions extends GlobalOptions, TeamOptions, BriefOptions {
  readonly branch?: string;
}

async function chosenTeam(options: WorkOptions): Promise<{ team: TeamChoice; parts?: TeamParts | undefined }> {
  if (options.server) return { team: await teamName(options.team) };
  return (await import("../read-team.ts")).readTeam(options);
}

/** The id and the attachments that were given belong to the first run. */
const starter =
  ({ id, attach, ...options }: WorkOptions): Starter =>
  (request, isFirst) =>
    starting(isFirst ? { ...options, id, attach } : options, request);

const attend = (options: WorkOptions, job: Job): Promise<number> => attendTo(options, job, starter(options));

async function starting(options: WorkOptions, request: string | undefined): Promise<Job> {
  const id = runIdOf(options);
  const brief = await readBrief(options, request);
  if (options.server) refuseOptions(options, ["model", "sandbox", "workspace", "branch"], SERVER_DECIDES);
  const { team, parts } = await chosenTeam(options);
  const workspace = options.server ? undefined : workspaceOf(options);
  const subfolder = workspace && subfolderOf(workspace);
  const start = { id, team, ...brief, attachments: options.attach, workspace, subfolder, branch: options.branch };
  return { run: id, module: parts, work: (backend, attendance) => backend.run(start, attendance) };
}

export async function run(options: WorkOptions, request: string | undefined): Promise<number> {
  const isConversation = request === undefined && options.requestFile === undefined && !options.json && canConverse();
  if (isConversation) return (await import("./conversation.ts")).converse(options, starter(options));
  return attend(options, await starting(options, request));
}

export async function resume(options: WorkOptions, id: string): Promise<number> {
  if (options.server) refuseOptions(options, ["model", "sandbox"], SERVER_DECIDES);
  else if (options.team === undefined)
    refuseOptions(options, ["model", "sandbox"], "A run keeps its team, unless -t gives a new one.");
  const chosen = options.team === undefined ? undefined : await chosenTeam(options);
  const work: Job["work"] = (backend, attendance) => backend.resume(id, chosen?.team, attendance);
  return attend(options, { run: id, module: chosen?.parts, work });
}

export function say(options: GlobalOptions & { readonly to?: string }, id: string, text: string): Promise<number> {
  const key = crypto.randomUUID();
  const work: Job["work"] = (backend, attendance) => backend.say(id, { text, to: options.to, key }, attendance);
  return attend(options, { run: id, module: undefined, key, work });
}
