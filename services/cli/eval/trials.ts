import { randomUUID } from "node:crypto";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { RunState } from "../../../packages/core/index.ts";
import { expiryMs } from "../../../packages/core/state/wait.ts";
import { teamsAtWork } from "../../../packages/core/team/child-teams.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import { newRunId } from "../../../packages/hosting/run-id.ts";
import { type FolderBackend, inFolder } from "../../../packages/sdk/backends/in-folder.ts";
import { PastFiles } from "../../../packages/sdk/changes/past-files.ts";
import type { EmbeddedRuns } from "../../../packages/sdk/embedded.ts";
import { programOf, type TeamParts } from "../../../packages/sdk/team-parts.ts";
import type { Case } from "../../../schemas/cases.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import { BATCH_STAY_MS } from "../../../schemas/summary.ts";
import type { CommandOf, Summary, Team } from "../../../schemas/types.ts";
import { RunWorkspaces } from "../../gateway/workspaces/run-workspaces.ts";
import { Recording, replyFor, sortOf } from "./recording.ts";
import type { Attempt } from "./report.ts";
import { PaidReplies } from "./reuse.ts";
import { askJudge, runCheck, shortfalls } from "./scoring.ts";
import { refuseUnawaited, sentIn } from "./sent.ts";
import { refuseUnknownTools } from "./tool-names.ts";

const EARLIER_RUNS = 5;
/** A team that asks without end is left waiting. */
const MAX_REPLIES = 100;

/** One run to be made. */
export interface Plan {
  readonly teamAt: number;
  readonly caseAt: number;
  readonly round: number;
  readonly team: Team;
  readonly given: Case;
  readonly recording: Recording | undefined;
  /** The runs whose replies it may reuse. */
  readonly sources: readonly string[];
}

/** By these, a later evaluation finds the runs of the same case and round. */
const labelsOf = ({ name }: Case, round: number): Record<string, string> => ({
  "eval.case": name,
  "eval.round": String(round + 1),
});

/** Makes the runs of an evaluation in a data folder, each in a workspace of its own. */
export class Trials {
  readonly #backend: FolderBackend;
  readonly #runs: EmbeddedRuns;
  readonly #workspaces: RunWorkspaces;
  readonly #forks: string;
  readonly #judge: string | undefined;
  readonly #reusing: Map<string, { readonly paid: PaidReplies; count: number }> = new Map();

