// A scout lists 1,000 or 10,000 items, an agent does each, and a last step needs them all. The model has no latency.
// After one small run to warm up, the large one runs between five small ones and five more, and is set against their
// mean. Time runs until the last step's request. Memory is the heap that the run holds then, after garbage collection.
// Then a scout lists 100 items, is sent back, and changes one of them.
import { defineTeam, openArtel } from "../../dist/packages/sdk/index.js";
import { startChatServer, textReply } from "./support/chat-server.mjs";
import { atMost } from "./support/figures.mjs";
import { heapBytes } from "./support/heap.mjs";

const listOf = (size) => Array.from({ length: size }, (_, index) => ({ path: `src/module-${index}.js` }));

export default async function ({ scratch }) {
  let list = [];
  let itemCalls = 0;
  let atLastStep;
  const server = await startChatServer(({ model }) => {
    if (model === "scout") return textReply(JSON.stringify({ list }));
    if (model === "last") atLastStep?.();
    else itemCalls++;
    return textReply("Done.");
  });
  const team = defineTeam({
    name: "list",
    ...server.team,
    roles: { scout: { model: "scripted/scout" }, worker: {}, last: { model: "scripted/last" } },
    plan: [
      { id: "find", role: "scout" },
      { id: "port", role: "worker", each: { $from: "find", path: "/list" } },
      { id: "last", role: "last", needs: ["port"] },
    ],
    limits: { tasks: 10_003 },
  });
  const artel = await openArtel({ data: scratch, teams: [team] });
  async function run(size) {
    list = listOf(size);
    itemCalls = 0;
    const summary = await artel.run({ team: "list", request: "Go." });
    if (summary.status !== "completed" || itemCalls !== size) throw new Error("The run did not complete.");
    return summary.id;
  }
  async function measure(size) {
    const start = performance.now();
    let ms = 0;
    let held = 0;
    atLastStep = () => {
      ms = performance.now() - start;
      held = heapBytes();
    };
    await run(size);
    atLastStep = undefined;
    // Something of the last run may stay reachable until the next.
    await run(1);
    return { ms, bytes: held - heapBytes() };
  }

  await measure(1000);
  const tries = [];
  for (let index = 0; index < 11; index++) tries.push(await measure(index === 5 ? 10_000 : 1000));
  const [large] = tries.splice(5, 1);
  const ratio = (key) => (10 * large[key]) / tries.reduce((sum, small) => sum + small[key], 0);

  const id = await run(100);
  list = list.with(50, { path: "src/other.js" });
  itemCalls = 0;
  // A step that has ended is sent back by what it is told.
  await artel.tell(id, "Look again.", { to: "find" });
  if ((await artel.resume(id)).status !== "completed") throw new Error("The rework did not complete.");
  await artel.close();
  return [
    atMost("time, 10,000 items against 1,000", ratio("ms"), 12),
    atMost("memory, 10,000 items against 1,000", ratio("bytes"), 12),
    { measure: "10,000 items", value: `${(large.ms / 1000).toFixed(1)} s, ${Math.round(large.bytes / 1e6)} MB` },
    { measure: "items run again after 1 of 100 changed", value: itemCalls, target: "1", met: itemCalls === 1 },
  ];
}
