import { type ModelOutcome, type ModelRequest, textOf } from "../../../packages/core/index.ts";
import type { Dice } from "../dice.ts";
import { RECEIPT } from "./bank.ts";
import { orderOf, PRICE, type Shop } from "./shop.ts";

interface Job {
  readonly order: number;
  readonly cents: number;
}

type Call = readonly [name: string, args: unknown];

const JOB = /Job (\d+) for (\d+)/;
const REPORT = /Task "([\w-]+)" (?:is done\..*Settled: (Job \d+ for \d+))?/gs;
const REWORK = /(?<!"evidence": ?")Again, \d+\./g;
const UPHEAVAL = /Again, |sent back|taken up again/;
const FURTHER = /(?<=Job \d+ for \d+\. )Further \d+/;
const OPTIONAL_ORDER = 19;

export const followUpText = (count: number): string => `Refund order ${20 + count} too.`;

const jobText = ({ order, cents }: Job): string => `Job ${order} for ${cents}`;

export function jobIn(text: string): Job | undefined {
  const [, order, cents] = JOB.exec(text) ?? [];
  return order ? { order: Number(order), cents: Number(cents) } : undefined;
}

function ordersIn(texts: readonly string[], shop: Shop): number[] {
  const added = texts.flatMap((text) =>
    [...text.matchAll(/Refund order (\d+) too/g)].map(([, order]) => Number(order)),
  );
  return [...new Set([...shop.orders, ...added])];
}

/** A whole order may be split. The parts are unequal, unless it is for two seats. */
function partsOf(job: Job, shop: Shop, { chance }: Dice): Job[] {
  const isForTwo = job.order === shop.forTwo;
  if (job.cents < PRICE || !chance(isForTwo ? 0.85 : 0.2)) return [job];
  return (isForTwo ? [50, 50] : [30, 70]).map((cents) => ({ ...job, cents }));
}

const worded = (order: number, { chance }: Dice): string => (chance(0.2) ? `#${order}` : String(order));

/** What the conversation shows as paid. An error counts as nothing paid, and rework often wipes the rest. */
function paidIn({ messages }: ModelRequest): Job[] {
  /** By the call or the child that paid. */
  const paid = new Map<string, Job | undefined>();
  const calls = new Map<string, string>();
  const heard = new Set<string>();
  for (const message of messages) {
    if (message.role === "assistant") {
      for (const call of message.calls) calls.set(call.id, call.arguments);
      continue;
    }
    const text = textOf(message);
    // Feedback is said again when a failed agent is resumed, and that is no rework.
    for (const feedback of (message.role === "user" && text.match(REWORK)) || []) {
      if (!heard.has(feedback) && message.seq % 4 > 0) paid.clear();
      heard.add(feedback);
    }
    for (const [, child = "", job = ""] of text.matchAll(REPORT)) paid.set(child, jobIn(job));
    if (message.role !== "tool" || !text.startsWith(RECEIPT)) continue;
    const args = JSON.parse(calls.get(message.call) ?? "");
    paid.set(message.call, { order: orderOf(args), cents: args.cents });
  }
  return [...paid.values()].flatMap((job) => job ?? []);
}

/** It pays what it does not see as paid, and so retries, rewords, splits and forgets, but never means to pay more. */
function clerk(request: ModelRequest, texts: readonly string[], shop: Shop, dice: Dice): Call[] {
  const { chance, pick } = dice;
  const [briefing = ""] = texts;
  // The clerk of a whole step is shown the finder's list, whose jobs are not its own.
  const given = briefing.includes('"list"') ? undefined : jobIn(briefing);
  const jobs = given ? [given] : ordersIn(texts, shop).map((order) => ({ order, cents: PRICE }));
  const paid = paidIn(request);
  const left = jobs
    .map(({ order, cents }) => ({
      order,
      cents: paid.reduce((rest, job) => rest - (job.order === order ? job.cents : 0), cents),
    }))
    .filter(({ cents }) => cents > 0);
  if (chance(0.04)) return [["give_up", { reason: "No." }]];
  if (left.length === 0) return [["finish", { result: `Settled: ${given ? jobText(given) : "all"}.` }]];
  const delegates = request.tools.some(({ name }) => name === "delegate");
  // Only its parent will go on with what it leaves, and only if it has no receipt that the parent would not hear of.
  if (!delegates && paid.length === 0 && request.messages.length > 1 && chance(0.2))
    return [["finish", { result: "I cannot tell." }]];
  const parts = (chance(0.5) ? left : [pick(left)]).flatMap((job) => partsOf(job, shop, dice));
  const handsOn = delegates && chance(0.4);
  // After rework, an equal call counts as the earlier one again. So one who remembers that must tell the next apart.
  const remembers = texts.some((text) => UPHEAVAL.test(text)) && paid.some(({ order }) => order === shop.forTwo);
  const further = remembers ? `Further ${dice.below(2 ** 30)}` : briefing.match(FURTHER)?.[0];
  return (chance(0.7) ? parts : parts.slice(0, 1)).map((job) => {
    if (handsOn) return ["delegate", { role: "helper", task: `${jobText(job)}. ${further ?? ""}` }];
    const note = further ?? (chance(0.1) ? "Sorry." : undefined);
    return ["refund", { order: worded(job.order, dice), cents: job.cents, note }];
  });
}

/** Each list that it makes is of the same debts, in other words, parts and order. */
function finder(texts: readonly string[], shop: Shop, dice: Dice): Call[] {
  const { chance } = dice;
  const orders = [...ordersIn(texts, shop), ...(chance(0.3) ? [OPTIONAL_ORDER] : [])];
  const list = orders
    .flatMap((order) => partsOf({ order, cents: PRICE }, shop, dice))
    .map((job) => ({
      order: worded(job.order, dice),
      cents: job.cents,
      job: jobText(job),
      why: chance(0.6) ? "Broken." : "It came broken.",
    }));
  if (chance(0.2)) list.reverse();
  return [["finish", { result: { list, order: worded(17, dice), flag: chance(0.5) } }]];
}

function callsFor(request: ModelRequest, shop: Shop, dice: Dice): Call[] {
  const has = (tool: string) => request.tools.some(({ name }) => name === tool);
  const texts = request.messages.map(textOf);
  if (has("refund")) return clerk(request, texts, shop, dice);
  const feedback = `Again, ${dice.below(2 ** 30)}.`;
  const isMet = dice.chance(0.6);
  if (has("review")) return [["review", { verdict: isMet ? "accept" : "rework", feedback }]];
  if (!has("verify")) return finder(texts, shop, dice);
  const ids = new Set(texts.join("\n").match(/\bR\d+(?=:)/g));
  return [["verify", { checks: [...ids].map((id) => ({ id, met: isMet, evidence: feedback })) }]];
}

/** The shop's model. All that it remembers is in the request. */
export function shopReply(request: ModelRequest, shop: Shop, dice: Dice): ModelOutcome {
  if (dice.chance(0.03)) return { kind: dice.pick(["transient", "fatal"] as const), message: "It broke." };
  const calls = callsFor(request, shop, dice).map(([name, args]) => ({ name, arguments: JSON.stringify(args) }));
  return { kind: "reply", text: "", calls, finish: "stop", usage: { inputTokens: 100, outputTokens: 10 } };
}
