import type { BackendRuns } from "../../../packages/sdk/backends/backend.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { RunEntry } from "../../../schemas/types.ts";
import { type Command, type GlobalOptions, repeated, wholeNumber } from "../action.ts";
import { type FilterOptions, withFilters } from "../filter-options.ts";
import type { LogFilter } from "../history.ts";
import { NEWEST_BY_DEFAULT, openRuns, runOrNewest, withRuns } from "../open-runs.ts";
import { note, print, printJson, table } from "../output.ts";

const TITLE_CHARS = 60;

interface ListOptions extends FilterOptions {
  readonly limit?: number;
  readonly sumBy?: string;
}

const toTheSecond = (time: string): string => time.slice(0, 19).replace("T", " ");

function awaitedText({ status, openQuestions, awaits }: RunEntry): string {
  if (status !== "waiting") return "";
  // A child run's questions are counted for its holder.
  const awaited = [...(openQuestions > 0 || !awaits ? ["a person"] : []), ...(awaits?.for ?? [])];
  const until = awaits?.until && `until ${toTheSecond(awaits.until)}`;
  return [awaited.length > 0 && `for ${awaited.join(", ")}`, until].filter(Boolean).join(", ");
}

async function listRuns(runs: BackendRuns, options: ListOptions): Promise<void> {
  const { limit, sumBy } = options;
  const { filterOf, findRuns } = await import("../many/find.ts");
  const filter = filterOf(options);
  // What a child run spends is in its holder's usage.
  const entries = await findRuns(runs, filter, { limit, withChildRuns: sumBy === undefined });
  if (sumBy !== undefined) return (await import("../many/sums.ts")).printSums(runs, entries, sumBy, options);
  if (options.json) return printJson(entries);
  if (entries.length === 0 && Object.values(filter).some(Boolean)) return note("No run fits.");
  if (entries.length === 0) return note('There are no runs yet. Start one with `artel run "REQUEST"`.');
  const { excerpt } = await import("../../../packages/core/text.ts");
  const hasWaits = entries.some((entry) => entry.status === "waiting");
  const ifAnyWaits = (cell: string): string[] => (hasWaits ? [cell] : []);
  const rows = entries.map((entry) => [
    entry.id,
    entry.team,
    entry.error ? `${entry.status}: ${entry.error}` : entry.status,
    ...ifAnyWaits(awaitedText(entry)),
    toTheSecond(entry.startedAt),
    excerpt(entry.title, TITLE_CHARS),
  ]);
  print(table([["RUN", "TEAM", "STATUS", ...ifAnyWaits("WAITS"), "STARTED (UTC)", "REQUEST"], ...rows]));
}

async function show(options: GlobalOptions, named?: string): Promise<void> {
  const run = await runOrNewest(options, named);
  const { printSummary } = await import("../summary-text.ts");
  printSummary(await withRuns(options, (runs) => runs.summary(run)), options);
}

async function log(options: GlobalOptions & LogFilter, named?: string): Promise<void> {
  const run = await runOrNewest(options, named);
  const { printLog } = await import("../history.ts");
  await withRuns(options, (runs) => printLog(runs, run, options));
}

async function replay(options: GlobalOptions & { file?: string; until?: number }, run?: string): Promise<void> {
  const { file, until } = options;
  const { printSummary } = await import("../summary-text.ts");
  if (run !== undefined && file === undefined) {
    const { replayRun } = await import("../history.ts");
    return printSummary(await withRuns(options, (runs) => replayRun(runs, run, until)), options);
  }
  if (run !== undefined || file === undefined) {
    throw new ArtelError("invalid_request", "Replay takes a run's id or --file.", "Give one of the two.");
  }
  const [{ replayFile }, { summarize }] = await Promise.all([
    import("../log-file.ts"),
    import("../../../packages/core/index.ts"),
  ]);
  const { state, lastLine } = await replayFile(file, until);
  const summary = summarize(state);
  if (summary.status === "running" && state.seq !== until) {
    note(`warning: The log stops at line ${lastLine}, before the run's end. It was exported early, or cut there.`);
  }
  printSummary(summary, options);
}

export function registerInspect(program: Command): void {
  withFilters(program.command("runs"))
    .description("list the runs, newest first, each before its child runs")
    .details("It says what each run waits for. With --json it prints an array.")
    .option("--limit <count>", "list only so many", wholeNumber(1))
    .option("--sum-by <key>", "sum their tokens and cost by this key of the context, such as tenant")
    .doesWith(openRuns, listRuns);
  program
    .command("show")
    .argument("[run]", NEWEST_BY_DEFAULT)
    .description("summarize a run: tasks, cost by role and step, open questions, output")
    .details(
      "It also prints the brief, what was taken back, assumptions and waits. A child team has one row for all its " +
        "roles.",
    )
    .does(show);
  program
    .command("log")
    .argument("[run]", NEWEST_BY_DEFAULT)
    .description("print a run's events as JSON Lines")
    .option("-f, --follow", "go on with new events until the run ends")
    .option("--task <id>", "only this task's events; may be repeated", repeated)
    .option("--type <type>", "only this type, or family such as model; may be repeated", repeated)
    .option("--after <seq>", "only the events after this one", wholeNumber(0))
    .does(log);
  program
    .command("replay [run]")
    .description("rebuild a run's summary from its events alone")
    .option("--file <log>", "read what `artel log` printed; - is standard input")
    .option("--until <seq>", "stop after this event", wholeNumber(1))
    .does(replay);
}
