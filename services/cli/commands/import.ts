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
    .argument("<file>", "what `artel log` printed; - is standard input")
    .does(importRun);
}
