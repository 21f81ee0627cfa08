import { existsSync } from "node:fs";
import { hasCode } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/types.ts";
import type { Command, GlobalOptions } from "../action.ts";
import { withRuns } from "../open-runs.ts";
import { note, printJson } from "../output.ts";

async function importRun(options: GlobalOptions, file: string): Promise<void> {
  const [{ replayFile }, { importWarning, notImportable }, { commandLine }] = await Promise.all([
    import("../log-file.ts"),
    import("../../../packages/hosting/importing.ts"),
    import("../summary-text.ts"),
  ]);
  const events: Event[] = [];
  const { state } = await replayFile(file, undefined, (event) => events.push(event)).catch((error) => {
    throw hasCode(error, "log_damaged", "log_too_new") ? notImportable(error) : error;
  });
  await withRuns(options, async (runs) => {
    await runs.import(events);
    if (options.json) printJson(await runs.summary(state.id));
  });
  const warning = importWarning(state);
  const { workspace } = state.context;
  if (warning) note(`warning: ${warning}`);
  if (!options.server && !existsSync(workspace))
    note(`warning: Its workspace, ${workspace}, is not on this machine. Put its files there before it works again.`);
  note(`Run ${state.id} is imported. See it with: ${commandLine(options, `show ${state.id}`)}`);
}

export function registerImport(program: Command): void {
  program
    .command("import")
    .description("take in a run from another data folder or server")
    .details(
      "The run keeps its id, and does no work until it gets a command. A taken id, or a file that is damaged or " +
        "filtered, changes nothing and exits 2.",
      "A data folder keeps the log's team and workspace. `resume` runs that team's commands, so import only a log " +
        "that you trust. A server uses its own team of that name and a fresh workspace, and takes a log of up to 16 " +
        "MB.",
      "The run becomes a fork of its original if it has calls with a compensation, or if it has guarded tools and " +
        "was at work or in a `wait` step. If it has not ended, the original can still act, so cancel that. A file " +
        "that was cut between two lines looks like such a run.",
    )
    .argument("<file>", "what `artel log` printed; - is standard input")
    .does(importRun);
}
