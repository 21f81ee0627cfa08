import { ArtelError } from "../../schemas/errors.ts";
import { startedWithin } from "../../schemas/summary.ts";
import type { RunEntry } from "../../schemas/types.ts";
import type { RunState } from "../core/index.ts";
import { childEntriesOf } from "../core/projections/entry.ts";
import type { ScopedFilter } from "./run-service.ts";
import type { RunViews } from "./run-views.ts";
import type { Store } from "./store.ts";

/** So that a list that is polled replays a run only when it has changed. */
const MAX_KEPT_CHILDREN = 20_000;
/** A page that ends among a run's children: how many of them it has passed, that run, and the store's cursor. */
const AMONG_CHILDREN = /^(\d{1,9})~([^~]+)~(.*)$/;

export interface EntryPage {
  readonly entries: RunEntry[];
  readonly next?: string | undefined;
}

/** The list of runs with each one's child runs after it. A store knows only which teams a run may call on. */
export class RunList {
  readonly #store: Store;
  readonly #views: RunViews;
  readonly #children: Map<string, { readonly version: string; readonly entries: RunEntry[] }> = new Map();
  #kept = 0;

  constructor(store: Store, views: RunViews) {
    this.#store = store;
    this.#views = views;
  }

  /** Without child runs. */
  plainPage(limit: number, cursor: string | undefined, filter: ScopedFilter): EntryPage {
    const { ids, next } = this.#store.list(limit, cursor, filter);
    const entries = ids.flatMap((id) => this.#entry(id) ?? []);
    return { entries: entries.filter(({ error }) => (filter.error ?? error) === error), next };
  }

  page(limit: number, cursor: string | undefined, filter: ScopedFilter): EntryPage {
    if (!this.#seeksChildren(filter)) return this.plainPage(limit, cursor, filter);
    const { team, status, error } = filter;
    // A child need not stand as its holder does.
    const sought: ScopedFilter = { ...filter, status: undefined, error: undefined, teamAs: "either" };
    const fits = (entry: RunEntry): boolean =>
      (team ?? entry.team) === entry.team &&
      (status ?? entry.status) === entry.status &&
      (error ?? entry.error) === entry.error &&
      startedWithin(entry, filter);
    const entries: RunEntry[] = [];
    /** Returns how many children it has passed, if the page has no room for the rest. */
    const addChildren = (holder: RunEntry | undefined, passed: number): number | undefined => {
      if (!holder?.childTeams) return undefined;
      if (entries.length === limit) return passed;
      for (const [place, child] of this.#childrenOf(holder).entries()) {
        if (place < passed || !fits(child) || this.#views.entry(child.id)) continue;
        if (entries.length === limit) return place;
        entries.push(child);
      }
      return undefined;
    };

    const [, passed, unfinished, rest] = AMONG_CHILDREN.exec(cursor ?? "") ?? [];
    if (unfinished !== undefined) {
      const place = addChildren(this.#views.entry(unfinished), Number(passed));
      if (place !== undefined) return { entries, next: `${place}~${unfinished}~${rest}` };
      if (!rest || entries.length === limit) return { entries, next: rest || undefined };
    }
    const from = rest ?? cursor;
    const { ids, next } = this.#store.list(limit, from, sought);
    for (const [index, id] of ids.entries()) {
      const entry = this.#entry(id);
      if (entry && fits(entry)) entries.push(entry);
      const place = addChildren(entry, 0);
      if (entries.length < limit) continue;
      const after = index + 1 === ids.length ? next : this.#store.list(index + 1, from, sought).next;
      return { entries, next: place === undefined ? after : `${place}~${id}~${after ?? ""}` };
    }
    return { entries, next };
  }

  /** An entry that an earlier release stored lacks `dormant`, and the code of a failure. */
  #entry(id: string): RunEntry | undefined {
    const entry = this.#views.entry(id);
    if (entry?.status === "running" && entry.live === false) return { ...entry, dormant: true };
    if (entry?.status !== "failed" || entry.error) return entry;
    const state = this.#replay(id);
    return { ...entry, error: state?.context.error?.code, ...(state?.isDormant && { dormant: true }) };
  }

  /** A question, or a status or an error alone, picks among whole runs, so that no number of children can crowd an inbox. */
  #seeksChildren({ team, status, error, asks }: ScopedFilter): boolean {
    if (asks) return false;
    if (team === undefined) return status === undefined && error === undefined;
    return this.#store.list(1, undefined, { team, teamAs: "child" }).ids.length > 0;
  }

  #childrenOf({ id, startedAt, seq }: RunEntry): readonly RunEntry[] {
    const version = `${startedAt} ${seq}`;
    const known = this.#children.get(id);
    if (known?.version === version) return known.entries;
    const state = this.#replay(id);
    const entries = state ? childEntriesOf(state) : [];
    this.#kept += entries.length + 1;
    if (this.#kept > MAX_KEPT_CHILDREN) {
      this.#children.clear();
      this.#kept = entries.length;
    }
    this.#children.set(id, { version, entries });
    return entries;
  }

  /** A log that cannot be read must not hide the other runs. */
  #replay(run: string): RunState | undefined {
    try {
      return this.#views.known(run);
    } catch (error) {
      if (error instanceof ArtelError && error.code.startsWith("log_")) return undefined;
      throw error;
    }
  }
}
