import { type Command, notBlank, repeated } from "../action.ts";
import { type BulkOptions, isBulk, withBulk } from "../filter-options.ts";
import { NEWEST_BY_DEFAULT, runOrNewest } from "../open-runs.ts";
import { DEFAULT_TEAM_FILE, modelOption, sandboxOption, teamOption } from "../team-options.ts";
import type { WorkOptions } from "../work/index.ts";

const EXIT_CODES = `
Exit codes:
  0    completed
  1    failed or cancelled
  2    wrong usage or team file
  3    it waits: for a time, for data, or for a person with no terminal to ask on
  130  interrupted; resume goes on`;

export function registerRun(program: Command): void {
  program
    .command("run")
    .description('give a request to a team, and print its result; artel "REQUEST" does the same')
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
    .option("--id <id>", "name the run; the same id and brief again continues or returns it")
    .option("--workspace <dir>", "the folder that agents work in (default: the project's; with -t, this one)", notBlank)
    .option("--branch <name>", "work in a worktree, and end with one commit on this new branch", notBlank)
    .addOption(modelOption())
    .addOption(sandboxOption())
    .addHelpText("after", EXIT_CODES)
    .does(async (options: WorkOptions, request?: string) => (await import("../work/index.ts")).run(options, request));
  const resume = program
    .command("resume")
    .argument("[run]", NEWEST_BY_DEFAULT)
    .description("go on with a run from its log")
    .addOption(
      teamOption("first record this team, to raise a budget or mend a model's name; with --all, it picks the runs too"),
    )
    .addOption(modelOption())
    .addOption(sandboxOption());
  withBulk(resume)
    .addHelpText("after", EXIT_CODES)
    .does(async (options: WorkOptions & BulkOptions, named?: string) => {
      if (isBulk(options)) return (await import("../many/index.ts")).resumeAll(options, named);
      const run = await runOrNewest(options, named);
      return (await import("../work/index.ts")).resume(options, run);
    });
  program
    .command("say <run> <text>")
    .description("ask a run's agent something, or have it do more, and print its reply")
    .option("--to <task>", "speak to this task, in place of the one whose result is the run's")
    .addHelpText("after", EXIT_CODES)
    .does(async (options: WorkOptions, run: string, text: string) =>
      (await import("../work/index.ts")).say(options, run, text),
    );
}
