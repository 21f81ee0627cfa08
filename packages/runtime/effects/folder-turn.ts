import type { RunState } from "../../core/index.ts";
import type { Workspaces } from "../ports.ts";

/** A run's own turn on its folder, beside those of its tasks. */
export class FolderTurn {
  readonly #workspaces: Workspaces;
  #control: AbortController | undefined;
  /** While the turn is wanted. Resolves once the run has it, or has given up on it. */
  taken: Promise<void> | undefined;

  constructor(workspaces: Workspaces) {
    this.#workspaces = workspaces;
  }

  keep({ context }: RunState): void {
    if (this.#control) return;
    this.#control = new AbortController();
    // A folder that cannot be used fails the next task that needs it, with the cause.
    this.taken = this.#workspaces.keepFolder(context, this.#control.signal).catch(() => {});
  }

  letGo(): void {
    this.#control?.abort();
    this.#control = undefined;
    this.taken = undefined;
  }
}
