// Two data folders hold 10,000 and 100,000 real runs of one step, for 100 tenants. A page is the first 50 runs that fit.
// The folders take turns; each figure is the worst filter's ratio of medians over 31 pages.
import { join } from "node:path";
import { z } from "zod";
import { defineTeam, defineTool, openArtel } from "../../dist/packages/sdk/index.js";
import { atMost, median } from "./support/figures.mjs";

const AT_ONCE = 500;
const FILTERS = [
  { context: { tenant: "t7" } },
  { team: "noop", status: "completed", context: { tenant: "t7" } },
  { status: "failed" },
  { q: "teapot" },
  { q: "order 4242" },
  { context: { tenant: "nobody" } },
];

const noop = defineTool({ description: "Nothing.", parameters: z.object({}), effect: "none", run: () => "Done." });
const team = defineTeam({ name: "noop", tools: { noop }, plan: [{ id: "only", tool: "noop" }] });

async function filled(data, count) {
  const artel = await openArtel({ data, teams: [team] });
  const numbers = Array(count).keys();
  const work = async () => {
    for (const n of numbers) {
      const request = `Refund the ${n % 10 ? "cup" : "teapot"} of order ${n}.`;
      await artel.run({ team: "noop", request, context: { tenant: `t${n % 100}` } });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return artel;
}

async function pageMs(artel, filter) {
  const startMs = performance.now();
  const page = [];
  for await (const run of artel.list(filter)) if (page.push(run) === 50) break;
  return performance.now() - startMs;
}

export default async ({ scratch }) => {
  const folders = [await filled(join(scratch, "small"), 10_000), await filled(join(scratch, "large"), 100_000)];
  const ratios = [];
  for (const filter of FILTERS) {
    const times = [[], []];
    for (let round = 0; round < 31; round++)
      for (const [at, artel] of folders.entries()) times[at].push(await pageMs(artel, filter));
    ratios.push(median(times[1]) / median(times[0]));
  }
  return [
    atMost("a filtered page among 100,000 runs, against 10,000: the worst of six filters", Math.max(...ratios), 2),
  ];
};
