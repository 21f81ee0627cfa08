// One system's worker process. It runs the loops that the parent asks for, and says how long they took.
import { loopRequest } from "../support/agent-loop.mjs";

const settings = JSON.parse(process.argv[2]);
const run = await (await import(`./systems/${settings.system}.mjs`)).open(settings);

process.on("disconnect", () => process.exit());
process.on("message", async ({ ids, turns }) => {
  const start = performance.now();
  const outputs = await Promise.all(ids.map((id) => run(id, loopRequest(turns, id))));
  if (outputs.some((output) => output !== "Fetched.")) throw new Error(`A run of ${settings.system} did not complete.`);
  process.send({ ms: performance.now() - start });
});
process.send({});
