import { statSync } from "node:fs";
import { Argument } from "commander";
import type { BackendRuns } from "../../../packages/sdk/backends/backend.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/types.ts";
import { type Command, type GlobalOptions, notBlank, wholeNumber } from "../action.ts";
import { EXIT } from "../exit.ts";
import { openFolder, openRuns, openServer } from "../open-runs.ts";
import { note, print, printExact, printJson, table } from "../output.ts";
import type { TeamOptions } from "../read-team.ts";
import { modelOption, sandboxOption, teamOption } from "../team-options.ts";

interface ForkOptions extends GlobalOptions, TeamOptions {
  readonly at: number;
  readonly id: string;
  readonly restore?: string | undefined;
}

const logOf = async (runs: BackendRuns, run: string): Promise<Event[]> =>
  (await import("../../../packages/hosting/read-log.ts")).readLog(runs, run);

async function why(runs: BackendRuns, options: GlobalOptions, run: string, task: string): Promise<void> {
  const { explain } = await import("../../../packages/core/debugging/index.ts");
  const explanation = explain(await logOf(runs, run), task, run);
  if (options.json) return printJson(explanation);
  const days = new Set(explanation.chain.map(({ at }) => at.slice(0, 10)));
  const time = (at: string): string => at.slice(days.size > 1 ? 0 : 11, 19).replace("T", " ");
  const rows = explanation.chain.map(({ seq, at, because, text }) => [seq, time(at), because.join(","), text]);
  print(explanation.verdict);
  if (rows.length > 0) print(`\n${table([["SEQ", "UTC", "DUE TO", "WHAT HAPPENED"], ...rows])}`);
  const { commandLine } = await import("../summary-text.ts");
  const { child, parent } = explanation;
  if (child) print(`\nIts child run: ${commandLine(options, `show ${child}`)}`);
  if (parent) print(`\nThe parent of run ${run}: ${commandLine(options, `show ${parent}`)}`);
}

async function diagnose(runs: BackendRuns, options: GlobalOptions, run: string): Promise<void> {
  await (await import("../debugging/findings.ts")).printDiagnosis(runs, options, run);
}

async function diff(runs: BackendRuns, options: GlobalOptions, one: string, other: string): Promise<void> {
  const { diffRuns } = await import("../../../packages/core/debugging/index.ts");
  const { diffText } = await import("../debugging/diff-text.ts");
  const found = diffRuns(await logOf(runs, one), await logOf(runs, other), [one, other]);
  if (options.json) printJson(found);
  else print(diffText(found));
}

async function request(runs: BackendRuns, options: GlobalOptions, run: string, seq: number): Promise<number> {
  const { rebuildRequest } = await import("../debugging/request.ts");
  const rebuilt = rebuildRequest(await logOf(runs, run), seq);
  const { task, model, hash, recordedHash, matches } = rebuilt;
  if (options.json) printJson({ run, ...rebuilt });
  else printExact(rebuilt.body);
  if (matches === false) {
    note(
      `error: This is not what was sent: its hash is ${hash}, and the log has ${recordedHash}. The run was made by a release that words its requests differently, or its log was edited.`,
    );
    return EXIT.failed;
  }
  const check = matches ? `It matches the recorded hash ${hash}.` : "The call has no recorded outcome to check it by.";
  note(`The request of ${task} to ${model}. ${check}`);
  return EXIT.ok;
}

function refuseIdleOptions({ team, server, sandbox, model }: ForkOptions): void {
  // `ARTEL_MODEL` may be set for other commands, so it is no mistake where it cannot apply.
  if ((sandbox !== undefined || model !== process.env.ARTEL_MODEL) && (team === undefined || server))
    throw new ArtelError(
      "invalid_request",
      "--model and --sandbox change only a local team file.",
      "Give one with -t, or leave them out.",
    );
}

async function showFork(runs: BackendRuns, { id, json }: ForkOptions): Promise<void> {
  const summary = await runs.summary(id);
  const { leftBatchesText } = await import("../summary-text.ts");
  if (json) printJson(summary);
  if (summary.leftBatches) note(`${leftBatchesText(summary)} The fork sends its own.`);
}

async function forkOnServer(options: ForkOptions, server: string, from: string): Promise<void> {
  const { at, id, team, restore } = options;
  if (restore !== undefined)
    throw new ArtelError("invalid_request", "A server chooses the workspace of a fork.", "Leave out --restore.");
  // A server has its own copy of the team, so only the name is sent.
  const { readTeamName } = await import("../../../packages/teams/index.ts");
  const name = team && statSync(team, { throwIfNoEntry: false })?.isFile() ? await readTeamName(team) : team;
  const backend = await openServer(server, options.data);
  await backend.fork(from, at, id, name);
  await showFork(backend.runs, options);
}

async function forkHere(options: ForkOptions, from: string): Promise<void> {
  const { at, id, restore, data } = options;
  const read = options.team === undefined ? undefined : await (await import("../read-team.ts")).readTeam(options);
  const team = read?.team;
  const backend = await openFolder(data);
  const { runs } = backend;
  try {
    if (restore === undefined) {
      await backend.fork(from, at, id, team);
      note(`The fork works in ${await runs.workspace(id)}, on the files as they are now.`);
    } else {
      const { forkRestoring } = await import("../../../packages/sdk/changes/restoring-fork.ts");
      const notes = await forkRestoring(runs, { from, at, id, team }, { data, folder: restore });
      note(`The fork works in ${await runs.workspace(id)}, on the files as they were at event ${at}.`);
      for (const text of notes) note(`warning: ${text}`);
    }
    await showFork(runs, options);
  } finally {
    await runs.close();
  }
}

async function fork(options: ForkOptions, from: string): Promise<void> {
  const { at, id, server } = options;
  refuseIdleOptions(options);
  await (server ? forkOnServer(options, server, from) : forkHere(options, from));
  const { commandLine } = await import("../summary-text.ts");
  note(`Run ${id} shares events 1 to ${at} with ${from}. Go on with: ${commandLine(options, `resume ${id}`)}`);
}

export function registerDebugging(program: Command): void {
  program
    .command("diagnose <run>")
    .description("find what went wrong in a run, from its log alone")
    .doesWith(openRuns, diagnose);
  program
    .command("why <run>")
    .description("tell what made a task wait, fail or run again")
    .argument("<task>", "its id, or its step or role if only one task has that")
    .doesWith(openRuns, why);
  program
    .command("request <run>")
    .description("print the exact request of a model call, checked against its recorded hash")
    .addArgument(new Argument("<seq>", "from `artel log RUN --type model`").argParser(wholeNumber(1)))
    .doesWith(openRuns, request);
  program
    .command("fork <run>")
    .description("make a new run that shares a run's first events")
    .requiredOption("--at <seq>", "the last event to share", wholeNumber(1))
    .requiredOption("--id <new>", "the new run's id")
    .addOption(teamOption("go on with this team; with --server, a team's name will do"))
    .addOption(modelOption())
    .addOption(sandboxOption())
    .option("--restore <dir>", "work in this new folder, on the files as they were then", notBlank)
    .does(fork);
  program
    .command("diff <run> <other>")
    .description("compare two runs: brief, team, tasks, output and cost")
    .doesWith(openRuns, diff);
}
