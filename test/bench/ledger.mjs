// A list of 1,000 or 10,000 orders is paid by a function with no latency. Then its step is sent back three times: with
// every item reworded in a field that the call does not use, with every order reworded, and unchanged.
import { z } from "zod";
import { defineTeam, defineTool, openArtel } from "../../dist/packages/sdk/index.js";
import { atMost } from "./support/figures.mjs";

const ROUNDS = ["first payment", "items reworded", "orders reworded", "payments sent back"];

export default async function ({ scratch }) {
  let list = [];
  const keys = new Set();
  const find = defineTool({ description: "Lists.", parameters: z.object({}), effect: "none", run: () => list });
  const pay = defineTool({
    description: "Pays.",
    parameters: z.object({ order: z.string() }),
    effect: "idempotent",
    run: (_, { idempotencyKey }) => keys.add(idempotencyKey).size,
  });
  const plan = [
    { id: "find", tool: "find" },
    { id: "pay", tool: "pay", each: { $from: "find" }, args: { order: { $item: "/order" } } },
  ];
  const team = defineTeam({ name: "list", tools: { find, pay }, plan, limits: { tasks: 30_010 } });
  const artel = await openArtel({ data: scratch, teams: [team] });

  async function measure(size) {
    const id = `r${size}-${keys.size}`;
    const before = keys.size;
    let asked = 0;
    const times = [];
    for (const [round, [prefix, why]] of [
      ["", "a"],
      ["", "b"],
      ["#", "b"],
      ["#", "b"],
    ].entries()) {
      list = Array.from({ length: size }, (_, index) => ({ order: `${prefix}${index}`, why }));
      const start = performance.now();
      if (round > 0) await artel.rework(id, round === 3 ? "pay" : "find", "Again.");
      let summary = await (round > 0 ? artel.resume(id) : artel.run({ team: "list", request: "Pay.", id }));
      for (; summary.status === "waiting"; asked++) {
        await artel.approve(id, summary.questions[0].id);
        summary = await artel.resume(id);
      }
      if (summary.status !== "completed") throw new Error(`The run did not complete: ${summary.error?.message}`);
      times.push(performance.now() - start);
    }
    if (keys.size - before !== 2 * size) throw new Error(`${keys.size - before} payments were made.`);
    return { times, asked };
  }

  await measure(1000);
  const small = await measure(1000);
  const large = await measure(10_000);
  await artel.close();
  return [
    ...ROUNDS.map((name, at) =>
      atMost(`${name}: time, 10,000 orders against 1,000`, large.times[at] / small.times[at], 12),
    ),
    { measure: "questions about 10,000 reworded orders", value: large.asked, target: "1", met: large.asked === 1 },
  ];
}
