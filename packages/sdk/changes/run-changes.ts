import type { ChangeReview, ChangesQuery, Undone } from "../../../schemas/api.ts";
import type { Event } from "../../../schemas/types.ts";
import { findTask } from "../../core/debugging/why.ts";
import { RunState, stepOfChildRun, type Task } from "../../core/index.ts";
import { withChildren } from "../../core/state/under-review.ts";
import { readLog } from "../../hosting/read-log.ts";
import * as recorded from "../../workspaces/changes/index.ts";
import type { Change } from "../../workspaces/git/entries.ts";
import type { Store } from "../../workspaces/git/store.ts";
import { createWorkspaces, type LocalWorkspaces } from "../../workspaces/index.ts";
import { listed, readable } from "../../workspaces/paths.ts";
import type { ChangeService, UndoOptions } from "./change-service.ts";
import type { OpenChanges } from "./patches.ts";
import { stepsBy } from "./point.ts";
import { recordedSteps } from "./recorded-steps.ts";
import { RunUndoer, type UndoneRuns } from "./undo-run.ts";
import { unrecorded } from "./unrecorded.ts";

export interface RunChangesOptions {
  /** The folder that holds the store: that of whoever does the runs' work. */
  readonly data: string;
  /** A gateway serves no secret file, and so no patch of one. */
  readonly hidesSecrets?: boolean;
}

type Asked = Omit<ChangesQuery, "only">;

interface Found {
  readonly store: Store;
  readonly changes: readonly Change[];
  /** From the top of the repository to the workspace. */
  readonly prefix: string;
  readonly notes: string[];
}

/** With the compensations of their calls. */
function idsUnder(state: RunState, top: Task): string[] {
  const own = new Set(withChildren(top));
  return [...state.tasks.values()].filter((task) => own.has(task.onBehalfOf)).map(({ id }) => id);
}

export class RunChanges implements ChangeService {
  readonly #runs: UndoneRuns;
  readonly #options: RunChangesOptions;
  readonly #workspaces: LocalWorkspaces;

  constructor(runs: UndoneRuns, options: RunChangesOptions) {
    this.#runs = runs;
    this.#options = options;
    this.#workspaces = createWorkspaces({ data: options.data, isVisitor: true });
  }

  async changes(run: string, asked: Asked = {}): Promise<OpenChanges> {
    const { store, changes, prefix, notes } = await this.#find(run, asked);
    return {
      files: changes.map(recorded.changedFile),
      patch: await recorded.patchToApply(store, changes, prefix),
      notes,
    };
  }

  async review(run: string, asked: Asked): Promise<ChangeReview> {
    const { store, changes, notes } = await this.#find(run, asked);
    return { files: await recorded.filesToReview(store, changes), notes };
  }

  async diff(run: string, asked: Asked): Promise<OpenChanges["patch"]> {
    const { store, changes } = await this.#find(run, asked);
    return recorded.diffToReview(store, changes);
  }

  async #find(run: string, { step, at, path, from }: Asked): Promise<Found> {
    const events = await readLog(this.#runs, run);
    const state = RunState.from(events);
    const within = stepOfChildRun(state, run);
    const top = step === undefined ? within : findTask(state, step, within);
    const tasks = top && idsUnder(state, top);
    const files = await this.#workspaces.anyFilesOf(state.context);
    const all = recordedSteps(this.#options.data, state, tasks);
    const steps = at === undefined ? all : stepsBy(events, at, all);
    const unmerged = recorded.unmergedToShow(files.history, state.id, tasks, at);
    const { changes, entangled, gaps } = await recorded.netOf(files.store, [...steps, ...unmerged.steps]);
    const { shown, notes } = this.#options.hidesSecrets
      ? await recorded.withoutSecrets(files, changes)
      : { shown: changes, notes: [] };
    const prefix = state.context.isFresh && state.context.branch === undefined ? "" : (files.repository?.prefix ?? "");
    const isAsked = (change: Change): boolean =>
      [readable(change.path), recorded.shownName(change.path)].some((name) => name === path || name === from);
    const mixed = `Someone else changed the same lines in between, so their edits show too in: ${listed(entangled)}.`;
    return {
      store: files.store,
      changes: path === undefined ? shown : shown.filter(isAsked),
      prefix,
      notes: [
        ...gaps,
        ...unmerged.notes,
        ...this.#unrecorded(state, events.slice(0, at), tasks),
        ...notes,
        ...(entangled.length > 0 ? [mixed] : []),
      ],
    };
  }

  undo(run: string, options: UndoOptions = {}): Promise<Undone> {
    return new RunUndoer(this.#runs, this.#workspaces, this.#options.data).undo(run, options);
  }

  #unrecorded(state: RunState, events: readonly Event[], tasks?: readonly string[]): string[] {
    const own = tasks ? events.filter(({ task = "" }) => tasks.includes(task)) : events;
    return unrecorded(state, own, recorded.allSteps(this.#options.data, state.context.nonce, state.origins));
  }
}
