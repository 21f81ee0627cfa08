// The input bill of four jobs, by both vendors' rules for their caches, against the least that the same requests could cost.
// The jobs and the service are in test/support. Then an audit that is run again with `reuse`, and three lists in a chain.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as artel from "../../dist/packages/sdk/index.js";
import * as testing from "../../dist/packages/sdk/testing/index.js";
import { billOf, JOBS, MODELS, prose } from "../support/billed-jobs.mjs";
import { startBillingService } from "../support/billing-service.mjs";
import { atMost, timeMs } from "./support/figures.mjs";

const LIMITS = [1.1, 1.25, 1.1, 1.25];

async function reuseRow(folder) {
  const files = Array.from({ length: 100 }, (_, n) => `f${n}.txt`);
  const write = (names, word) =>
    names.map((name) => writeFileSync(join(folder, name), prose(3000, word + name).replace(/.{80}/g, "$&\n")));
  const service = await startBillingService(Date.now, ({ text, turn }) =>
    turn === 0 ? { calls: [["read_file", { path: /<item>\\n(\S+?)\\n/.exec(text)[1] }]] } : { text: "Fine." },
  );
  const team = artel.defineTeam({
    name: "audit",
    model: MODELS.Claude,
    providers: service.providers,
    prices: { [MODELS.Claude]: { input: 2, output: 10, cachedInput: 0.1, cacheWrite: 2.5 } },
    roles: { auditor: { instructions: prose(1500, "rule"), tools: ["read_file"], reuse: "7d" } },
    plan: [{ id: "audit", role: "auditor", each: files }],
  });
  const runs = await artel.openArtel({ data: join(folder, ".artel"), teams: [team] });
  const cost = async () => (await runs.run({ team: "audit", request: "Audit.", workspace: folder })).usage.cost;
  write(files, "a");
  const first = await cost();
  write(files.slice(0, 5), "b");
  const second = await cost();
  await runs.close();
  return atMost("an audit of 100 files again, after 5 have changed", (100 * second) / first, 7, "% of the first");
}

async function chainRow(folder) {
  const items = Array.from({ length: 8 }, (_, n) => n);
  const steps = ["a", "b", "c"];
  const msOf = (step, item) => (item % 3 === step ? 2000 : 200 + 50 * item);
  const model = testing.scriptedModel(async ({ text }) => {
    const item = Number(/<item>\n(\d+)/.exec(text)[1]);
    await sleep(msOf(Number(/Step (\d)/.exec(text)[1]), item));
    return String(item);
  });
  const plan = steps.map((id, at) => ({
    id,
    role: "worker",
    task: `Step ${at}`,
    each: at ? { $from: steps[at - 1] } : items,
  }));
  const team = artel.defineTeam({ name: "chain", model, roles: { worker: {} }, plan });
  const runs = await artel.openArtel({ data: join(folder, ".artel"), teams: [team] });
  const ms = await timeMs(() => runs.run({ team: "chain", request: "Go.", workspace: folder }));
  await runs.close();
  const longestMs = Math.max(...items.map((item) => steps.reduce((sum, _, at) => sum + msOf(at, item), 0)));
  return atMost("three lists with uneven times, against their longest chain", ms / longestMs, 1.15);
}

export default async ({ scratch }) => {
  const folder = () => mkdtempSync(join(scratch, "job-"));
  const rows = [];
  for (const [index, name] of Object.keys(JOBS).entries()) {
    for (const [vendor, model] of Object.entries(MODELS)) {
      const { bill, least } = await billOf({ ...artel, ...testing }, name, model, folder());
      rows.push(
        atMost(`${name}, on ${vendor}: a bill of ${Math.round(bill)}, against the least`, bill / least, LIMITS[index]),
      );
    }
  }
  return [...rows, await reuseRow(folder()), await chainRow(folder())];
};
