import { ArtelError } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/types.ts";
import { RunState } from "../../core/index.ts";
import * as recorded from "../../workspaces/changes/index.ts";
import { createWorkspaces, type LocalWorkspaces } from "../../workspaces/index.ts";
import { pointAt } from "./point.ts";
import { recordedSteps } from "./recorded-steps.ts";
import { unrecorded } from "./unrecorded.ts";

/** The files of runs as they were at an event. Event 0 is before the run. */
export class PastFiles {
  readonly #data: string;
  readonly #workspaces: LocalWorkspaces;

  /** `data` holds the store: it is the folder of whoever does the runs' work. */
  constructor(data: string) {
    this.#data = data;
    this.#workspaces = createWorkspaces({ data, isVisitor: true });
  }

  /** `folder` is new or empty, or else a copy of the workspace as it is now. Returns what the files may lack. */
  async filesAt(events: readonly Event[], at: number, folder: string): Promise<string[]> {
    const state = RunState.from(events);
    const { context, origins } = state;
    const all = recordedSteps(this.#data, state);
    const point = pointAt(events, at, all);
    await recorded.filesAt(await this.#workspaces.anyFilesOf(context), all, point, folder);
    // A stored run that recorded no changes has all in its snapshots.
    if (all.length === 0 && point.snapshot !== pointAt(events, 0, all).snapshot) return [];
    const known = recorded.allSteps(this.#data, context.nonce, origins);
    return [...recorded.gapsIn(point.steps), ...unrecorded(state, events.slice(0, at), known)];
  }

  /** Throws unless `filesAt` can do without a copy of the workspace. */
  async demandSnapshot(events: readonly Event[], at: number): Promise<void> {
    const { id, context, origins } = RunState.from(events);
    const { snapshot } = pointAt(events, at, recorded.stepsOf(this.#data, context.nonce, origins));
    if (snapshot === undefined)
      throw new ArtelError(
        "invalid_request",
        `Run ${id} has no snapshot of its files. One is taken only in a git workspace that is not very large, when the first task that can write starts.`,
        "Fork it on the files as they are now.",
        { means: [{ setting: "noRestore" }] },
      );
    const { store } = await this.#workspaces.anyFilesOf(context);
    const isKept = await store.has(snapshot);
    if (isKept) return;
    throw new ArtelError(
      "not_found",
      `The snapshot ${snapshot} is not in ${store.gitDir}.`,
      "Use the data folder that the run was made with, or fork without restoring files.",
    );
  }
}
