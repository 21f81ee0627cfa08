// Fixed plans of 100 and 1,000 steps against a model with no latency, as one chain and as a fan that ends in a join.
// Time is the median of five rounds. Memory is the heap that the run holds at its last step, after garbage collection.
import { join } from "node:path";
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost, medianOf, tenfoldRatio } from "./support/figures.mjs";
import { heapBytes } from "./support/heap.mjs";

const SHAPES = {
  chain: (ids, index) => ids.slice(Math.max(index - 1, 0), index),
  fan: (ids, index) => (index === ids.length - 1 ? ids.slice(0, -1) : []),
};

function teamOf(server, shape, size) {
  const ids = Array.from({ length: size }, (_, index) => `s${index}`);
  const plan = ids.map((id, index) => ({
    id,
    role: index === size - 1 ? "last" : "worker",
    task: `Do ${id}.`,
    needs: SHAPES[shape](ids, index),
  }));
  const roles = { worker: {}, last: { model: "scripted/last" } };
  return defineTeam({ name: `of-${size}`, ...server.team, plan, roles, limits: { tasks: size } });
}

export default async function ({ scratch }) {
  let atLastStep;
  const server = await startChatServer(({ model }) => {
    if (model === "last") atLastStep?.();
    return textReply("Done.");
  });
  const rows = [];
  for (const shape of Object.keys(SHAPES)) {
    const teams = [1, 100, 1000].map((size) => teamOf(server, shape, size));
    const artel = await openArtel({ data: join(scratch, shape), teams });
    const [tiny, small, large] = teams.map(({ name }) => async () => {
      if ((await artel.run({ team: name, request: "Go." })).status !== "completed")
        throw new Error("The run did not complete.");
    });
    const bytesOf = (run) =>
      medianOf(3, async () => {
        let held = 0;
        atLastStep = () => {
          held = heapBytes();
        };
        await run();
        atLastStep = undefined;
        // Something of the last run may stay reachable until the next.
        await tiny();
        return held - heapBytes();
      });
    rows.push(
      atMost(`time, a ${shape} of 1,000 steps against 100`, await tenfoldRatio(large, small), 12),
      atMost(`memory, a ${shape} of 1,000 steps against 100`, (await bytesOf(large)) / (await bytesOf(small)), 12),
    );
    await artel.close();
  }
  return rows;
}
