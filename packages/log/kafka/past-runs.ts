import { isDamage } from "../../hosting/refusals.ts";
import type { RunLog } from "../../runtime/knowledge-log.ts";
import { edgeOf, type Link } from "./driver/index.ts";
import type { Layout } from "./layout.ts";
import { RunIndex } from "./run-index.ts";
import { RunReader } from "./run-reader.ts";

/** So many logs are in memory at once, and share a pass over their partition. */
const RUNS_PER_PASS = 64;

/** Yields the logs that can be read, and returns the runs that were not where the index said. */
async function* readPartition(
  link: Link,
  layout: Layout,
  partition: number,
  runs: readonly string[],
): AsyncGenerator<RunLog, string[]> {
  const missed: string[] = [];
  if (runs.length === 0) return missed;
  const { index } = await RunIndex.open(link, layout.place("index", partition));
  const end = await edgeOf(link, layout.place("events", partition), "end");
  const reader = new RunReader(link, layout, partition, () => end);
  const load = async (run: string): Promise<RunLog[]> => {
    const entry = await index.find(run);
    try {
      return entry ? [{ run, events: (await reader.load(run, entry)).events }] : [];
    } catch (error) {
      if (!isDamage(error)) throw error;
      missed.push(run);
      return [];
    }
  };
  for (let from = 0; from < runs.length; from += RUNS_PER_PASS)
    yield* (await Promise.all(runs.slice(from, from + RUNS_PER_PASS).map(load))).flat();
  return missed;
}

/** Reads runs of any partition, without owning it. */
export async function* readPastRuns(link: Link, layout: Layout, runs: readonly string[]): AsyncGenerator<RunLog> {
  for (const partition of layout.partitions) {
    const here = runs.filter((run) => layout.partitionOf(run) === partition);
    const missed = yield* readPartition(link, layout, partition, here);
    // The partition's owner may have moved them meanwhile.
    yield* readPartition(link, layout, partition, missed);
  }
}
