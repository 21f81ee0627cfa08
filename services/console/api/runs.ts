import {
  Accepted,
  API_CAPS,
  type Changes,
  type ForkRequest,
  type ResumeRequest,
  type ReworkRequest,
  type StartRequest,
  type TeamList,
  type TellRequest,
  type Undone,
  type UndoRequest,
} from "../../../schemas/api.ts";
import type { Reply, RunEntry, RunPage, Summary } from "../../../schemas/types.ts";
import { getJson, runPath, send } from "./request.ts";

const post = async (path: string, body: object = {}, key?: string): Promise<string> =>
  Accepted.parse(await (await send("POST", path, body, key)).json()).id;

export const startRun = (start: StartRequest): Promise<string> => post("runs", start);
export const cancelRun = (run: string): Promise<string> => post(runPath(run, "cancel"));
export const resumeRun = (run: string, resume: ResumeRequest): Promise<string> => post(runPath(run, "resume"), resume);
export const reworkRun = (run: string, rework: ReworkRequest): Promise<string> => post(runPath(run, "rework"), rework);
export const tellRun = (run: string, tell: TellRequest, key: string): Promise<string> =>
  post(runPath(run, "tell"), tell, key);
export const forkRun = (run: string, fork: ForkRequest): Promise<string> => post(runPath(run, "fork"), fork);
export const deleteRun = (run: string): Promise<unknown> => send("DELETE", runPath(run));
export const replyTo = (run: string, question: string, reply: Reply): Promise<string> =>
  post(runPath(run, "questions", question), reply);

export const undoRun = async (run: string, undo: UndoRequest): Promise<Undone> =>
  (await send("POST", runPath(run, "undo"), undo)).json();

export const loadChanges = (run: string, step: string | undefined, signal: AbortSignal): Promise<Changes> =>
  getJson(`${runPath(run, "changes")}?${new URLSearchParams(step === undefined ? {} : { step })}`, signal);
export const loadTeams = (signal: AbortSignal): Promise<TeamList> => getJson("teams", signal);
export const loadSummary = (run: string, signal: AbortSignal): Promise<Summary> => getJson(runPath(run), signal);

/** The newest runs, as one page however many it took. */
export async function loadRuns(count: number, signal: AbortSignal): Promise<RunPage> {
  const runs: RunEntry[] = [];
  let next: string | undefined;
  for (let asked = 0; asked < count && (asked === 0 || next !== undefined); asked += API_CAPS.pageEntries) {
    const limit = String(Math.min(count - asked, API_CAPS.pageEntries));
    const query = new URLSearchParams({ limit, ...(next !== undefined && { cursor: next }) });
    const page = await getJson<RunPage>(`runs?${query}`, signal);
    runs.push(...page.runs);
    next = page.next;
  }
  return { runs, next };
}
