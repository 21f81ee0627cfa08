import { messageOf } from "../../../schemas/errors.ts";
import type { Event } from "../../../schemas/types.ts";
import { type Effect, effectsOf, type RunState, statusOf, type Task } from "../../core/index.ts";
import { branchCommitOf } from "../../core/projections/branch-commit.ts";
import { keepsFolder } from "../../core/verdicts/folder-turn.ts";
import type { Ports } from "../ports.ts";
import { keepForReuse } from "../reuse.ts";
import { CacheKeeper } from "./cache-keeper.ts";
import { FolderTurn } from "./folder-turn.ts";
import { HeldSignals } from "./held-signals.ts";
import { type Mailbox, TaskEffects } from "./task-effects.ts";

/** The question about the sandbox may hold up the setup of any task. */
const isAboutAllTasks = ({ task, type }: Event): boolean =>
  task === undefined || type === "person.replied" || type === "person.released";

type Wanted = readonly { readonly task: Task; readonly effects: readonly Effect[] }[];

/** All that is running for one run. */
export class RunEffects {
  readonly #ports: Ports;
  readonly #mailbox: Mailbox;
  readonly #folderTurn: FolderTurn;
  readonly #caches: CacheKeeper;
  readonly #signals: HeldSignals;
  readonly #byTask: Map<Task, TaskEffects> = new Map();
  readonly #windingDown: Set<Promise<unknown>> = new Set();
  #hasSeenAllTasks = false;
  #isAhead = false;
  #hasTidied = false;

  constructor(ports: Ports, mailbox: Omit<Mailbox, "folderTurn">) {
    this.#signals = new HeldSignals(ports.observer);
    this.#ports = { ...ports, observer: this.#signals };
    this.#folderTurn = new FolderTurn(ports.workspaces);
    this.#caches = new CacheKeeper(ports, mailbox.post);
    this.#mailbox = { ...mailbox, folderTurn: () => this.#folderTurn.taken };
  }

  /** Each resolves when its call has ended. */
  get onceCalls(): Promise<void>[] {
    return [...this.#byTask.values()].flatMap((effects) => effects.onceCalls);
  }

  /** Starts what the state awaits, and aborts the rest. `events` are those since the last time. */
  reconcile(state: RunState, events: readonly Event[]): void {
    if (this.#isAhead) this.#signals.release();
    else this.#bringAbout(state, events, this.#wanted(state, events));
    this.#isAhead = false;
  }

  /** Does the work of the next `reconcile` now, while the events are being synced, if all of that is harmless. */
  goAhead(state: RunState, events: readonly Event[]): void {
    const wanted = this.#wanted(state, events);
    this.#isAhead = this.#isHarmless(state, wanted);
    if (!this.#isAhead) return;
    this.#signals.hold();
    this.#bringAbout(state, events, wanted);
  }

  /** Aborts all but the calls that cannot be made again. Says if there are any. */
  keepOnceCalls(): boolean {
    const kept = [...this.#byTask.values()].map((effects) => effects.keepOnceCalls());
    return kept.includes(true);
  }

  abort(): void {
    this.#folderTurn.letGo();
    this.#retireTasks();
  }

  /** Removes what an ended run leaves behind. That is done once even with no news, since its last owner may have died first. */
  tidy(state: RunState, events: readonly Event[], hasNews: boolean): void {
    if (this.#hasTidied && !hasNews) return;
    this.#hasTidied = true;
    this.#retireTasks();
    const { context } = state;
    const status = statusOf(state);
    const commit = branchCommitOf(state);
    // Without them, a later run only pays again.
    this.#keepUntilDone(keepForReuse(this.#ports, state, events).catch(() => {}));
    // The run's end is recorded, and a folder that is left behind does not change it.
    this.#keepUntilDone(this.ended().then(() => this.#ports.workspaces.tidy(context, status, commit).catch(() => {})));
  }

  /** Resolves once all that has been aborted has ended. */
  ended(): Promise<unknown> {
    return Promise.all(this.#windingDown);
  }

  #wanted(state: RunState, events: readonly Event[]): Wanted {
    return [...this.#changedBy(events, state)].map((task) => ({ task, effects: effectsOf(state, task) }));
  }

  #isHarmless(state: RunState, wanted: Wanted): boolean {
    if (keepsFolder(state) !== (this.#folderTurn.taken !== undefined)) return false;
    return wanted.every(
      ({ task, effects }) =>
        this.#byTask.get(task)?.isHarmless(effects) ?? effects.every(({ isHarmless }) => isHarmless),
    );
  }

  #bringAbout(state: RunState, events: readonly Event[], wanted: Wanted): void {
    // Before any task lets go of its own turn.
    if (keepsFolder(state)) this.#folderTurn.keep(state);
    else this.#folderTurn.letGo();
    for (const { task, effects } of wanted) this.#reconcileTask(state, task, effects);
    this.#caches.follow(state, events);
    // Whatever wakes a fork sets all its tasks going.
    this.#hasSeenAllTasks = !state.isDormant;
  }

  #changedBy(events: readonly Event[], state: RunState): Iterable<Task> {
    if (!this.#hasSeenAllTasks || events.some(isAboutAllTasks)) return state.tasks.values();
    const tasks = new Set<Task>(state.comparison && [state.comparison.check]);
    for (const event of events) for (const task of state.tasksOf(event)) tasks.add(task);
    return tasks;
  }

  #reconcileTask(state: RunState, task: Task, wanted: readonly Effect[]): void {
    // One that pauses before its next try has nothing running, and still has a heartbeat.
    const isAtWork = wanted.length > 0 || (state.mayMove(task) && state.busy.has(task));
    if (!isAtWork && !this.#byTask.has(task)) return;
    const effects = this.#byTask.get(task) ?? new TaskEffects(this.#ports, state, task, this.#mailbox);
    this.#byTask.set(task, effects);
    try {
      effects.reconcile(wanted, isAtWork);
    } catch (error) {
      // Describing the work is a rule too.
      this.#mailbox.post({ type: "fault", cause: messageOf(error) });
    }
  }

  #retireTasks(): void {
    this.#caches.stop();
    for (const effects of this.#byTask.values()) {
      effects.reconcile([]);
      this.#keepUntilDone(effects.windDown());
    }
    this.#byTask.clear();
  }

  #keepUntilDone(work: Promise<unknown>): void {
    this.#windingDown.add(work);
    void work.then(() => this.#windingDown.delete(work));
  }
}
