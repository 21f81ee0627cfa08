import type { TeamChoice } from "../../../packages/sdk/backends/backend.ts";
import type { TeamParts } from "../../../packages/sdk/team-parts.ts";
import type { Summary } from "../../../schemas/types.ts";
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

const attend = (options: WorkOptions, run: string, module: Job["module"], work: Job["work"]): Promise<number> =>
  attendTo(options, { run, module, work }, starter(options));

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
  return attendTo(options, await starting(options, request), starter(options));
}

export async function resume(options: WorkOptions, id: string): Promise<number> {
  if (options.server) refuseOptions(options, ["model", "sandbox"], SERVER_DECIDES);
  else if (options.team === undefined)
    refuseOptions(options, ["model", "sandbox"], "A run keeps its team, unless -t gives a new one.");
  const chosen = options.team === undefined ? undefined : await chosenTeam(options);
  return attend(options, id, chosen?.parts, (backend, attendance) => backend.resume(id, chosen?.team, attendance));
}

export function say(options: GlobalOptions & { readonly to?: string }, id: string, text: string): Promise<number> {
  const message = { text, to: options.to };
  return attend(options, id, undefined, async (backend, attendance) => {
    const summary = await backend.say(id, message, attendance);
    return options.json ? summary : withReplyAsOutput(summary, text);
  });
}

/** Another person may have said something since. */
function withReplyAsOutput(summary: Summary, said: string): Summary {
  const { messages = [] } = summary;
  const own = messages.findLastIndex(({ from, text }) => from === "person" && text === said);
  return { ...summary, output: messages.slice(own + 1).find(({ from }) => from === "agent")?.text };
}
