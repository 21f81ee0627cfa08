// What each way of cooperating costs on the same scripted job. It measures coordination, not the quality of answers.
// The model server counts o200k_base tokens of what it gets and gives. Input is "uncached" past the longest run of
// whole messages that began an earlier request. Its latency is that of a model 50 times as fast as a real one.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startChatServer } from "./support/chat-server.mjs";
import { JOBS, tokensIn } from "./support/coordination-job.mjs";
import { atMost, timeMs } from "./support/figures.mjs";
import { MECHANISMS, stageReplies } from "./support/mechanisms.mjs";

const LATENCY_MS = { call: 10, uncachedToken: 0.002, outputToken: 0.25 };

const textOf = ({ content, tool_calls: calls = [] }) =>
  (content ?? "") + calls.map(({ function: call }) => call.name + call.arguments).join("");

async function measure(job, mechanism, data) {
  const scripts = Object.fromEntries([
    ["coordinator", mechanism.replies(job)],
    ...job.stages.map((stage) => [stage.role, stageReplies(job, stage)]),
  ]);
  const total = { calls: 0, input: 0, uncached: 0, output: 0 };
  const prefixes = new Map();
  const server = await startChatServer(({ model, tools, messages }) => {
    let node = prefixes;
    let uncached = 0;
    for (const part of [JSON.stringify(tools), ...messages.map(textOf)]) {
      total.input += tokensIn(part);
      if (!node.has(part)) {
        uncached += tokensIn(part);
        node.set(part, new Map());
      }
      node = node.get(part);
    }
    const reply = scripts[model].shift();
    const output = tokensIn(textOf(reply));
    Object.assign(total, {
      calls: total.calls + 1,
      uncached: total.uncached + uncached,
      output: total.output + output,
    });
    return sleep(LATENCY_MS.call + uncached * LATENCY_MS.uncachedToken + output * LATENCY_MS.outputToken, reply);
  });
  const ms = await timeMs(async () => {
    if ((await mechanism.run(job, server, data)) !== job.stages.at(-1).output) throw new Error("The job was not done.");
  });
  server.close();
  return { ...total, ms };
}

export default async function ({ scratch }) {
  const rows = [];
  for (const [jobName, job] of Object.entries(JOBS)) {
    const outputs = {};
    for (const [name, mechanism] of Object.entries(MECHANISMS)) {
      // The first time fills the tokenizer's cache, so that counting takes none of the time.
      await measure(job, mechanism, join(scratch, `warm-${rows.length}`));
      const { calls, input, uncached, output, ms } = await measure(job, mechanism, join(scratch, `${rows.length}`));
      const value = `${calls} calls; tokens ${input} in (${uncached} uncached), ${output} out; ${(ms / 1000).toFixed(2)} s`;
      rows.push({ measure: `${jobName}, as ${name}`, value });
      outputs[name] = output;
    }
    const ratio = outputs["`delegate`, by reference"] / outputs["`plan`, in full"];
    rows.push(atMost(`${jobName}: output by reference, against a plan's`, ratio, 1.15));
  }
  return rows;
}
