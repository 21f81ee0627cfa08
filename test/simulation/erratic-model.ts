import type { ModelOutcome, ModelRequest } from "../../packages/core/index.ts";
import { mediaOf, textOf } from "../../packages/core/index.ts";
import type { Dice } from "./dice.ts";
import { isOfSaga, someBooking, someWait } from "./sagas.ts";
import { ROLES, TOOLS } from "./teams.ts";

const STEPS = ["s0", "s1", "s2", "s3"];

/** Few values, so that a list which is made anew keeps some items, and may have one twice. */
const someList = ({ below, pick }: Dice) => Array.from({ length: below(4) }, () => pick(["a", "b", "c"]));

/** What agents and tools hand in, with the parts that `each` and `when` look at. */
export const someResult = (dice: Dice) => ({
  answer: dice.below(100),
  list: dice.chance(0.97) ? someList(dice) : "none",
  flag: dice.chance(0.6),
});

function someWork(dice: Dice, tools: string[], plansSagas: boolean) {
  const { chance, pick } = dice;
  if (plansSagas && chance(0.6))
    return chance(0.3) ? someWait(dice) : { ...someBooking(dice), args: { what: pick(["a", "b"]) } };
  if (chance(0.8)) return { role: pick(ROLES), task: "Work." };
  return chance(0.7) ? { tool: pick(tools) ?? "pay" } : { ask: "Fine?" };
}

function steps(dice: Dice, tools: string[], plansSagas: boolean, first = 0) {
  const { below, chance, pick } = dice;
  return STEPS.slice(first, first + 2 + below(2)).map((id) => {
    const earlier = chance(0.03) ? STEPS : STEPS.slice(0, STEPS.indexOf(id));
    const work = someWork(dice, tools, plansSagas);
    const from = (path: string) => (earlier.length > 0 ? { $from: pick(earlier), path } : undefined);
    return {
      id,
      ...work,
      needs: earlier.filter(() => chance(0.6)),
      reviews: "wait" in work || "compensate" in work ? undefined : earlier.filter(() => chance(0.3)),
      each: chance(0.2) ? (from("/list") ?? someList(dice)) : undefined,
      when: chance(0.15) ? from("/flag") : undefined,
    };
  });
}

function argumentsFor(tool: string, request: ModelRequest, dice: Dice): unknown {
  const { chance, pick, below } = dice;
  // Mostly a role that it may delegate to, as the offer lists them.
  const roster = request.tools.find(({ name }) => name === "delegate")?.description ?? "";
  const role = () => pick(chance(0.97) ? ROLES.filter((name) => roster.includes(`- ${name}`)) : ROLES) ?? "ann";
  const held = TOOLS.filter((tool) => request.tools.some(({ name }) => name === tool));
  const plansSagas = request.tools.some(({ name }) => isOfSaga(name));
  const planned = (first?: number) =>
    steps(dice, held, plansSagas, first).map((step) => ("role" in step ? { ...step, role: role() } : step));
  const text = request.messages.map(textOf).join("\n");
  // Mostly a task that the conversation names.
  const named = text.match(/(?<=")(s\d|ann|bob|cid)[-.\d]*(?=")/g) ?? [];
  const task = () => pick(named.length > 0 && chance(0.9) ? named : STEPS);
  const makers: Record<string, () => unknown> = {
    finish: () => ({
      result: chance(named.length > 0 ? 0.2 : 0.01) ? { $from: task() } : chance(0.9) ? someResult(dice) : "",
      assumptions: chance(0.3) ? ["It is so."] : [],
    }),
    put: () => ({ order: below(2) }),
    give_up: () => ({ reason: "No." }),
    delegate: () => ({
      role: role(),
      task: "Work.",
      ...(named.length > 0 &&
        chance(0.6) &&
        (chance(0.7) ? { needs: [task()] } : { input: { of: { $from: task() } } })),
    }),
    plan: () => ({ steps: planned(), mode: pick(["full", "wave"]) }),
    continue_plan: () => ({
      action: chance(0.7) ? "continue" : "stop",
      steps: chance(0.3) ? planned(1 + below(2)) : undefined,
    }),
    review: () => ({
      verdict: chance(0.55) ? "accept" : "rework",
      feedback: "See to it.",
      steps: chance(0.2) ? [pick(STEPS)] : (text.match(/\bs\d\.\d+/g) ?? []).filter(() => chance(0.4)),
    }),
    verify: () => ({
      checks: [...new Set(text.match(/\bR\d+(?=:)/g))].map((id) => ({ id, met: chance(0.75), evidence: "Seen." })),
    }),
    step_done: () => ({ evidence: "Seen." }),
    ask_agent: () => ({ to: pick([...ROLES, ...STEPS]), question: "Why?", wait: chance(0.5) }),
    ask_user: () => ({ question: "Which?" }),
    read_result: () => ({ task: pick(STEPS), pattern: pick([undefined, "a", "("]) }),
    read_file: () => ({ path: "file" }),
    propose_fix: () => ({ path: "file", problem: "Wrong.", content: "Right." }),
    save_script: () => ({ name: pick(["mend", "pay"]), description: "Mends.", script: "#!/bin/sh" }),
  };
  return makers[tool]?.() ?? {};
}

