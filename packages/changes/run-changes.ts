import { isUtf8 } from "node:buffer";
import type { Changes, Undone } from "../../schemas/api.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { hasEnded } from "../../schemas/summary.ts";
import type { Event } from "../../schemas/types.ts";
import { findTask } from "../core/debugging/why.ts";
import { RunState } from "../core/index.ts";
import { CommandIds } from "../core/run/command-ids.ts";
import { withChildren } from "../core/task/under-review.ts";
import { readLog } from "../hosting/read-log.ts";
import type { ChangeService, RunService, UndoOptions } from "../hosting/run-service.ts";
import { isInherited } from "../workspaces/changes/history.ts";
import * as recorded from "../workspaces/changes/index.ts";
import { createWorkspaces, type LocalWorkspaces } from "../workspaces/index.ts";
import { listed } from "../workspaces/paths.ts";
import type { WorkspaceFiles } from "../workspaces/run-files.ts";
import { pointAt } from "./point.ts";
import { unrecorded } from "./unrecorded.ts";

const RESULTS_STAY =
  "The run's results stay, passed tests too. To go on with it, first redo, or send back the steps that made the changes.";
const COMMITS_STAY = "The run's commits stay, so the undo is an uncommitted change.";

export interface RunChangesOptions {
  /** The folder that holds the store: that of whoever does the runs' work. */
  readonly data: string;
  /** A gateway serves no secret file, and so no patch of one. */
  readonly hidesSecrets?: boolean;
}

export class RunChanges implements ChangeService {
  readonly #runs: RunService;
  readonly #options: RunChangesOptions;
  readonly #workspaces: LocalWorkspaces;

  constructor(runs: RunService, options: RunChangesOptions) {
    this.#runs = runs;
    this.#options = options;
    this.#workspaces = createWorkspaces({ data: options.data, isVisitor: true });
  }

  /** With `at`, only what had been changed by that event. */
  async changes(run: string, step?: string, at?: number): Promise<Changes> {
    const events = await readLog(this.#runs, run);
    const state = RunState.from(events);
    const tasks = step === undefined ? undefined : withChildren(findTask(state, step)).map(({ id }) => id);
    const files = await this.#workspaces.anyFilesOf(state.context);
    const origin = at === undefined ? undefined : pointAt(events, at).origin;
    const steps = this.#steps(state, tasks).filter((each) => !origin || isInherited(origin, each));
    const { changes, entangled, gaps } = await recorded.netOf(files.store, steps);
    const { shown, notes } = this.#options.hidesSecrets
      ? await recorded.withoutSecrets(files, changes)
      : { shown: changes, notes: [] };
    const prefix = state.context.isFresh ? "" : (files.repository?.prefix ?? "");
    const patch = await recorded.patchToApply(files.store, shown, prefix);
    const mixed = `Someone else changed the same lines in between, so their edits show too in: ${listed(entangled)}.`;
    return {
      files: shown.map(recorded.changedFile),
      patch: isUtf8(patch) ? patch.toString() : { base64: patch.toString("base64") },
      notes: [
        ...gaps,
        ...this.#unrecorded(state, events.slice(0, at), tasks),
        ...notes,
        ...(entangled.length > 0 ? [mixed] : []),
      ],
    };
  }

  async undo(run: string, { redo = false, command }: UndoOptions = {}): Promise<Undone> {
    const ended = async (): Promise<Event[]> => {
      const events = await readLog(this.#runs, run);
      if (hasEnded((await this.#runs.summary(run)).status)) return events;
      throw new ArtelError(
        "conflict",
        `Run ${run} has not ended.`,
        `Wait for it, or cancel it: \`artel cancel ${run}\`.`,
      );
    };
    return this.#workspaces.inTurn(RunState.from(await ended()).context, async (files) => {
      const done = files.history.read().filter((line) => "command" in line);
      const earlier = command && new CommandIds(done.map((line) => line.command)).has(command);
      const repeated = earlier && done.find((line) => line.command === command);
      if (repeated) return repeated.answer;
      // It may have been resumed during the wait for the folder.
      const answer = await this.#undo(await ended(), files, redo);
      if (command) files.history.add({ command, answer });
      return answer;
    });
  }

  async #undo(events: readonly Event[], files: WorkspaceFiles, redo: boolean): Promise<Undone> {
    const state = RunState.from(events);
    await recorded.awaitLastCalls(files);
    if (redo) return { files: (await recorded.redo(files)).map(recorded.changedFile), notes: [] };
    const { changes, entangled, gaps } = await recorded.netOf(files.store, this.#steps(state));
    const notes = [...gaps, ...this.#unrecorded(state, events)];
    if (changes.length === 0 && notes.length > 0)
      throw new ArtelError(
        "conflict",
        `Run ${state.id} has no recorded changes to undo. ${notes.join(" ")}`,
        "Take them back by hand.",
      );
    const written = await recorded.undo(files, changes, entangled);
    if (written.length > 0) notes.push(RESULTS_STAY, ...(state.team.commit ? [COMMITS_STAY] : []));
    return { files: written.map(recorded.changedFile), notes };
  }

  /** Turns `copy`, a copy of the run's workspace as it is now, into the workspace as it was at event `at`. */
  async rewind(events: readonly Event[], at: number, copy: string): Promise<void> {
    const state = RunState.from(events);
    await recorded.rewind(
      await this.#workspaces.anyFilesOf(state.context),
      this.#steps(state),
      pointAt(events, at),
      copy,
    );
  }

  #steps({ context, origins }: RunState, tasks?: readonly string[]): recorded.Step[] {
    return recorded.stepsOf(this.#options.data, context.nonce, origins, tasks);
  }

  #unrecorded(state: RunState, events: readonly Event[], tasks?: readonly string[]): string[] {
    const own = tasks ? events.filter(({ task = "" }) => tasks.includes(task)) : events;
    return unrecorded(state, own, recorded.allSteps(this.#options.data, state.context.nonce, state.origins));
  }
}
