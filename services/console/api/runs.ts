import {
  Accepted,
  API_CAPS,
  type ForkRequest,
  type ResumeRequest,
  type ReworkRequest,
  type StartRequest,
  type TeamList,
  type TellRequest,
  type Undone,
  type UndoRequest,
} from "../../../schemas/api.ts";
import type { Reply, RunEntry, RunFilter, RunPage, Summary } from "../../../schemas/types.ts";
import { getJson, queryOf, remove, runPath, send } from "./request.ts";

const post = async (path: string, body: object = {}, key?: string): Promise<string> =>
  Accepted.parse(await (await send("POST", path, body, key)).json()).id;

export const startRun = (start: StartRequest): Promise<string> => post("runs", start);
export const cancelRun = (run: string, key: string): Promise<string> => post(runPath(run, "cancel"), {}, key);
export const resumeRun = (run: string, resume: ResumeRequest, key: string): Promise<string> =>
  post(runPath(run, "resume"), resume, key);
export const reworkRun = (run: string, rework: ReworkRequest, key: string): Promise<string> =>
  post(runPath(run, "rework"), rework, key);
export const tellRun = (run: string, tell: TellRequest, key: string): Promise<string> =>
  post(runPath(run, "tell"), tell, key);
export const forkRun = (run: string, fork: ForkRequest, key: string): Promise<string> =>
  post(runPath(run, "fork"), fork, key);
export const deleteRun = (run: string): Promise<unknown> => remove(runPath(run));
export const replyTo = (run: string, question: string, reply: Reply, key: string): Promise<string> =>
  post(runPath(run, "questions", question), reply, key);

export const undoRun = async (run: string, undo: UndoRequest, key: string): Promise<Undone> =>
  (await send("POST", runPath(run, "undo"), undo, key)).json();

export const loadTeams = (signal: AbortSignal): Promise<TeamList> => getJson("teams", signal);
export const loadSummary = (run: string, signal: AbortSignal): Promise<Summary> => getJson(runPath(run), signal);

/** The newest runs that fit, as one page however many it took. */
export async function loadRuns(
  filter: Omit<RunFilter, "context">,
  count: number,
  signal: AbortSignal,
): Promise<RunPage> {
  const runs: RunEntry[] = [];
  let next: string | undefined;
  for (let asked = 0; asked < count && (asked === 0 || next !== undefined); asked += API_CAPS.pageEntries) {
    const limit = String(Math.min(count - asked, API_CAPS.pageEntries));
    const query = queryOf({ ...filter, limit, cursor: next });
    const page = await getJson<RunPage>(`runs?${query}`, signal);
    runs.push(...page.runs);
    next = page.next;
  }
  return { runs, next };
}
