// Fixed plans of 100 and 1,000 steps against a model with no latency, as one chain and as a fan that ends in a join.
// Time is the median of three runs. Memory is the heap that the run holds at its last step, after garbage collection.
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost, medianOf, timeMs } from "./support/figures.mjs";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");
function heapBytes() {
  for (let round = 0; round < 3; round++) collectGarbage();
  return process.memoryUsage().heapUsed;
}

const SHAPES = {
  chain: (ids, index) => ids.slice(Math.max(index - 1, 0), index),
  fan: (ids, index) => (index === ids.length - 1 ? ids.slice(0, -1) : []),
};

export default async function ({ scratch }) {
  let atLastStep;
  const server = await startChatServer(({ model }) => {
    if (model === "last") atLastStep?.();
    return textReply("Done.");
  });
  let runs = 0;
  async function measure(shape, size) {
    const ids = Array.from({ length: size }, (_, index) => `s${index}`);
    const plan = ids.map((id, index) => ({
      id,
      role: index === size - 1 ? "last" : "worker",
      task: `Do ${id}.`,
      needs: SHAPES[shape](ids, index),
    }));
    const team = defineTeam({
      name: "big",
      ...server.team,
      plan,
      roles: { worker: {}, last: { model: "scripted/last" } },
      limits: { tasks: size },
    });
    const artel = await openArtel({ data: join(scratch, `${runs++}`), teams: [team] });
    const run = async () => {
      if ((await artel.run({ team: "big", request: "Go." })).status !== "completed")
        throw new Error("The run did not complete.");
    };
    const ms = await medianOf(3, () => timeMs(run));
    const bytes = await medianOf(3, async () => {
      let held = 0;
      atLastStep = () => {
        held = heapBytes();
      };
      await run();
      atLastStep = undefined;
      return held - heapBytes();
    });
    await artel.close();
    return { ms, bytes };
  }
  const rows = [];
  for (const shape of Object.keys(SHAPES)) {
    // The large one first, so that the small one runs on code as warm.
    const large = await measure(shape, 1000);
    const small = await measure(shape, 100);
    rows.push(
      atMost(`time, a ${shape} of 1,000 steps against 100`, large.ms / small.ms, 12),
      atMost(`memory, a ${shape} of 1,000 steps against 100`, large.bytes / small.bytes, 12),
    );
  }
  return rows;
}
