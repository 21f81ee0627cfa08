import { isSameJson } from "../../schemas/json.ts";
import type { CommandOf, Team } from "../../schemas/types.ts";
import { RunState } from "../core/index.ts";
import { timeAt } from "../core/task/backoff.ts";
import { withItsTeams } from "../core/team/child-teams.ts";
import type { Replies } from "../runtime/ports.ts";
import { paidReplies, reuseIn } from "../runtime/reuse.ts";
import type { Store } from "./store.ts";

export type FindReplies = () => Promise<Replies | undefined>;

const PAGE_RUNS = 50;

const reusingRoles = (team: Team): { team: string; role: string; reuseMs: number }[] =>
  withItsTeams(team).flatMap(({ name, roles }) =>
    Object.entries(roles).flatMap(([role, { reuseMs }]) => (reuseMs ? { team: name, role, reuseMs } : [])),
  );

/** A run keeps replies only for its own roles with `reuse`. This keeps those of the runs from before a role had it. */
export class EarlierReplies {
  readonly #store: Store;
  readonly #replies: FindReplies;
  /** By run, so that runs which start together read it once. */
  readonly #kept: WeakMap<Team, Map<string, Promise<void>>> = new WeakMap();

  constructor(store: Store, replies: FindReplies) {
    this.#store = store;
    this.#replies = replies;
  }

  async keepFor(start: CommandOf<"start">, nowMs: number): Promise<void> {
    const { team, trial } = start;
    if (trial || reusingRoles(team).length === 0) return;
    const kept = this.#kept.get(team) ?? new Map<string, Promise<void>>();
    this.#kept.set(team, kept);
    try {
      for (const run of this.#runsBefore(start, nowMs)) {
        if (!kept.has(run)) kept.set(run, this.#keep(run, team, nowMs));
        await kept.get(run);
      }
    } catch {
      // Without them, the new run only pays again.
    }
  }

  /** Newest first, back to one that reused as much. Its own start has seen to those before it. */
  *#runsBefore({ team, context = {} }: CommandOf<"start">, nowMs: number): Generator<string> {
    const wanted = reusingRoles(team);
    const since = timeAt(Math.max(0, nowMs - Math.max(...wanted.map(({ reuseMs }) => reuseMs))));
    const filter = { team: team.name, context, status: "completed", since } as const;
    let cursor: string | undefined;
    do {
      const { ids, next } = this.#store.list(PAGE_RUNS, cursor, filter);
      for (const run of ids.filter((id) => isSameJson(this.#store.find(id)?.entry.context ?? {}, context))) {
        const [started] = this.#store.read(run);
        if (started?.type !== "run.started" || started.data.trial) continue;
        const had = reuseIn(started.data.team);
        if (wanted.every((each) => (had(each.team, each.role) ?? 0) >= each.reuseMs)) return;
        yield run;
      }
      cursor = next;
    } while (cursor);
  }

  async #keep(run: string, team: Team, nowMs: number): Promise<void> {
    const replies = await this.#replies();
    const birth = this.#store.find(run)?.birth;
    const events = [...this.#store.read(run)];
    const { context, forkedSeq, phase } = RunState.from(events);
    if (phase !== "completed") return;
    await replies?.keepReplies(context.nonce, paidReplies(events, forkedSeq, reuseIn(team)), timeAt(nowMs));
    await this.#store.catchUp?.(run);
    // Its eraser may have looked for them too early.
    if (this.#store.find(run)?.birth !== birth) await replies?.forgetReplies(context.nonce);
  }
}
