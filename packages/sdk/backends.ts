import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { ArtelError, hasCode } from "../../schemas/errors.ts";
import type { CommandOf, Summary, Team } from "../../schemas/types.ts";
import { choices, quote } from "../core/text.ts";
import type { ChangeService, RunService } from "../hosting/run-service.ts";
import type { Clock } from "../runtime/index.ts";
import { openEmbedded } from "./embedded.ts";
import type { OPTIONS } from "./options.ts";
import { programOf, type TeamParts } from "./team-parts.ts";

export type Start = z.output<typeof OPTIONS.run> & { readonly id: string; readonly traceparent: string | undefined };

/** What differs between a data folder and a server. */
export interface Backend {
  readonly runs: RunService;
  changes(): Promise<ChangeService>;
  start(start: Start): Promise<void>;
  run(start: Start): Promise<Summary>;
  resume(run: string, team: string | undefined): Promise<Summary>;
  fork(from: string, at: number, id: string, team: string | undefined): Promise<void>;
  wait(run: string, signal: AbortSignal | undefined): Promise<Summary>;
  recover(): Promise<string[]>;
}

const FIRST_POLL_MS = 10;
const LAST_POLL_MS = 500;
/** A gateway that is being replaced is back within this. */
const PATIENCE_MS = 60_000;
const PAGE_RUNS = 500;

/** Asks until the run has ended or waits for a person. */
async function untilAtRest(
  look: () => Promise<Summary>,
  signal: AbortSignal | undefined,
  isPatient = false,
): Promise<Summary> {
  for (let pauseMs = FIRST_POLL_MS, heardMs = 0; ; pauseMs = Math.min(pauseMs * 1.5, LAST_POLL_MS)) {
    try {
      const summary = await look();
      if (summary.status !== "running") return summary;
      heardMs = Date.now();
    } catch (error) {
      if (!isPatient || !hasCode(error, "unavailable") || Date.now() - heardMs > PATIENCE_MS) throw error;
    }
    await sleep(pauseMs, undefined, { signal });
  }
}

export function inFolder(folder: string, teams: readonly TeamParts[], clock: Clock | undefined): Backend {
  const data = resolve(folder);
  const runs = openEmbedded({ data, clock, program: programOf(() => teams) });
  const { host } = runs;
  const teamOf = (name: string): Team => {
    const all = teams.map(({ recorded }) => recorded);
    const team = all.find((each) => each.name === name);
    if (team) return team;
    throw new ArtelError(
      "not_found",
      `openArtel was given no team ${quote(name)}.`,
      choices(
        name,
        all.map((each) => each.name),
      ),
    );
  };
  /** Without attachments it awaits nothing, so that `events` can follow a run whose start has not been awaited. */
  const starting =
    <Result>(go: (command: CommandOf<"start">) => Promise<Result>) =>
    async ({ id, team, workspace = ".", attachments, ...rest }: Start): Promise<Result> =>
      go({
        ...rest,
        type: "start",
        id: randomUUID(),
        run: id,
        team: teamOf(team),
        workspace: resolve(workspace),
        attachments: attachments && (await (await import("./attachments.ts")).readAttachments(attachments)),
      });
  const resuming = (run: string, team?: string): CommandOf<"resume"> => ({
    type: "resume",
    id: randomUUID(),
    run,
    ...(team !== undefined && { team: teamOf(team) }),
  });
  /** A fork that nobody has set going is not stranded. */
  const takeUp = async (run: string): Promise<boolean> => {
    const { status, live = status === "running" } = host.views.entry(run) ?? {};
    if (!live || host.owns(run) || runs.store.isAttended(run)) return false;
    return host.begin(resuming(run)).then(
      () => true,
      (error) => (hasCode(error, "run_busy") ? false : Promise.reject(error)),
    );
  };
  return {
    runs,
    changes: async () => new (await import("./changes/run-changes.ts")).RunChanges(runs, { data }),
    start: starting((command) => host.begin(command)),
    run: starting((command) => host.work(command)),
    resume: (run, team) => host.work(resuming(run, team)),
    fork: (from, at, id, team) => runs.fork({ from, at, id, team: team === undefined ? undefined : teamOf(team) }),
    wait: (run, signal) =>
      untilAtRest(async () => {
        await host.arrival(run);
        await takeUp(run);
        const error = signal ? undefined : await host.whenReleased(run);
        if (error) throw error;
        return runs.summary(run);
      }, signal),
    async recover() {
      const taken: string[] = [];
      let cursor: string | undefined;
      do {
        const page = await runs.list({ status: "running", limit: PAGE_RUNS, cursor });
        const lacking = (error: unknown): false | Promise<never> =>
          hasCode(error, "missing_tool") ? false : Promise.reject(error);
        for (const { id } of page.runs) if (await takeUp(id).catch(lacking)) taken.push(id);
        cursor = page.next;
      } while (cursor !== undefined);
      return taken;
    },
  };
}

export async function onServer(url: string, token: string | undefined): Promise<Backend> {
  const runs = (await import("../client/index.ts")).connectRemote({ url, token });
  const named = (name: string | undefined): { name: string } | undefined => (name === undefined ? undefined : { name });
  const wait: Backend["wait"] = (run, signal) => untilAtRest(() => runs.summary(run), signal, true);
  const start: Backend["start"] = async ({ workspace, traceparent, attachments: sources, ...request }) => {
    if (workspace !== undefined)
      throw new ArtelError("invalid_request", "A server chooses the workspace of a run.", "Leave `workspace` out.");
    const files = sources && (await (await import("./attachments.ts")).loadFiles(sources));
    const attachments = files?.map(({ name, bytes }) => ({ name, content: { base64: bytes.toString("base64") } }));
    await runs.start({ ...request, attachments }, traceparent);
  };
  return {
    runs,
    start,
    wait,
    changes: async () => runs,
    run: (given) => start(given).then(() => wait(given.id, undefined)),
    resume: (run, team) =>
      runs.submit({ type: "resume", id: randomUUID(), run, team: named(team) }).then(() => wait(run, undefined)),
    fork: (from, at, id, team) => runs.fork({ from, at, id, team: named(team) }),
    recover: async () => [],
  };
}
