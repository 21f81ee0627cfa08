// `npm run simulate -- FIRST COUNT` tries those seeds on every core, and goes on past the ones that fail.
import { fork } from "node:child_process";
import { availableParallelism } from "node:os";
import { simulate } from "./seeds.ts";

const SEEDS_PER_SHARE = 100;
const SEEDS_PER_REPORT = 10_000;

interface Share {
  readonly first: number;
  readonly count: number;
}

const [first = 0, count = 100_000] = process.argv.slice(2).map(Number);

async function tryShare(share: Share) {
  const tally = { seeds: share.count, events: 0, failures: 0 };
  for (let seed = share.first; seed < share.first + share.count; seed++) {
    try {
      tally.events += (await simulate(seed)).length;
    } catch (error) {
      tally.failures++;
      console.error(count === 1 ? error : String(error).split("\n", 1)[0]);
    }
  }
  return tally;
}

const total = { seeds: 0, events: 0, failures: 0 };
let handedOut = 0;

function add({ seeds, events, failures }: typeof total) {
  total.seeds += seeds;
  total.events += events;
  total.failures += failures;
  if (failures > 0) process.exitCode = 1;
  if (total.seeds % SEEDS_PER_REPORT > 0 && total.seeds < count) return;
  const rate = Math.round(total.seeds / process.uptime());
  console.log(`${total.seeds} seeds, ${total.events} events, ${total.failures} failed, ${rate} seeds a second`);
}

function startWorker() {
  // Most of what a run makes dies young.
  const worker = fork(process.argv[1] as string, process.argv.slice(2), { execArgv: ["--max-semi-space-size=64"] });
  const handOut = () => {
    const share = { first: first + handedOut, count: Math.min(SEEDS_PER_SHARE, count - handedOut) };
    handedOut += share.count;
    if (share.count > 0) worker.send(share);
    else worker.disconnect();
  };
  worker.on("message", (tally: typeof total) => {
    add(tally);
    handOut();
  });
  worker.on("exit", (code) => {
    if (code === 0) return;
    console.error("A worker died, and the seeds that it had were not tried.");
    process.exitCode = 1;
  });
  handOut();
}

if (process.send) process.on("message", async (share: Share) => process.send?.(await tryShare(share)));
else if (count <= SEEDS_PER_SHARE) add(await tryShare({ first, count }));
else for (let workers = 0; workers < availableParallelism(); workers++) startWorker();
