import { SqliteStore } from "../../packages/log/sqlite/sqlite-store.ts";

/** Stores a copy of a waiting run, whose question is for finance and expires in 2099. */
export async function copyForFinance(data: string, from: string, run: string) {
  const store = new SqliteStore(data);
  const terms = { groups: ["finance"], expiresMs: Date.parse("2099-06-15T12:00:00.000Z") - Date.now() };
  const events = [...store.read(from)].map((event) =>
    event.type === "person.asked" ? { ...event, run, data: { ...event.data, ...terms } } : { ...event, run },
  );
  await store.addFork(run, events);
  await store.close();
}
