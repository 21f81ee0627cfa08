// Input tokens of one job of 20 steps, led by a playbook or told everything in one instruction text.
// A step has 100 words and one tool. A memory has a tldr of 10 words and a detail of 50; there are 10 a step.
// Replies are scripted. Both agents call each step's tool once. The led one also pays a turn for each step_done and,
// in the second row, another turn for a recall on every step. Tokens are counted with o200k_base, with no discount
// for cached ones: the tools on offer as JSON, the text of each message and call, and 8 more a message for its framing.
// A row with no target counts the whole JSON of the first pair of runs instead, keys and call ids included.
// Then the first step's request is compared at 1,000 and at 100,000 memories.
import { join } from "node:path";
import { getEncoding } from "js-tiktoken";
import { z } from "zod";
import { defineTeam, defineTool, openArtel } from "../../dist/packages/sdk/index.js";
import { openKnowledge } from "../../dist/packages/sdk/knowledge.js";
import { scriptedModel } from "../../dist/packages/sdk/testing/index.js";
import { writer } from "./support/prose.mjs";

const encoding = getEncoding("o200k_base");
const words = writer({ realWords: true });
const steps = Array.from({ length: 20 }, (_, index) => ({
  id: `step-${index}`,
  goal: words(10),
  actions: words(75),
  tools: [`tool_${index}`],
  success: words(15),
}));
const tools = Object.fromEntries(
  steps.map(({ tools: [name] }) => {
    const description = words(12);
    const result = words(20);
    return [name, defineTool({ description, parameters: z.object({}), effect: "none", run: async () => result })];
  }),
);
const memoriesOf = (count, tldr, detail) =>
  Array.from({ length: count }, (_, index) => ({
    playbook: "job",
    step: steps[index % steps.length].id,
    tldr: tldr(index),
    detail: detail(),
  }));

async function seed(data, memories) {
  const knowledge = openKnowledge({ data });
  await knowledge.putPlaybook({ name: "job", steps });
  await knowledge.putMemories(memories);
  await knowledge.close();
  return data;
}

const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const count = (value) => encoding.encode(typeof value === "string" ? value : JSON.stringify(value)).length;
const FRAMING_TOKENS = 8;
const textOf = (part) => part.text ?? part.output?.value ?? `${part.toolName} ${JSON.stringify(part.input)}`;
const asRead = ({ prompt, tools }) =>
  count(tools) + sum(prompt.map(({ content }) => FRAMING_TOKENS + count(content.map?.(textOf).join("\n") ?? content)));
const asJson = ({ prompt, tools }) => count([prompt, tools]);

/** The requests of one run. */
async function requestsOf(data, role, replies) {
  const scripted = scriptedModel([...replies, "Done."]);
  const requests = [];
  const doStream = (options) => {
    requests.push(options);
    return scripted.doStream(options);
  };
  const roles = { agent: { turns: 100, tools: Object.keys(tools), ...role } };
  const team = defineTeam({ name: "bench", model: { ...scripted, doStream }, lead: "agent", roles, tools });
  const artel = await openArtel({ data, teams: [team] });
  const { status, error } = await artel.run({ team: "bench", request: "Do the job.", workspace: join(data, "..") });
  await artel.close();
  if (status !== "completed") throw new Error(`The run ended as ${status}: ${error?.message}`);
  return requests;
}

const led = { instructions: "Follow the steps.", playbook: "job", tools: [...Object.keys(tools), "recall"] };
const work = ({ tools: [tool] }) => ({ tool });
const done = { tool: "step_done", args: { evidence: "The tool reported success." } };
const plainly = steps.flatMap((step) => [work(step), done]);

export default async function ({ scratch }) {
  const memories = memoriesOf(
    200,
    () => words(10),
    () => words(50),
  );
  const data = await seed(join(scratch, "200"), memories);
  const everything = steps.flatMap(({ id, goal, actions, tools: [tool], success }) => [
    `## ${goal}\n${actions}\nTool: ${tool}\nSuccess: ${success}`,
    ...memories.filter(({ step }) => step === id).map(({ tldr, detail }) => `- ${tldr}: ${detail}`),
  ]);
  const whole = await requestsOf(data, { instructions: everything.join("\n") }, steps.map(work));
  const recalling = steps.flatMap((step, at) => [
    { tool: "recall", args: { query: memories[at].tldr } },
    work(step),
    done,
  ]);
  const plain = await requestsOf(data, led, plainly);
  const withRecall = await requestsOf(data, led, recalling);
  const ratio = (requests, size) => sum(requests.map(size)) / sum(whole.map(size));
  const share = (measure, requests) => {
    const value = ratio(requests, asRead);
    return { measure, value, unit: "×", target: "at most 0.333", met: value <= 1 / 3 };
  };

  // These tldrs are of one length in tokens, so that only the number shown can change the size.
  const tldr = (index) => `Check the table before each run of report ${100_000 + index}`;
  const firstRequest = async (size) => {
    const seeded = await seed(
      join(scratch, String(size)),
      memoriesOf(size, tldr, () => ""),
    );
    return asRead((await requestsOf(seeded, led, plainly))[0]);
  };
  const growth = (await firstRequest(100_000)) / (await firstRequest(1000));
  return [
    {
      measure: "Input tokens of a 20-step job with 200 memories in one instruction text",
      value: sum(whole.map(asRead)),
      unit: "tokens",
    },
    share("The same job with a playbook, to that", plain),
    { measure: "The same, counting the JSON envelope", value: ratio(plain, asJson), unit: "×" },
    share("The same with a recall on every step, to that", withRecall),
    {
      measure: "A step's prompt, 100,000 memories to 1,000",
      value: growth,
      unit: "×",
      target: "at most 1",
      met: growth <= 1,
    },
  ];
}
