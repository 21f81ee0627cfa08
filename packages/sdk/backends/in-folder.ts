import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { CommandOf, Summary, Team } from "../../../schemas/types.ts";
import { branchCommitOf } from "../../core/projections/branch-commit.ts";
import { choices, quote } from "../../core/text.ts";
import { commandNameFor } from "../../runtime/rule-env.ts";
import { type EmbeddedRuns, openEmbedded } from "../embedded.ts";
import type { Attendance, Backend, Message, Start, TeamChoice } from "./backend.ts";
import { byClock, followUntil } from "./following.ts";

const PAGE_RUNS = 500;

export type FolderOptions = Parameters<typeof openEmbedded>[0];

export interface FolderBackend extends Backend {
  readonly runs: EmbeddedRuns;
}

/** The runs of a data folder, whose work this process does. `teams` are those that can be chosen by name. */
export function inFolder(options: FolderOptions, teams: readonly Team[] = []): FolderBackend {
  const data = resolve(options.data);
  const runs = openEmbedded(options);
  const { host } = runs;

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

  /** Returns whether this process has taken the run up. A fork that nobody has set going is not stranded. */
  async function takeUp(run: string): Promise<boolean> {
    const { status, live = status === "running" } = host.views.entry(run) ?? {};
    if (!live || host.owns(run) || runs.store.isAttended(run)) return false;
    try {
      await host.begin(resuming(run));
      return true;
    } catch (error) {
      if (hasCode(error, "run_busy")) return false;
      throw error;
    }
  }

  function wait(run: string, signal?: AbortSignal): Promise<Summary> {
    const look = async (): Promise<Summary> => {
      await host.arrival(run);
      await takeUp(run);
      const error = signal ? undefined : await host.whenReleased(run);
      if (error) throw error;
      return runs.summary(run);
    };
    // No event says that the process at the run has died.
    return followUntil(look, byClock(signal));
  }

  async function say(
    run: string,
    { key = randomUUID(), ...message }: Message,
    attendance?: Attendance,
  ): Promise<Summary> {
    await runs.submit({ ...message, type: "say", id: commandNameFor(run, key), run });
    try {
      return await host.work(resuming(run), attendance);
    } catch (error) {
      // The process that is at the run takes the message up.
      if (hasCode(error, "run_busy")) return wait(run);
      throw error;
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

  return {
    runs,
    wait,
    say: (run, message, attendance) => say(run, message, attendance).then(committed),
    recover,
    changes: async () => new (await import("../changes/run-changes.ts")).RunChanges(runs, { data }),
    // A server goes on with any run that it is sent a command for.
    start: (start) => starting(start, (command) => (options.serving ? runs.submit(command) : host.begin(command))),
    run: (start, attendance) => starting(start, (command) => host.work(command, attendance)).then(committed),
    resume: (run, team, attendance) => host.work(resuming(run, team), attendance).then(committed),
    fork: (from, at, id, team) => runs.fork({ from, at, id, team: team === undefined ? undefined : teamOf(team) }),
  };
}
