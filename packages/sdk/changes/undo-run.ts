import { randomUUID } from "node:crypto";
import type { Undone } from "../../../schemas/api.ts";
import { ArtelError, leavesInDoubt, messageOf } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/types.ts";
import type { RunState } from "../../core/index.ts";
import { branchCommitOf } from "../../core/projections/branch-commit.ts";
import { refuseUnlessEnded } from "../../core/run/commands/undo.ts";
import { CommandIds } from "../../core/state/command-ids.ts";
import { followUpsOf, lastUndoOf } from "../../core/state/undo.ts";
import { readLog } from "../../hosting/read-log.ts";
import { refuseChildRun } from "../../hosting/refusals.ts";
import type { Runs } from "../../hosting/runs.ts";
import { commitBranch } from "../../workspaces/branches/commit.ts";
import { allSteps, noticeOf, stepsOf } from "../../workspaces/changes/history.ts";
import { withLastCopies } from "../../workspaces/changes/last-copies.ts";
import { gapsIn } from "../../workspaces/changes/net.ts";
import { awaitLastCalls, planRedo, planUndo, type UndoPlan } from "../../workspaces/changes/undo.ts";
import { dropOldDrafts, noteUndo, settleUndo } from "../../workspaces/changes/undo-record.ts";
import { write } from "../../workspaces/changes/writing.ts";
import type { LocalWorkspaces } from "../../workspaces/index.ts";
import { listed } from "../../workspaces/paths.ts";
import type { WorkspaceFiles } from "../../workspaces/run-files.ts";
import type { UndoOptions } from "./change-service.ts";
import { filesOf, notesOn, unstoredNotes } from "./undo-notes.ts";
import { unrecorded } from "./unrecorded.ts";

export type UndoneRuns = Pick<Runs, "state" | "catchUp" | "submit" | "events">;

/** Takes ended runs' changes out of their files, puts them back, and has the log say so. */
export class RunUndoer {
  readonly #runs: UndoneRuns;
  readonly #workspaces: LocalWorkspaces;
  readonly #data: string;

  constructor(runs: UndoneRuns, workspaces: LocalWorkspaces, data: string) {
    this.#runs = runs;
    this.#workspaces = workspaces;
    this.#data = data;
  }

  async undo(run: string, options: UndoOptions): Promise<Undone> {
    const { command } = options;
    const found = await this.#state(run);
    refuseChildRun(found, run);
    // The repeat of a command that took effect is answered, though the run has gone on since.
    const isRepeat = command !== undefined && found.commands.has(command);
    const answered = isRepeat && answerTo(await this.#workspaces.anyFilesOf(found.context), command);
    if (answered) return answered;
    refuseUnlessEnded(found);
    return this.#workspaces.inTurn(found.context, async (files) => {
      // It may have been resumed during the wait for the folder.
      const state = await this.#state(run);
      refuseUnlessEnded(state);
      await settleUndo(files, lastUndoOf(state));
      const answer = answerTo(files, command) ?? (await this.#undo(state, files, options));
      return state.context.branch === undefined ? answer : this.#committed(run, answer);
    });
  }

  /** The worktree goes when the run is deleted, so only what reaches the branch lasts. */
  async #committed(run: string, answer: Undone): Promise<Undone> {
    const state = await this.#state(run);
    const commit = branchCommitOf(state);
    if (commit) await commitBranch(this.#data, state.context, commit);
    if (commit || answer.files.length === 0) return answer;
    const note = "The run has not completed, so this changed only its worktree, and its branch stays as it is.";
    return { ...answer, notes: [...answer.notes, note] };
  }

  /** With the commands that wait for a worker, so that an undo needs none. */
  async #state(run: string): Promise<RunState> {
    await this.#runs.catchUp(run);
    return this.#runs.state(run);
  }

  async #undo(state: RunState, files: WorkspaceFiles, options: UndoOptions): Promise<Undone> {
    const { redo = false, last = false, command, by } = options;
    const { id: run, seq: seen, context, origins } = state;
    await awaitLastCalls(files);
    const steps = stepsOf(this.#data, context.nonce, origins);
    dropOldDrafts(files, steps);
    const events = redo ? [] : await readLog(this.#runs, run);
    const plan = await (redo
      ? planRedo(files, steps)
      : planUndo(files, steps, last ? followUpsOf(state) : [0], startOf(events)));
    const lacks = redo ? [] : this.#lacks(state, events, files, plan);
    if (!plan || plan.isIdle) {
      if (!plan && lacks.length > 0 && state.undos.length === 0)
        throw new ArtelError(
          "conflict",
          `Run ${run} has no recorded changes to undo. ${lacks.join(" ")}`,
          "Take them back by hand.",
        );
      const answer = { files: [], notes: plan ? [...lacks, ...notesOn(state, plan)] : [] };
      if (command) files.history.add({ command, answer });
      return answer;
    }
    const { step } = plan;
    const id = command ?? randomUUID();
    const answer = { files: filesOf(files, step), notes: [...lacks, ...notesOn(state, plan)] };
    noteUndo(files.history, { command: id, step, answer });
    try {
      await writeAll(files, plan);
      await this.#runs.submit({
        type: "undo",
        id,
        run,
        ...(by && { by }),
        redo,
        last,
        seen,
        written: noticeOf([step]),
      });
    } catch (error) {
      // The note stays, and whoever next works on the files goes by what the log says then.
      if (!leavesInDoubt(error)) await settleUndo(files, lastUndoOf(await this.#state(run)));
      throw error;
    }
    await settleUndo(files, lastUndoOf(await this.#state(run)));
    return answer;
  }

  /** What the run did, or may have done, that no undo takes back. */
  #lacks(state: RunState, events: readonly Event[], files: WorkspaceFiles, plan: UndoPlan | undefined): string[] {
    const from = plan?.step.undoesFrom ?? 0;
    const all = allSteps(this.#data, state.context.nonce, state.origins);
    const inWorkspace = all.filter(({ within }) => within === undefined);
    const steps = withLastCopies(files.workspace.folder, inWorkspace, startOf(events)).filter(({ seq }) => seq >= from);
    return [...gapsIn(steps), ...unrecorded(state, events.slice(from), all), ...unstoredNotes(files, steps)];
  }
}

const startOf = ([first]: readonly Event[]): number => (first ? Date.parse(first.at) : 0);

/** @throws ArtelError if the command's key was used for another request. */
function answerTo({ history }: WorkspaceFiles, command: string | undefined): Undone | undefined {
  if (command === undefined) return undefined;
  const done = history.read().filter((line) => "command" in line);
  const commands = new CommandIds();
  for (const [index, line] of done.entries()) commands.add(line.command, index);
  const isKnown = commands.has(command);
  return isKnown ? done.find((line) => line.command === command)?.answer : undefined;
}

async function writeAll(files: WorkspaceFiles, { step }: UndoPlan): Promise<void> {
  const problem = await write(files, step).then(
    (strayed) => (strayed.length > 0 ? `${listed(strayed)} changed meanwhile` : undefined),
    messageOf,
  );
  if (problem) throw new ArtelError("conflict", `Nothing was changed: ${problem}.`, "Mend that, and try again.");
}