  constructor(folder: string, teams: readonly TeamParts[], judge: string | undefined) {
    const data = resolve(folder);
    this.#forks = join(data, "forks");
    this.#judge = judge;
    this.#backend = inFolder({
      data,
      program: programOf(() => teams),
      paidReply: ({ run, request }) => {
        const reusing = this.#reusing.get(run);
        const reply = reusing?.paid.find(request);
        if (reusing && reply) reusing.count++;
        return reply;
      },
    });
    this.#runs = this.#backend.runs;
    this.#workspaces = new RunWorkspaces(this.#runs, new PastFiles(data), this.#forks, data);
  }

  /** Refuses what is wrong before anything is paid for. */
  async plan(teams: readonly Team[], cases: readonly Case[], repeat: number, reuses: boolean): Promise<Plan[]> {
    const adapters = await this.#runs.host.adapters;
    for (const team of teams) adapters.check(team);
    if (!this.#judge && cases.some(({ expect }) => expect.judge))
      throw new ArtelError(
        "invalid_request",
        "A case has a `judge`, and no team has a model.",
        'Name one as "judgeModel".',
      );
    refuseUnawaited(cases, teams);
    await refuseUnknownTools(adapters.ports, cases, teams.flatMap(teamsAtWork), this.#forks);
    const plans: Plan[] = [];
    for (const [caseAt, given] of cases.entries()) {
      const recording = given.from === undefined ? undefined : new Recording(await readLog(this.#runs, given.from));
      for (let round = 0; round < repeat; round++) {
        const { runs: earlier } = reuses
          ? await this.#runs.list({ context: labelsOf(given, round), limit: EARLIER_RUNS })
          : { runs: [] };
        const sources = reuses ? [given.from ?? [], earlier.map(({ id }) => id)].flat() : [];
        plans.push(...teams.map((team, teamAt) => ({ teamAt, caseAt, round, team, given, recording, sources })));
      }
    }
    return plans;
  }

  async attempt(plan: Plan): Promise<Attempt> {
    const { team, given, recording, round } = plan;
    const run = newRunId();
    const startedMs = performance.now();
    const reusing = { paid: new PaidReplies(), count: 0 };
    const logs = await Promise.all(plan.sources.map((source) => readLog(this.#runs, source)));
    for (const log of logs) reusing.paid.add(log);
    if (logs.length > 0) this.#reusing.set(run, reusing);
    const past = recording?.state.context;
    const dated = past ?? (logs[0] && RunState.from(logs[0]).context);
    const start = (workspace: string): CommandOf<"start"> => ({
      type: "start",
      id: randomUUID(),
      run,
      team,
      workspace,
      fresh: true,
      request: given.request ?? past?.request ?? "",
      constraints: [...(given.constraints ?? past?.constraints ?? [])],
      attachments: past && [...past.attachments],
      uploads: past && given.files === undefined ? [...past.uploads] : undefined,
      context: { ...past?.labels, ...given.context, ...labelsOf(given, round) },
      trial: {
        given: given.tools,
        live: given.live,
        recorded: recording?.calls ?? [],
        ...sentIn(given, recording?.state),
        date: dated?.trial?.date ?? dated?.startedAt.slice(0, 10),
      },
    });
    const record = (workspace: string): Promise<void> => this.#runs.submit(start(workspace));
    if (given.from !== undefined && given.files === undefined)
      await this.#workspaces.startAs(run, team, given.from, record);
    else await this.#workspaces.start(run, { ...team, files: given.files ?? team.files }, [], record);
    const summary = await this.#work(run, plan);
    const elapsedMs = performance.now() - startedMs;
    this.#reusing.delete(run);
    return {
      run,
      elapsedMs,
      usage: summary.usage,
      reusedCalls: reusing.count,
      problems: await this.#score(summary, given),
    };
  }

  async close(): Promise<void> {
    await this.#runs.close();
    this.#workspaces.close();
  }

  async #work(run: string, { given, recording }: Plan): Promise<Summary> {
    const asked: string[] = [];
    for (;;) {
      const summary = await this.#backend.resume(run);
      const state = await this.#runs.state(run);
      const [next] = summary.questions.flatMap((question) => {
        const sort = sortOf(state.questions.get(question.id)?.task, question.topic);
        const reply = replyFor(question, given, recording?.replyTo(sort, asked.filter((each) => each === sort).length));
        return reply ? { question: question.id, reply, sort } : [];
      });
      if (!next && summary.questions.length === 0 && state.batches.size > 0) {
        await sleep(Math.min(Math.max(expiryMs(state) - Date.now(), 0), BATCH_STAY_MS));
        continue;
      }
      if (!next || asked.length >= MAX_REPLIES) return summary;
      asked.push(next.sort);
      await this.#runs.submit({ type: "reply", id: randomUUID(), run, question: next.question, reply: next.reply });
    }
  }

  /** What costs time or money comes last, and only if all else holds. */
  async #score(summary: Summary, { expect }: Case): Promise<string[]> {
    const events = await readLog(this.#runs, summary.id);
    const { ports } = await this.#runs.host.adapters;
    const state = RunState.from(events);
    const problems = shortfalls(expect, summary, events);
    if (problems.length === 0 && expect.check) problems.push(...(await runCheck(ports, state, expect.check)));
    if (problems.length === 0 && expect.judge)
      problems.push(...(await askJudge(ports, state, summary, expect.judge, this.#judge ?? "")));
    return problems;
  }
}
