import fc from "fast-check";
import { Simulation } from "./simulation.ts";
import { teams } from "./teams.ts";

const LAST_EVENTS_SHOWN = 40;

/** Simulates the run that one seed stands for, and returns its log. A broken promise is thrown with the log's end. */
export async function simulate(seed: number) {
  const [team] = fc.sample(fc.noBias(teams), { seed, numRuns: 1 });
  const simulation = new Simulation(team as NonNullable<typeof team>, seed);
  try {
    await simulation.run();
    return simulation.log;
  } catch (error) {
    const tail = simulation.log
      .slice(-Number(process.env.SIMULATION_TAIL ?? LAST_EVENTS_SHOWN))
      .map(({ seq, type, task = "", data }) => `${seq} ${type} ${task} ${JSON.stringify(data).slice(0, 160)}`);
    throw new Error(`Seed ${seed}: ${error}\n${tail.join("\n")}`, { cause: error });
  }
}
