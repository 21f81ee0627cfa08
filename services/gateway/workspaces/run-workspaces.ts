import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { mkdir, realpath, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type ForkRequest, forkRun, RunState } from "../../../packages/core/index.ts";
import { withItsTeams } from "../../../packages/core/team/child-teams.ts";
import { isBuiltin, touchesWorkspace } from "../../../packages/core/toolset/builtins.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import { isDamage, refuseChildRun } from "../../../packages/hosting/refusals.ts";
import type { RunService } from "../../../packages/hosting/run-service.ts";
import type { Runs } from "../../../packages/hosting/runs.ts";
import { makeDataFolder } from "../../../packages/log/sqlite/driver/index.ts";
import { ruleEnvOf, systemClock } from "../../../packages/runtime/index.ts";
import type { PastFiles } from "../../../packages/sdk/changes/past-files.ts";
import { startRepository, topOf } from "../../../packages/workspaces/git/repository.ts";
import { createWorkspaces } from "../../../packages/workspaces/index.ts";
import { isWithin } from "../../../packages/workspaces/paths.ts";
import { ArtelError, hasCode, leavesInDoubt, messageOf } from "../../../schemas/errors.ts";
import type { Event, Team } from "../../../schemas/types.ts";
import { badField } from "../failures.ts";
import { type CopyOptions, copyTree } from "./fill.ts";
import { reservedBy } from "./reserved.ts";
import { type Unmark, Unsettled } from "./unsettled.ts";
import { type Upload, writeUpload } from "./uploads.ts";
import { WorkspaceView } from "./view.ts";

/** No run id holds it, so one run's spare name is never another's first choice. */
const SPARE_MARK = "~";
const SPARE_BYTES = 6;
const ERASE_RETRIES = 3;

type KnownRuns = RunService & Pick<Runs, "state" | "isInUse">;

interface Prepared {
  readonly folder: string;
  readonly unmark: Unmark;
}

const erase = (folder: string): Promise<void> =>
  rm(folder, { recursive: true, force: true, maxRetries: ERASE_RETRIES });

/** Whether any task of the team could see a file. */
const usesFiles = ({ roles, plan = [], commit }: Team): boolean =>
  commit ||
  plan.some(({ tool }) => tool !== undefined) ||
  Object.values(roles).some(
    ({ tools, include = [], workspace, agent }) =>
      agent?.command !== undefined ||
      include.length > 0 ||
      workspace === "isolated" ||
      tools.some(
        (name) => !isBuiltin(name) || touchesWorkspace(name) || name === "save_script" || name === "propose_fix",
      ),
  );

/**
 * The folders under `--workspaces`. Every request that starts a run fills a folder that no other request can have, and
 * names it in its command. The log decides which command wins, and the losers erase their own folders. So gateways
 * need no lock between them, and a run never sees a half-filled folder, or files of a request that lost.
 */
export class RunWorkspaces {
  readonly #runs: KnownRuns;
  readonly #past: PastFiles;
  readonly #root: string;
  readonly #forks: string;
  readonly #data: string;
  readonly #unsettled: Unsettled;

  /** `root` is made when the first run needs it. */
  constructor(runs: KnownRuns, past: PastFiles, root: string, data: string) {
    this.#past = past;
    this.#forks = join(data, "forks");
    this.#runs = runs;
    this.#root = root;
    this.#data = data;
    this.#unsettled = new Unsettled(data);
  }

