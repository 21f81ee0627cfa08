/**
 * The `artel` command. Each file in `commands/` adds its commands like this:
 *
 *     program.command("why <run> <task>").doesWith(openRuns, async (runs, options, run: string, task: string) => {
 *       const { explain } = await import("../heavy-module.ts");
 *       print(await explain(runs, run, task));
 *     });
 *
 * - `does` (action.ts) passes the options first, `--data`, `--server` and `--json` among them. A handler may
 *   return an exit code. The process ends when it returns, so a service awaits its own shutdown (`stopSignal`).
 * - `withRuns` and `openRuns` (open-runs.ts) give the local runs, or those of `--server`.
 * - `print`, `printJson`, `note` and `table` (output.ts) keep text from driving the terminal.
 * - Throw an `ArtelError`: exit.ts prints it without a stack trace, and picks the exit code.
 * - `--help` must be quick. At the top of a command file import only commander, those three modules,
 *   schemas/errors.ts and types. Load the rest, anything with zod above all, inside the action.
 */
import { Option } from "commander";
import { Command, notBlank } from "./action.ts";
import { registerChanges } from "./commands/changes.ts";
import { registerDebugging } from "./commands/debugging.ts";
import { registerEval } from "./commands/eval.ts";
import { registerImport } from "./commands/import.ts";
import { registerInspect } from "./commands/inspect.ts";
import { registerMemory } from "./commands/knowledge/memory.ts";
import { registerPlaybook } from "./commands/knowledge/playbook.ts";
import { registerScript } from "./commands/knowledge/script.ts";
import { registerMcp } from "./commands/mcp.ts";
import { registerRebuild } from "./commands/rebuild.ts";
import { registerRun } from "./commands/run.ts";
import { registerServe } from "./commands/serve.ts";
import { registerSteer } from "./commands/steer.ts";
import { registerTeams } from "./commands/teams.ts";
import { registerTrace } from "./commands/trace.ts";
import { registerWorker } from "./commands/worker.ts";
import { helpOn, VARIABLES } from "./help-topics.ts";

const SECTIONS = {
  "Write a team:": [registerTeams, registerEval],
  "Do the work:": [registerRun],
  "Steer a run:": [registerSteer, registerImport],
  "Look at runs:": [registerInspect],
  "See and take back changes:": [registerChanges],
  "Debug a run:": [registerDebugging, registerTrace],
  "Playbooks and memories:": [registerPlaybook, registerMemory, registerScript],
  "Serve:": [registerServe, registerMcp, registerWorker, registerRebuild],
};

export function createProgram(version: string): Command {
  const program = new Command("artel")
    .description("Runs teams of AI agents durably: every step is logged, and a run goes on after any crash.")
    .details(
      "Results go to standard output, and progress and errors to standard error. Control characters from models and " +
        "tools are spelled out, so that they cannot drive the terminal; only a result that is piped or redirected is " +
        "left as it is. Files that you write may be UTF-8, or UTF-16 with a byte order mark, with any line ends.",
    )
    .usage('"REQUEST" | COMMAND [options]')
    .version(version)
    .addOption(
      new Option("--data <dir>", "where runs are kept (default: the project's .artel)")
        .env("ARTEL_DATA")
        .argParser(notBlank),
    )
    .addOption(new Option("--server <url>", "use this gateway's runs, playbooks and memories").env("ARTEL_SERVER"))
    .option("--json", "print JSON")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("Add --help to see the usage.")
    .addHelpText("after", helpOn(VARIABLES))
    .exitOverride();

  for (const [heading, registers] of Object.entries(SECTIONS)) {
    program.commandsGroup(heading);
    for (const register of registers) register(program);
  }

  program.commandsGroup("Help:").helpCommand(true);
  return program;
}
