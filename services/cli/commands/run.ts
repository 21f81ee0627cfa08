import { type Command, notBlank, repeated } from "../action.ts";
import { type BulkOptions, isBulk, withBulk } from "../filter-options.ts";
import { EXIT_CODES, helpOn } from "../help-topics.ts";
import { NEWEST_BY_DEFAULT, runOrNewest } from "../open-runs.ts";
import { DEFAULT_TEAM_FILE, modelOption, sandboxOption, teamOption } from "../team-options.ts";
import type { WorkOptions } from "../work/index.ts";

export function registerRun(program: Command): void {
  program
    .command("run")
    .description('give a request to a team, and print its result; artel "REQUEST" does the same')
    .details(
      "With --json it prints the run's summary in place of the result. A terminal shows what agents say and do, " +
        "puts their questions to you, and takes your messages. Anywhere else there is a line for each thing that " +
        "happens, and at each heartbeat one for each working task.",
      "At the end, standard error lists the changed files, the checks, reviewers' remarks, unconfirmed assumptions " +
        "and the cost. A check has its tick only if it passed on the files as the run left them. A run that failed or " +
        "was cancelled names the calls that were taken back, and one that failed adds the first five findings of " +
        "`diagnose`.",
      "With --server, the server does the work, and of a team file only the name is read. --workspace, --branch, " +
        "--model and --sandbox are refused, since the server decides them. Ctrl-C then stops the watching, and not " +
        "the run.",
    )
    .argument("[request]", "what you want done")
    .addOption(
      teamOption(
        `the team file (default: ${DEFAULT_TEAM_FILE}, or else the built-in team); with --server, a team's name will do`,
      ),
    )
    .option("--request-file <file>", "read the request from a file; - is standard input")
    .option("--constraint <text>", "something the result must keep to; may be repeated", repeated)
    .option("--attach <file>", "add a picture, a PDF or a text file to the brief; may be repeated", repeated)
    .option("--context <key=value>", "for whom the run acts: tools get it, and no model; may be repeated", repeated)
    .option(
      "--id <id>",
      "name the run; the same id and brief again continues or returns it, and another brief is refused " +
        "(default: the day and random characters)",
    )
    .option("--workspace <dir>", "the folder that agents work in (default: the project's; with -t, this one)", notBlank)
    .option("--branch <name>", "work in a worktree, and end with one commit on this new branch", notBlank)
    .addOption(modelOption())
    .addOption(sandboxOption())
    .addHelpText("after", helpOn(EXIT_CODES))
    .does(async (options: WorkOptions, request?: string) => (await import("../work/index.ts")).run(options, request));
  const resume = program
    .command("resume")
    .argument("[run]", NEWEST_BY_DEFAULT)
    .description("go on with a run from its log")
    .details(
      "It goes on after a crash, an interruption or a reply. Of a failed run it keeps all that succeeded. It shows " +
        "the work as `run` does. --model and --sandbox need -t.",
    )
    .addOption(
      teamOption("first record this team, to raise a budget or mend a model's name; with --all, it picks the runs too"),
    )
    .addOption(modelOption())
    .addOption(sandboxOption());
  withBulk(resume)
    .addHelpText("after", helpOn(EXIT_CODES))
    .does(async (options: WorkOptions & BulkOptions, named?: string) => {
      if (isBulk(options)) return (await import("../many/index.ts")).resumeAll(options, named);
      const run = await runOrNewest(options, named);
      return (await import("../work/index.ts")).resume(options, run);
    });
  program
    .command("say <run> <text>")
    .description("ask a run's agent something, or have it do more, and print its reply")
    .details("The run goes on as it does with `resume`.")
    .option("--to <task>", "speak to this task, in place of the one whose result is the run's")
    .addHelpText("after", helpOn(EXIT_CODES))
    .does(async (options: WorkOptions, run: string, text: string) =>
      (await import("../work/index.ts")).say(options, run, text),
    );
}