function chooseTools(request: ModelRequest, { chance, pick, below }: Dice): string[] {
  const offered = request.tools.map(({ name }) => name).filter((name) => !isOfSaga(name));
  const last = textOf(request.messages.at(-1) ?? { content: [] });
  if (last.includes("continue_plan") && chance(0.8)) return ["continue_plan"];
  if (offered.includes("step_done") && !last.includes("last step") && chance(0.6)) return ["step_done"];
  if (offered.includes("plan") && request.messages.length === 1 && chance(0.35)) return ["plan"];
  // Only a plan takes its calls back.
  if (offered.length < request.tools.length && offered.includes("plan") && chance(0.3)) return ["plan"];
  if (chance(0.02)) return [pick(["give_up", "unheard_of"])];
  const ending = offered.filter((name) => ["finish", "review", "verify"].includes(name));
  if (chance(0.5)) return ending.includes("finish") && chance(0.4) ? [] : ending;
  const working = offered.filter((name) => name !== "give_up" && (name !== "continue_plan" || chance(0.1)));
  return working.length === 0 ? [] : Array.from({ length: 1 + below(3) }, () => pick(working));
}

/** A model that mostly does something sensible, and now and then makes each mistake that real ones make. */
export function erraticReply(request: ModelRequest, dice: Dice): ModelOutcome {
  const { chance, pick } = dice;
  if (chance(0.06))
    return {
      kind: pick(["transient", "transient", "transient", "transient", "overflow", "fatal"] as const),
      message: "It broke.",
    };
  if (request.messages.some((message) => mediaOf(message).length > 0) && chance(0.1))
    return { kind: "blind", message: "It cannot see." };
  const last = request.messages.findLast((message) => message.role === "assistant");
  // Once it has called a tool that it lacks, it tends to go on doing so.
  const isStuck = last?.calls.some(({ name }) => name === "unheard_of") && chance(0.8);
  const calls = (isStuck ? ["unheard_of"] : chooseTools(request, dice)).map((name) => ({
    name,
    arguments: chance(0.02) ? pick(['{"cut', '{"unknown":1}']) : JSON.stringify(argumentsFor(name, request, dice)),
  }));
  const text = chance(0.9)
    ? JSON.stringify(someResult(dice))
    : pick(["", "<tool_call>", "Words.", "See above.", "A report. ".repeat(600)]);
  const usage = chance(0.97) ? { inputTokens: 100, outputTokens: 10 } : undefined;
  return { kind: "reply", text, calls, finish: chance(0.03) ? "length" : chance(0.005) ? "refusal" : "stop", usage };
}

/** It plans if it can, and otherwise ends its task at once. */
export function briskReply(request: ModelRequest, dice: Dice): ModelOutcome {
  const has = (tool: string) => request.tools.some(({ name }) => name === tool);
  const last = textOf(request.messages.at(-1) ?? { content: [] });
  const plans = has("plan") && has("hold") && dice.chance(request.messages.length === 1 ? 0.8 : 0.3);
  const wanted = [last.includes("continue_plan") && "continue_plan", plans && "plan", "review", "verify", "finish"];
  const name = wanted.find((tool) => tool && has(tool));
  const calls = name ? [{ name, arguments: JSON.stringify(argumentsFor(name, request, dice)) }] : [];
  const text = JSON.stringify(someResult(dice));
  return { kind: "reply", text, calls, finish: "stop", usage: { inputTokens: 100, outputTokens: 10 } };
}
