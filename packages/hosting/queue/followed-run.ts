import type { Event } from "../../../schemas/types.ts";
import { type Effect, effectsOf, RunState, type Task } from "../../core/index.ts";
import { type QueueContext, TakenCall } from "./taken-call.ts";

/** A run as a worker of a queue sees it: by replay. It makes the calls that the run wants of its queue, and no others. */
export class FollowedRun {
  readonly state: RunState;
  readonly #context: QueueContext;
  /** By task, and then by the effect's key. */
  readonly #calls: Map<Task, Map<string, TakenCall>> = new Map();
  #isLeaving = false;

  constructor(history: readonly Event[], context: QueueContext) {
    this.state = RunState.from(history);
    this.#context = context;
    this.#reconcile(this.state.busy);
  }

  get calls(): TakenCall[] {
    return [...this.#calls.values()].flatMap((calls) => [...calls.values()]);
  }

  /** Events that it already has are passed over. */
  apply(events: readonly Event[]): void {
    const changed = new Set<Task>();
    for (const event of events.filter(({ seq }) => seq > this.state.seq)) {
      this.state.apply(event);
      const tasks = event.task === undefined ? [...this.#calls.keys(), ...this.state.busy] : this.state.tasksOf(event);
      for (const task of tasks) changed.add(task);
    }
    this.#reconcile(changed);
  }

  /** Takes no more calls, and ends those that another worker can make again. */
  drain(): void {
    this.#isLeaving = true;
    this.#reconcile([...this.#calls.keys()]);
  }

  stop(): void {
    this.#isLeaving = true;
    for (const call of this.calls) call.drop();
    this.#calls.clear();
  }

  #reconcile(tasks: Iterable<Task>): void {
    const { state } = this;
    const { queue, worker } = this.#context;
    for (const task of tasks) {
      const had = this.#calls.get(task) ?? new Map<string, TakenCall>();
      const isWanted = ({ key, queue: terms }: Effect): boolean =>
        terms?.name === queue &&
        // A claim that this process made before it lost the call is not made good a second time.
        (terms.claimedBy === undefined || (terms.claimedBy === worker && had.has(key))) &&
        (!this.#isLeaving || had.get(key)?.mustFinish === true);
      const calls = new Map<string, TakenCall>();
      for (const effect of effectsOf(state, task).filter(isWanted)) {
        const call = had.get(effect.key) ?? new TakenCall(state, effect, this.#context);
        if (effect.queue?.claimedBy) call.grant();
        calls.set(effect.key, call);
      }
      for (const [key, call] of had) if (!calls.has(key)) call.drop();
      if (calls.size > 0) this.#calls.set(task, calls);
      else this.#calls.delete(task);
    }
  }
}
