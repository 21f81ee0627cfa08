import { resolve } from "node:path";
import { LocalHost, type LocalOptions } from "../hosting/local-host.ts";
import { Runs } from "../hosting/runs.ts";
import { SqliteStore } from "../log/sqlite/sqlite-store.ts";
import type { Wiring, WiringOptions } from "./wiring.ts";

export interface EmbeddedRuns extends Runs {
  readonly store: SqliteStore;
  readonly host: LocalHost<Wiring>;
}

/** The runs of a data folder, which any number of processes may have open. */
export function openEmbedded(options: WiringOptions & LocalOptions): EmbeddedRuns {
  const data = resolve(options.data);
  const store = new SqliteStore(data);
  const wire = async (): Promise<Wiring> =>
    (await import("./wiring.ts")).wire(
      { ...options, data },
      { signalled: (news) => store.signals.tell(news.run, news) },
    );
  const host = new LocalHost(store, store.custody, wire, options);
  return Object.assign(new Runs(store, { host, clock: options.clock }), { store, host });
}
