import type { Event } from "../../schemas/events.ts";
import { Family } from "./family.ts";

const LAST_EVENTS_SHOWN = 40;

const tailOf = (log: readonly Event[]): string[] =>
  log
    .slice(-Number(process.env.SIMULATION_TAIL ?? LAST_EVENTS_SHOWN))
    .map(
      ({ run, seq, type, task = "", data }) => `${run} ${seq} ${type} ${task} ${JSON.stringify(data).slice(0, 300)}`,
    );

/** Simulates the runs that one seed stands for, and returns their events. A broken promise is thrown with each log's end. */
export async function simulate(seed: number): Promise<Event[]> {
  const family = new Family(seed);
  try {
    await family.run();
    return family.logs.flat();
  } catch (error) {
    throw new Error(`Seed ${seed}: ${error}\n${family.logs.flatMap(tailOf).join("\n")}`, { cause: error });
  }
}
