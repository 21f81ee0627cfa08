// The time of the `recall` tool with 100,000 memories in one playbook, against that with 1,000.
// Each memory has 40 words from a vocabulary of 20,000, by Zipf's law. For each kind of query, 40 different queries
// are put to the two stores in turn, five times over, and the medians are compared. This is done for people's memories,
// and for those of runs, ten to a customer, with and without `memory.by`.
import { mkdtempSync } from "node:fs";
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

const contextAt = (index) => ({ tenant: `t${Math.floor(index / 10) % 10}`, customer: `c${Math.floor(index / 10)}` });

const ofRun = (index) => ({ run: `r${index}`, scope: { team: "shop", context: contextAt(index) } });

/** Whose the memories are, and the `memory` keys of the teams that recall them. */
const OWNERS = [
  { whose: () => ({}), readers: { "people's": undefined } },
  { whose: ofRun, readers: { "one customer's": undefined, "one of ten tenants'": { by: ["tenant"] } } },
];

async function knowledgeOf(scratch, count, whose) {
  const words = writer();
  const knowledge = openKnowledge({ data: mkdtempSync(join(scratch, "data-")) });
  const memoryAt = (_, index) => ({
    playbook: "job",
    step: `s${index % 20}`,
    tldr: words(10),
    detail: words(30),
    ...whose(index),
  });
  await knowledge.putMemories(Array.from({ length: count }, memoryAt));
  return knowledge;
}

async function timeMs(knowledge, query, memory) {
  const invocation = {
    tool: { name: "recall" },
    args: { query },
    playbook: { name: "job", step: "s0" },
    team: { name: "shop", memory },
    context: contextAt(500),
  };
  const start = performance.now();
  const { status, output } = await knowledge.run(invocation);
  if (status !== "ok") throw new Error(output);
  return performance.now() - start;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function compare(stores, label, memory) {
  const ratios = [];
  const largeMs = [];
  for (const queryAt of Object.values(KINDS)) {
    const queries = Array.from({ length: QUERIES }, (_, n) => queryAt(n));
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++)
      for (const query of queries) for (const at of [0, 1]) times[at].push(await timeMs(stores[at], query, memory));
    ratios.push(median(times[1]) / median(times[0]));
    largeMs.push(median(times[1]));
  }
  const rows = Object.keys(KINDS).map((kind, at) => ({
    measure: `recall of ${kind} in ${label} memories, 100,000 in all to 1,000`,
    value: ratios[at],
    unit: "×",
    target: `at most ${MAX_RATIO}`,
    met: ratios[at] <= MAX_RATIO,
  }));
  return [...rows, { measure: "the slowest of those kinds with 100,000", value: Math.max(...largeMs), unit: "ms" }];
}

export default async function ({ scratch }) {
  const rows = [];
  for (const { whose, readers } of OWNERS) {
    const stores = [await knowledgeOf(scratch, 1000, whose), await knowledgeOf(scratch, 100_000, whose)];
    for (const [label, memory] of Object.entries(readers)) rows.push(...(await compare(stores, label, memory)));
    await Promise.all(stores.map((knowledge) => knowledge.close()));
  }
  return rows;
}
