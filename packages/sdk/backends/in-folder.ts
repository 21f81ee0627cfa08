import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import type { CommandOf, Summary, Team } from "../../../schemas/types.ts";
import { branchCommitOf } from "../../core/projections/branch-commit.ts";
import type { ReplySoFar } from "../../core/projections/reply.ts";
import { NEVER } from "../../core/state/wait.ts";
import { hasCompensations } from "../../core/task/compensating.ts";
import { choices, quote } from "../../core/text.ts";
import { Arrivals } from "../../hosting/arrivals.ts";
import { DueRuns, type Tended } from "../../hosting/due-runs.ts";
import { wakeIfDue } from "../../hosting/waking.ts";
import { systemClock } from "../../runtime/clock.ts";
import { commandNameFor } from "../../runtime/rule-env.ts";
import { type EmbeddedRuns, openEmbedded } from "../embedded.ts";
import type { Attendance, Backend, Message, Start, TeamChoice } from "./backend.ts";
import { byClock, followUntil, isAtRest } from "./following.ts";

const PAGE_RUNS = 500;

export type FolderOptions = Parameters<typeof openEmbedded>[0];

export interface FolderBackend extends Backend {
  readonly runs: EmbeddedRuns;
}

/** The runs of a data folder, whose work this process does. `teams` can be chosen by name, and their runs are woken. A server wakes all. */
export function inFolder(options: FolderOptions, teams: readonly Team[] = []): FolderBackend {
  const data = resolve(options.data);
  const runs = openEmbedded(options);
  const { host } = runs;
  const { clock = systemClock } = options;
  const messages = new Arrivals();

  function teamOf(choice: TeamChoice): Team {
    if (typeof choice !== "string") return choice;
    const team = teams.find(({ name }) => name === choice);
    if (team) return team;
    const names = teams.map(({ name }) => name);
    throw new ArtelError("not_found", `openArtel was given no team ${quote(choice)}.`, choices(choice, names));
  }

  /** Without attachments it awaits nothing, so that `events` can follow a run whose start has not been awaited. */
  async function starting<Result>(start: Start, go: (command: CommandOf<"start">) => Promise<Result>): Promise<Result> {
    const { id: run, team: choice, workspace = ".", attachments: sources, branch, ...brief } = start;
    const team = teamOf(choice);
    runs.refuseChildId(run);
    const attachments = sources && (await (await import("../attachments.ts")).readAttachments(sources));
    const command: CommandOf<"start"> = {
      ...brief,
      type: "start",
      id: randomUUID(),
      run,
      team,
      workspace: resolve(workspace),
      attachments,
    };
    if (branch === undefined) return go(command);
    return (await import("./on-branch.ts")).startOnBranch(runs, data, { ...command, branch }, go);
  }

  /** The run's owner has tried the commit, but has nobody to tell if that failed. */
  async function committed(summary: Summary): Promise<Summary> {
    const state = summary.branch === undefined ? undefined : host.views.known(summary.id);
    const commit = state && branchCommitOf(state);
    if (commit) await (await import("../../workspaces/branches/commit.ts")).commitBranch(data, state.context, commit);
    return summary;
  }

  const resuming = (run: string, team?: TeamChoice): CommandOf<"resume"> => ({
    type: "resume",
    id: randomUUID(),
    run,
    ...(team !== undefined && { team: teamOf(team) }),
  });

  /** Returns whether this process has taken the run up. */
  async function begin(command: CommandOf<"resume" | "expire">): Promise<boolean> {
    if (host.owns(command.run) || runs.store.isAttended(command.run)) return false;
    try {
      await host.begin(command);
      return true;
    } catch (error) {
      if (hasCode(error, "run_busy")) return false;
      throw error;
    }
  }

  /** A fork that nobody has set going is not stranded. */
  async function takeUp(run: string): Promise<boolean> {
    const { status, live = status === "running" } = host.views.entry(run) ?? {};
    return live && begin(resuming(run));
  }

  /** Returns when the run is next to be looked at. */
  async function wake(run: string): Promise<number> {
    const entry = host.views.entry(run);
    if (entry?.dueAt === undefined || hasEnded(entry.status)) return NEVER;
    return wakeIfDue(host.views.known(run), clock.now(), options.serving ? (command) => runs.submit(command) : begin);
  }

  async function tend(run: string): Promise<Tended> {
    const isOwn = options.serving || teams.some(({ name }) => name === host.views.entry(run)?.team);
    return { nextMs: isOwn ? await wake(run) : NEVER };
  }

  function wait(run: string, signal?: AbortSignal): Promise<Summary> {
    const look = async (): Promise<Summary> => {
      await host.arrival(run);
      const held = host.views.holderOf(run);
      const isTaken = await takeUp(held);
      if (!isTaken) await wake(held);
      const error = signal ? undefined : await host.whenReleased(held);
      if (error) throw error;
      return runs.summary(run);
    };
    // No event says that the process at the run has died.
    return followUntil(look, byClock(signal), (summary) => isAtRest(summary, clock.now()));
  }

  /** The process that is at the run, if there is one, takes up what has been recorded. */
  async function goOn(run: string, attendance?: Attendance): Promise<Summary> {
    try {
      return await host.work(resuming(run), attendance);
    } catch (error) {
      if (hasCode(error, "run_busy")) return wait(run);
      throw error;
    }
  }

  async function resume(run: string, team?: TeamChoice, attendance?: Attendance): Promise<Summary> {
    return committed(await host.work(runs.forHolder(resuming(run, team)), attendance));
  }

  async function cancel(run: string): Promise<void> {
    await runs.submit({ type: "cancel", id: randomUUID(), run });
    const state = host.views.known(run);
    if (state.isEnding && hasCompensations(state)) await goOn(run);
  }

  async function say(
    run: string,
    { key = randomUUID(), ...message }: Message,
    attendance?: Attendance,
  ): Promise<Summary> {
    await messages.add(run, runs.submit({ ...message, type: "say", id: commandNameFor(run, key), run }));
    return goOn(run, attendance);
  }

  /** As `wait` does, it takes up a run that no process is at. */
  async function* reply(run: string, signal?: AbortSignal): AsyncGenerator<ReplySoFar, void> {
    await messages.of(run);
    await host.arrival(run);
    await takeUp(run);
    const stop = new AbortController();
    const stopped = AbortSignal.any([stop.signal, ...(signal ? [signal] : [])]);
    // No event says that the process at the run has died, or cannot go on.
    wait(run, stopped).catch((error) => stop.abort(error));
    try {
      yield* runs.reply(run, { signal: stopped });
      stopped.throwIfAborted();
    } finally {
      stop.abort();
    }
  }

  async function recover(): Promise<string[]> {
    const taken: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await runs.list({ status: "running", limit: PAGE_RUNS, cursor });
      for (const { id } of page.runs) {
        const isTaken = await takeUp(id).catch((error) => {
          if (!hasCode(error, "missing_tool")) throw error;
        });
        if (isTaken) taken.push(id);
      }
      cursor = page.next;
    } while (cursor !== undefined);
    return taken;
  }

  // A library may lack a key or a tool, which its `wait` and `resume` report.
  const onProblem = options.onError ?? (() => {});
  const dueRuns = new DueRuns({ store: runs.store, clock, tend, onProblem: (error, run) => onProblem(error, run) });
  if (options.serving || teams.length > 0) void dueRuns.keepTending(host.closing);

  return {
    runs,
    wait,
    cancel,
    reply,
    say: (run, message, attendance) => say(run, message, attendance).then(committed),
    recover,
    changes: async () => new (await import("../changes/run-changes.ts")).RunChanges(runs, { data }),
    // A server goes on with any run that it is sent a command for.
    start: (start) => starting(start, (command) => (options.serving ? runs.submit(command) : host.begin(command))),
    run: (start, attendance) => starting(start, (command) => host.work(command, attendance)).then(committed),
    resume,
    resumeUnwatched: async (run, team) =>
      (await committed(await host.work({ ...resuming(run, team), evenIfCancelled: true }))).status,
    fork: (from, at, id, team) => runs.fork({ from, at, id, team: team === undefined ? undefined : teamOf(team) }),
  };
}
