import { splitModelName } from "../../../schemas/names.ts";
import type { Event } from "../../../schemas/types.ts";
import type { RunState, Task } from "../../core/index.ts";
import { type Refreshed, refreshOf } from "../../core/kinds/agent/refresh.ts";
import { pause } from "../clock.ts";
import type { Ports } from "../ports.ts";
import { callIfRoom } from "./model.ts";

/** A shorter conversation is not worth a call. */
const LEAST_TOKENS = 2048;
/** A refresh is sent this long before the entry would expire. */
const MARGIN_MS = 20_000;
const LIMITS = { timeoutMs: 60_000, stallMs: 60_000 };

/** Keeps the conversations of a run's idle agents in their services' caches, for as long as `refreshOf` says that it pays. */
export class CacheKeeper {
  readonly #ports: Ports;
  readonly #post: (input: Refreshed) => void;
  /** By task: when its latest call was asked for. An entry's life counts from the start of a call. */
  readonly #askedAt: Map<string, string> = new Map();
  readonly #keeping: Map<string, AbortController> = new Map();
  readonly #calls: Set<AbortController> = new Set();

  constructor(ports: Ports, post: (input: Refreshed) => void) {
    this.#ports = ports;
    this.#post = post;
  }

  follow(state: RunState, events: readonly Event[]): void {
    for (const { type, task: id = "", data, at } of events) {
      if (type === "model.requested") {
        this.#keeping.get(id)?.abort();
        this.#askedAt.set(id, at);
      }
      if (type !== "model.replied") continue;
      const { cachedInputTokens = 0, cacheWriteTokens = 0 } = data.usage;
      const task = state.tasks.get(id);
      // The same batch may have asked for the next call already.
      if (task && cachedInputTokens + cacheWriteTokens >= LEAST_TOKENS && !task.is("paying"))
        void this.#keep(state, task, Date.parse(this.#askedAt.get(id) ?? at) + (data.queuedMs ?? 0));
    }
  }

  stop(): void {
    for (const control of [...this.#keeping.values(), ...this.#calls]) control.abort();
  }

  async #keep(state: RunState, task: Task, sentMs: number): Promise<void> {
    const { clock, models } = this.#ports;
    const team = state.teamOf(task);
    const role = state.roleOf(task);
    const cache = role && !role.agent ? models.cacheOf?.(team, splitModelName(role.model)) : undefined;
    if (!cache?.refreshes) return;
    const control = new AbortController();
    this.#keeping.set(task.id, control);
    for (let count = 0, fromMs = sentMs; clock.now() < fromMs + cache.lifeMs; count++) {
      await pause(clock, fromMs + cache.lifeMs - MARGIN_MS - clock.now(), control.signal);
      const request = control.signal.aborted ? undefined : refreshOf(state, task, count);
      if (!request) return;
      fromMs = clock.now();
      // It is paid for once it is sent, so the agent's next call does not call it off.
      const call = new AbortController();
      this.#calls.add(call);
      const outcome = await callIfRoom(this.#ports, LIMITS, { run: state.id, team, request, onProgress() {} }, call);
      this.#calls.delete(call);
      const usage = outcome?.usage;
      if (usage) this.#post({ type: "refreshed", task: task.id, usage });
      if (!usage?.cachedInputTokens) return;
    }
  }
}
