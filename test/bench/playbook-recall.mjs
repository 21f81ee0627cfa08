// The time of the `recall` tool with 100,000 memories in one playbook, against that with 1,000.
// Each memory has 40 words from a vocabulary of 20,000, by Zipf's law. For each kind of query, 40 different queries
// are put to the two stores in turn, five times over, and the medians are compared.
import { join } from "node:path";
import { openKnowledge } from "../../dist/packages/sdk/knowledge.js";
import { wordOf, writer } from "./support/prose.mjs";

const ROUNDS = 5;
const QUERIES = 40;
const MAX_RATIO = 5;

const sentence = writer();
const KINDS = {
  "one common word": (n) => wordOf(n % 10),
  "three common words": (n) => [n % 5, 5 + (n % 7), 12 + n].map(wordOf).join(" "),
  "four words that seldom meet": (n) => [60, 110, 160, 210].map((rank) => wordOf(rank + n)).join(" "),
  "one rare word": (n) => wordOf(5000 + n),
  "a sentence": () => sentence(8),
};

async function knowledgeOf(scratch, count) {
  const words = writer();
  const knowledge = openKnowledge({ data: join(scratch, String(count)) });
  const memoryAt = (_, index) => ({ playbook: "job", step: `s${index % 20}`, tldr: words(10), detail: words(30) });
  await knowledge.putMemories(Array.from({ length: count }, memoryAt));
  return knowledge;
}

async function timeMs(knowledge, query) {
  const invocation = { tool: { name: "recall" }, args: { query }, playbook: { name: "job", step: "s0" } };
  const start = performance.now();
  const { status, output } = await knowledge.run(invocation);
  if (status !== "ok") throw new Error(output);
  return performance.now() - start;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export default async function ({ scratch }) {
  const stores = [await knowledgeOf(scratch, 1000), await knowledgeOf(scratch, 100_000)];
  const rows = [];
  const largeMs = [];
  for (const [kind, queryAt] of Object.entries(KINDS)) {
    const queries = Array.from({ length: QUERIES }, (_, n) => queryAt(n));
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++)
      for (const query of queries) for (const at of [0, 1]) times[at].push(await timeMs(stores[at], query));
    const value = median(times[1]) / median(times[0]);
    const measure = `recall of ${kind}, 100,000 memories to 1,000`;
    rows.push({ measure, value, unit: "×", target: `at most ${MAX_RATIO}`, met: value <= MAX_RATIO });
    largeMs.push(median(times[1]));
  }
  await Promise.all(stores.map((knowledge) => knowledge.close()));
  return [
    ...rows,
    { measure: "recall with 100,000 memories, slowest of those kinds", value: Math.max(...largeMs), unit: "ms" },
  ];
}
