// A floor: one synced SQLite commit for each step, and no recovery.
import Database from "better-sqlite3";
import { agentLoop } from "../plain-client.mjs";

export function open({ data, model }) {
  const db = new Database(`${data}/steps.db`);
  db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE results (run, json)");
  const save = db.prepare("INSERT INTO results VALUES (?, ?)");
  return (id, text) =>
    agentLoop(model, text, async (_, work) => {
      const result = await work();
      save.run(id, JSON.stringify(result));
      return result;
    });
}