  /** Returns whether this request's start was the one that took effect. */
  async start(
    run: string,
    team: Team,
    uploads: readonly Upload[],
    record: (workspace: string) => Promise<void>,
  ): Promise<boolean> {
    const prepared = await this.#prepare(run, async (folder) => {
      await this.#checkUploads(team, uploads);
      if (team.files !== undefined) await this.#copy(team.files, folder);
      for (const upload of uploads) await writeUpload(folder, upload);
      await this.#makeReady(team, folder);
    });
    return this.#propose(run, prepared, record);
  }

  /** For a run that is to go on with this team, which may run or obey a file that was plain data to the last. */
  async checkTeam(run: string, team: Team): Promise<void> {
    const { uploads } = (await this.#runs.state(run)).context;
    if (uploads.length === 0) return;
    const whyReserved = await reservedBy(team, await this.#ownFolders());
    for (const path of uploads) {
      const reason = whyReserved(path);
      const fault = `the request of run ${run} brought ${JSON.stringify(path)}, and ${reason}`;
      if (reason) throw badField("team", fault, "Start a new run of that team.");
    }
  }

  async #checkUploads(team: Team, uploads: readonly Upload[]): Promise<void> {
    if (uploads.length === 0) return;
    const whyReserved = await reservedBy(team, await this.#ownFolders());
    for (const { field, path } of uploads) {
      const reason = whyReserved(path);
      if (reason) throw badField(field, reason, "Give the file another path, or add it to the team's `files`.");
    }
  }

  /** The fork gets a copy of its parent's workspace, with the files as they were at its point. */
  async fork(request: ForkRequest): Promise<void> {
    const { from, at, id } = request;
    refuseChildRun(await this.#runs.state(from), from);
    const events = await readLog(this.#runs, from);
    // What the log would refuse is refused before anything is copied.
    const { team } = RunState.from(forkRun(events, request, ruleEnvOf(systemClock)).events);
    if (request.team) await this.checkTeam(from, request.team);
    const prepared = await this.#restore(id, team, from, events, at);
    await this.#propose(id, prepared, (workspace) =>
      this.#runs.fork({ ...request, workspace, isRestored: true, isMade: true }),
    );
  }

  /** A new run, with the files that an earlier one began with. */
  async startAs(run: string, team: Team, from: string, record: (workspace: string) => Promise<void>): Promise<void> {
    await this.#propose(run, await this.#restore(run, team, from, await readLog(this.#runs, from), 0), record);
  }

  async #restore(id: string, team: Team, from: string, events: readonly Event[], at: number): Promise<Prepared> {
    const original = await resolved(await this.#runs.workspace(from));
    const isOwn = RunState.from(events).context.isFresh && (await this.#isHome(original));
    const fill = async (folder: string): Promise<void> => {
      if (isOwn) await this.#copy(original, folder);
      else if (withItsTeams(team).some(usesFiles)) await this.#copy(original, folder, { isPersonal: true });
      else return;
      await this.#past.filesAt(events, at, folder);
      // Or a `git` command in the fork would find no repository, or that of its parent.
      if (!isOwn && topOf(original) !== undefined)
        await startRepository(folder, "Restore the files for a fork", original);
      else await this.#makeReady(team, folder);
    };
    // By default the folder of workspaces lies in the current one, which may be the parent's workspace.
    const isApart = isOwn
      ? dirname(original) === (await resolved(this.#root))
      : !isWithin(original, await resolved(this.#root));
    return this.#prepare(id, fill, isApart ? this.#root : this.#forks);
  }

  /** The workspace goes too, if Artel made it and this was the last run in it. */
  async delete(run: string): Promise<void> {
    const folder = await this.#madeFolderOf(run);
    if (folder === undefined) return this.#runs.delete(run);
    const unmark = this.#unsettled.mark(run, folder);
    await this.#runs.delete(run).catch((error) => {
      unmark({ isInDoubt: true });
      throw error;
    });
    await this.#eraseIfSpare(folder).then(
      () => unmark(),
      (error) => {
        const problem = `Run ${run} is deleted, but its workspace is not: ${messageOf(error)}.`;
        throw new ArtelError("workspace_unusable", problem, `Remove ${folder} by hand.`, { cause: error });
      },
    );
  }

  /** Erases the folders that dead gateways filled for runs that never began, or began elsewhere. */
  sweep(graceMs: number): Promise<void> {
    return this.#unsettled.sweep(graceMs, async ({ run, folder }) => {
      const used = await this.#runs.workspace(run).catch((error) => {
        if (!hasCode(error, "not_found")) throw error;
      });
      if (used !== folder) await this.#eraseIfSpare(folder);
    });
  }

  close(): void {
    this.#unsettled.close();
  }

  async view(run: string, { showsOtherRuns }: { readonly showsOtherRuns: boolean }): Promise<WorkspaceView> {
    const hidden = await Promise.all([this.#data, ...(showsOtherRuns ? [] : [this.#root])].map(resolved));
    return new WorkspaceView(await this.#runs.workspace(run), hidden);
  }

  /** A damaged log cannot say who made its folder. An imported one may name another server's. */
  async #madeFolderOf(run: string): Promise<string | undefined> {
    const state = await this.#runs.state(run).catch((error) => {
      if (!isDamage(error)) throw error;
    });
    refuseChildRun(state ?? undefined, run);
    if (!state?.context.isMade) return undefined;
    return (await this.#isHome(state.context.workspace)) ? state.context.workspace : undefined;
  }

  /** Whether the folder lies where this server makes them. */
  async #isHome(folder: string): Promise<boolean> {
    const homes = await Promise.all([this.#root, this.#forks].map(resolved));
    return homes.includes(dirname(folder));
  }

  async #eraseIfSpare(folder: string): Promise<void> {
    const isUnused = !(await this.#runs.isInUse(folder));
    if (isUnused) await erase(folder);
  }

  async #copy(from: string, to: string, options: Omit<CopyOptions, "except"> = {}): Promise<void> {
    await copyTree(await realpath(from), to, { ...options, except: await this.#ownFolders() });
  }

  #ownFolders(): Promise<string[]> {
    return Promise.all([this.#root, this.#data].map(resolved));
  }

  #makeReady(team: Team, folder: string): Promise<void> {
    return createWorkspaces({ data: this.#data, sharedAcrossProcesses: false }).prepare(team, folder);
  }

  async #prepare(run: string, fill: (folder: string) => Promise<void>, root: string = this.#root): Promise<Prepared> {
    let prepared: Prepared | undefined;
    try {
      makeDataFolder(this.#data);
      await mkdir(root, { recursive: true, ...(root === this.#forks && { mode: 0o700 }) });
      const folder = claim(join(await realpath(root), run));
      prepared = { folder, unmark: () => {} };
      prepared = { folder, unmark: this.#unsettled.mark(run, folder) };
      await fill(folder);
      return prepared;
    } catch (error) {
      if (prepared) await erase(prepared.folder);
      prepared?.unmark();
      if (error instanceof ArtelError) throw error;
      const problem = `The workspace of run ${run} could not be made: ${messageOf(error)}.`;
      const remedy = "Check that the folder of workspaces is writable and has room, and that the team's `files` exist.";
      throw new ArtelError("workspace_unusable", problem, remedy, { cause: error, means: [{ setting: "workspaces" }] });
    }
  }

  async #propose(
    run: string,
    { folder, unmark }: Prepared,
    record: (workspace: string) => Promise<void>,
  ): Promise<boolean> {
    try {
      await record(folder);
    } catch (error) {
      if (error instanceof ArtelError && !leavesInDoubt(error)) await erase(folder).then(() => unmark());
      else unmark({ isInDoubt: true });
      throw error;
    }
    const hasWon = (await this.#runs.workspace(run)) === folder;
    if (!hasWon) await erase(folder);
    unmark();
    return hasWon;
  }
}

const resolved = (path: string): Promise<string> => realpath(path).catch(() => path);

/** `mkdir` succeeds for exactly one caller, on a shared volume too. */
function claim(wanted: string): string {
  try {
    mkdirSync(wanted);
    return wanted;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    const spare = `${wanted}${SPARE_MARK}${randomBytes(SPARE_BYTES).toString("hex")}`;
    mkdirSync(spare);
    return spare;
  }
}
