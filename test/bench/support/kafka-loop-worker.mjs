// A worker process that has the agent loop's function tool, which only a program can supply.
import { z } from "zod";
import { startWorker } from "../../../dist/packages/sdk/kafka/index.js";
import { fetchPage } from "./agent-loop.mjs";

const tool = { parameters: z.object({ page: z.number(), reason: z.string() }), run: fetchPage };
const worker = await startWorker({
  ...JSON.parse(process.argv[2]),
  env: process.env,
  program: { tool: () => tool, model: () => undefined },
  report: (news) => news.error && console.error(news.error),
});
process.on("message", () => process.send({ ...worker.load, ...process.resourceUsage() }));
process.on("disconnect", () => process.exit());
process.send("started");
