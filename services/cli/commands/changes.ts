import type { ChangeService, UndoOptions } from "../../../packages/sdk/changes/change-service.ts";
import { changesAsJson } from "../../../packages/sdk/changes/patches.ts";
import type { Command, GlobalOptions } from "../action.ts";
import { NEWEST_BY_DEFAULT, runOrNewest, withBackend } from "../open-runs.ts";
import { note, print, printJson, printPatch, streamJson, table } from "../output.ts";

const withChanges = <Result>(
  options: GlobalOptions,
  use: (service: ChangeService) => Promise<Result>,
): Promise<Result> => withBackend(options, async (backend) => use(await backend.changes()));

export async function printChanges(
  options: GlobalOptions,
  service: ChangeService,
  run: string,
  step?: string,
): Promise<void> {
  const found = await service.changes(run, { step });
  if (options.json) return streamJson(changesAsJson(found));
  const { files, patch, notes } = found;
  await printPatch(patch());
  for (const text of notes) note(`warning: ${text}`);
  if (files.length + notes.length === 0)
    note(`${step === undefined ? `Run ${run}` : `Step ${step}`} has changed no file.`);
}

export async function changes(options: GlobalOptions, named?: string, step?: string): Promise<void> {
  const run = await runOrNewest(options, named);
  await withChanges(options, (service) => printChanges(options, service, run, step));
}

export async function undo(options: GlobalOptions & UndoOptions, named?: string): Promise<void> {
  const run = await runOrNewest(options, named);
  const { redo, last } = options;
  const undone = await withChanges(options, (service) => service.undo(run, { redo, last }));
  const { commandLine } = await import("../summary-text.ts");
  const { files, notes } = undone;
  const said = {
    redo:
      files.length > 0
        ? "What the undo replaced is back."
        : `Nothing of run ${run} is undone, so there is nothing to put back.`,
    undo:
      files.length > 0
        ? `${last ? `The latest work of run ${run}` : `Run ${run}`} is undone. What was replaced is kept; get it back with: ${commandLine(options, `undo ${run} --redo`)}`
        : notes.length > 0
          ? "Nothing was undone."
          : `The files hold no changes of ${last ? "the latest work of " : ""}run ${run}, so there is nothing to undo.`,
  }[redo ? "redo" : "undo"];
  if (options.json) printJson(undone);
  else if (files.length > 0) print(table(files.map(({ change, path }) => [change, path])));
  (options.json ? note : print)(said);
  for (const text of notes) note(`warning: ${text}`);
}

export function registerChanges(program: Command): void {
  program
    .command("changes")
    .argument("[run]", NEWEST_BY_DEFAULT)
    .description("print what a run changed in the files, as a patch for `git apply`")
    .argument("[step]", "only this step or task, with those that it handed work to")
    .does(changes);
  program
    .command("undo")
    .argument("[run]", NEWEST_BY_DEFAULT)
    .description("take an ended run's changes out of the files, and keep your own")
    .details("Where your changes overlap the run's, it changes nothing and exits 2.")
    .option("--last", "only the latest message or follow-up that changed files")
    .option("--redo", "put back what the latest undo replaced")
    .does(undo);
}
