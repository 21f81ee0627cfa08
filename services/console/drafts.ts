import { useSyncExternalStore } from "react";
import { Store } from "./store.ts";

// What a person has typed and not sent stays with this tab, through reloads and sign-ins, and is theirs alone.

const PREFIX = "artel.draft.";
const OWNER_KEY = `${PREFIX}owner`;

const emptiers: (() => void)[] = [];

/** The drafts of one sort of box, each under the name of its place. */
export class Drafts<Draft> {
  readonly all: Store<ReadonlyMap<string, Draft>>;
  readonly #key: string;

  constructor(sort: string) {
    this.#key = PREFIX + sort;
    this.all = new Store<ReadonlyMap<string, Draft>>(new Map(JSON.parse(sessionStorage.getItem(this.#key) ?? "[]")));
    emptiers.push(() => this.#save(new Map()));
  }

  get(place: string): Draft | undefined {
    return this.all.get().get(place);
  }

  set(place: string, draft: Draft): void {
    this.#save(new Map(this.all.get()).set(place, draft));
  }

  delete(place: string): void {
    this.#save(new Map([...this.all.get()].filter(([each]) => each !== place)));
  }

  #save(drafts: ReadonlyMap<string, Draft>): void {
    this.all.set(drafts);
    // If the storage is full, an older text must not come back in place of this one.
    sessionStorage.removeItem(this.#key);
    try {
      if (drafts.size > 0) sessionStorage.setItem(this.#key, JSON.stringify([...drafts]));
    } catch {
      // They last until the page is loaded again.
    }
  }
}

export const useDraft = <Draft>(drafts: Drafts<Draft>, place: string): Draft | undefined =>
  useSyncExternalStore(drafts.all.subscribe, () => drafts.get(place));

export function eraseDrafts(): void {
  for (const empty of emptiers) empty();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
}

/** Call it before anything is shown to this person. Whoever holds the gateway's own token has no `sub`. */
export function keepDraftsOf(sub = ""): void {
  if (sessionStorage.getItem(OWNER_KEY) === sub) return;
  eraseDrafts();
  sessionStorage.setItem(OWNER_KEY, sub);
}
