import type { Outlay, RunEntry } from "../../schemas/types.ts";
import { digest } from "../runtime/rule-env.ts";
import type { Database } from "./sqlite/driver/index.ts";

// What each tenant has spent, summed from its runs' entries. It outlasts those runs, and so names nobody.

export const OUTLAYS_TABLE = `
  CREATE TABLE outlays (account TEXT, until_ms INTEGER, tokens REAL NOT NULL, cost REAL NOT NULL,
                        PRIMARY KEY (account, until_ms)) WITHOUT ROWID;`;

/** Call it inside a write. `before` is the entry that is being replaced. */
export function addOutlay(db: Database, { share, outlay }: RunEntry, before: RunEntry | undefined): void {
  if (!share || !outlay) return;
  const account = digest(share.name);
  const sql = `INSERT INTO outlays VALUES (?, ?, ?3, ?4)
    ON CONFLICT DO UPDATE SET tokens = tokens + ?3, cost = cost + ?4`;
  for (const { untilMs, tokens, cost } of outlay.periods) {
    const counted = before?.outlay?.periods.find((period) => period.untilMs === untilMs) ?? { tokens: 0, cost: 0 };
    if (tokens === counted.tokens && cost === counted.cost) continue;
    db.run(sql, account, untilMs, tokens - counted.tokens, cost - counted.cost);
    db.run("DELETE FROM outlays WHERE account = ? AND until_ms < ?", account, untilMs - outlay.perMs);
  }
}

export const outlayOf = (db: Database | undefined, share: string): Outlay["periods"] =>
  db?.all("SELECT until_ms AS untilMs, tokens, cost FROM outlays WHERE account = ?", digest(share)) ?? [];
