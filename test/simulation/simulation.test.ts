import fc from "fast-check";
import { expect, test } from "vitest";
import { EVENT_DATA } from "../../schemas/events.ts";
import { Simulation } from "./simulation.ts";
import { teams } from "./teams.ts";

const runs = Number(process.env.SIMULATION_RUNS ?? 1000);
const seed = Number(process.env.SIMULATION_SEED ?? Math.floor(Math.random() * 2 ** 31));
const LAST_EVENTS_SHOWN = 40;

test(`${runs} random runs keep every promise`, { timeout: Math.max(runs * 500, 120_000) }, async () => {
  console.log(`Repeat this simulation with SIMULATION_SEED=${seed} SIMULATION_RUNS=${runs}`);
  const seen = new Set<string>();
  const property = fc.asyncProperty(teams, fc.noBias(fc.noShrink(fc.nat())), async (team, schedule) => {
    const simulation = new Simulation(team, schedule);
    try {
      await simulation.run();
    } catch (error) {
      const tail = simulation.log
        .slice(-LAST_EVENTS_SHOWN)
        .map(({ seq, type, task = "", data }) => `${seq} ${type} ${task} ${JSON.stringify(data).slice(0, 160)}`);
      throw new Error(`${error}\n${tail.join("\n")}`, { cause: error });
    }
    for (const { type } of simulation.log) seen.add(type);
  });
  await fc.assert(property, { numRuns: runs, seed, endOnFailure: true });

  // A simulation that reaches only part of the product proves little. Forks have end-to-end tests of their own.
  if (runs < 1000) return;
  const unseen = () => Object.keys(EVENT_DATA).filter((type) => !seen.has(type));
  // The rarest event comes in 6 runs of 1,000, so one batch in 400 lacks it by chance.
  if (unseen().length > 1) await fc.assert(property, { numRuns: runs, seed: seed + 1, endOnFailure: true });
  expect(unseen()).toEqual(["run.forked"]);
});

test("a seed repeats its run exactly", async () => {
  for (const team of fc.sample(teams, { seed, numRuns: 10 })) {
    const [first, second] = [new Simulation(team, seed), new Simulation(team, seed)];
    await first.run();
    await second.run();
    expect(second.log).toEqual(first.log);
  }
});
