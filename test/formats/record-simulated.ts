// Records simulated runs that together have every type of event, with their summaries:
//   npx rolldown test/formats/record-simulated.ts --platform node --file .cache/record.mjs && node .cache/record.mjs test/fixtures/vN
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { RunState, summarize } from "../../packages/core/index.ts";
import { EVENT_DATA } from "../../schemas/events.ts";
import { simulate } from "../simulation/seeds.ts";

const unseen = new Set(Object.keys(EVENT_DATA));
const runs = [];
for (let seed = 0; unseen.size > 0; seed++) {
  const family = await simulate(seed);
  for (const id of new Set(family.map(({ run }) => run))) {
    const events = family.filter(({ run }) => run === id);
    if (events.filter(({ type }) => unseen.delete(type)).length > 0)
      runs.push({ events, summary: summarize(RunState.from(events)) });
  }
}
// Fails if it exists: the fixtures of a released format are never recorded again.
writeFileSync(join(process.argv[2] ?? "", "simulated.json.gz"), gzipSync(JSON.stringify(runs)), { flag: "wx" });
