import type { ModelOutcome, ModelRequest, ToolInvocation, ToolOutcome } from "../../packages/core/index.ts";
import { textOf } from "../../packages/core/index.ts";
import type { Ports } from "../../packages/runtime/index.ts";
import { Slots } from "../../packages/runtime/index.ts";
import { type FakeClock, fakeClock } from "../../packages/sdk/testing/index.ts";
import type { Event } from "../../schemas/events.ts";
import { Playbook } from "../../schemas/playbook.ts";
import type { Tool } from "../../schemas/tool.ts";
import { Batches } from "./batches.ts";
import { check } from "./check.ts";
import type { Dice } from "./dice.ts";
import { briskReply, erraticReply, someResult } from "./erratic-model.ts";
import type { Family } from "./family.ts";
import { RECEIPT, reachesBank } from "./money/bank.ts";
import { shopReply } from "./money/clerks.ts";
import { needsApproval } from "./money/shop.ts";
import { simulatedAgents } from "./outside.ts";
import type { Process } from "./process.ts";

export const BRIEF = { request: "Do the simulated job.", constraints: ["Do it well."], context: { order: "17" } };

const BOOK = Playbook.parse({
  name: "book",
  steps: [
    { id: "one", goal: "Begin.", tools: ["look", "pay"] },
    { id: "two", goal: "End.", tools: ["put"], check: "look" },
  ],
});
const described = { description: "", parameters: { type: "object", properties: {} }, effect: "once" } as const;
const FAR: Tool = { kind: "mcp", name: "far_act", server: "far", remoteName: "act", ...described };
const CACHED = { inputTokens: 2100, cachedInputTokens: 2050, outputTokens: 10 };
const PICTURE = { id: "0".repeat(32), mediaType: "image/png", base64: "AAAA", tokens: 50 } as const;

function checkRequest({ messages }: ModelRequest) {
  check(
    [BRIEF.request, ...BRIEF.constraints].every((text) => messages[0] && textOf(messages[0]).includes(text)),
    "prompts",
    "the brief is missing",
  );
  check(messages.at(-1)?.role !== "assistant", "prompts", "the model is called with nothing to reply to");
  const open = new Set<string>();
  for (const message of messages) {
    check(
      message.role === "tool" ? open.delete(message.call) : open.size === 0,
      "prompts",
      "calls and results do not pair up",
    );
    if (message.role === "assistant") for (const { id } of message.calls) open.add(id);
  }
  check(open.size === 0, "prompts", "a call has no result");
}

/** Everything outside one run's runtime. Each thing that it is asked to do waits in `pending` until the simulation picks it. */
export class World {
  /** What has been made durable. */
  readonly log: Event[] = [];
  readonly family: Family;
  /** The models whose service is away, and the status that it answers with. */
  readonly away = new Map<string, number>();
  readonly requests: ModelRequest[] = [];
  readonly pending = new Set<{ readonly process: Process; readonly happen: () => void }>();
  readonly clock: FakeClock;
  /** A broken promise, noticed where the runtime would swallow the exception. */
  violation: unknown;
  /** The refund as the program has it, once that has come to need approval. */
  #stricter: Tool | undefined;
  readonly #dice: Dice;
  readonly #batches = new Batches(this, (request) => this.#answer(request));

  constructor(family: Family, startMs?: number) {
    this.clock = fakeClock({ seed: family.dice.below(2 ** 30), start: startMs });
    this.family = family;
    this.#dice = family.dice;
  }

  /** Lets one of the things happen that a running process waits for. Returns false if there is none. */
  goOn(): boolean {
    const ready = [...this.pending].filter(({ process }) => process.state === "running");
    if (ready.length === 0) return false;
    const item = this.#dice.pick(ready);
    this.pending.delete(item);
    item.happen();
    return true;
  }

  get isQuiet(): boolean {
    return ![...this.pending].some(({ process }) => process.state === "running");
  }

  ports(process: Process, holders = process.holders): Ports {
    const { chance } = this.#dice;
    const { shop } = this.family;
    if (shop && this.log.length > 0 && chance(0.04)) this.#stricter = shop.stricter(shop.team.tools.refund as Tool);
    const own = this.#stricter;
    const locks = new Slots();
    const someChange = () =>
      chance(0.3) ? { paths: ["f"], count: 1, ...(chance(0.2) && { gap: "Too large." }) } : undefined;
    const flaky = <Value>(value: Value, signal?: AbortSignal) =>
      process
        .later(() => (chance(0.02) ? Promise.reject(new Error("It broke.")) : value), signal)
        .then((result) => result ?? Promise.reject(new Error("Aborted.")));
    return {
      clock: process.clock,
      observer: {},
      agents: simulatedAgents(this, process, this.#dice, BRIEF.request),
      models: {
        batches: this.#batches.portFor(process),
        cacheOf: () => (this.family.hasCache ? { lifeMs: 25_000, refreshes: true } : undefined),
        capacity: () => ({ line: "models", limit: 3 }),
        call: async ({ request, signal }) => {
          // A refresh is made of what was sent before, and the log has only its cost.
          if (!request.caching?.isRefresh) this.seeRequest(request);
          const outcome = await process.later(() => this.#answer(request), signal);
          if (outcome?.kind === "reply" && this.family.hasCache) return { ...outcome, usage: CACHED };
          return outcome ?? { kind: "transient", message: "Aborted." };
        },
      },
      tools: {
        definitionOf: (_, name) => (name === own?.name ? { tool: own } : undefined),
        run: async (invocation, _, signal) => {
          this.watch(() => this.#checkInvocation(invocation, holders));
          const isAhead = process.unsynced.some(({ seq }) => seq === invocation.seq);
          const isHarmless = invocation.tool.effect === "none";
          this.watch(() =>
            check(isHarmless || !isAhead, "write-ahead", "a call with effects did not wait for the sync"),
          );
          const outcome = this.#outcomeOf(invocation, own);
          return (await process.later(() => outcome, signal)) ?? { status: "unknown", output: "" };
        },
        equip: ({ tools, playbook, team, serversAllowed }, signal) => {
          const isAllowed = tools.includes("far.*") && (team.mcpOffer ? serversAllowed : true);
          this.watch(() => check(isAllowed !== undefined, "servers", "a server was wanted before a person answered"));
          return flaky({ tools: isAllowed ? [FAR] : [], playbook: playbook ? BOOK : undefined }, signal);
        },
        instructions: async ({ touched }) => [{ path: touched ? "src/AGENTS.md" : "AGENTS.md", text: "Use tabs." }],
        memories: () => flaky([{ id: "m", tldr: "Mind it." }]),
        release: async () => {},
      },
      workspaces: {
        describe: async () => ({ path: "/w", top: { names: ["src/"], count: 1 } }),
        folder: async () => "/",
        acquire: async ({ task, mode, isolation, isFresh, isFollower }, signal, setUp) => {
          const place = isolation.join("/");
          if (setUp && (isFresh || place !== "") && !this.family.setUp.has(place)) {
            await setUp("/");
            this.family.setUp.add(place);
          }
          const giveBack = await locks
            .take(isolation.join("/"), mode === "exclusive" ? 1 : Number.POSITIVE_INFINITY, signal)
            .then((back) => back ?? Promise.reject(new Error("Aborted.")));
          holders.add(task);
          const capturing = place === "" && !isFollower ? Promise.resolve("found") : undefined;
          return { capturing, release: async () => void [holders.delete(task), giveBack()] };
        },
        snapshot: async () => "tree",
        changedSince: () => flaky(someChange() ?? { paths: [], count: 0 }),
        keepFolder: async () => {},
        onFoundFiles: (_, call) => call("/"),
        track: async (_, call) => ({ result: await call(), changed: someChange() }),
        diff: async () => (chance(0.5) ? "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n" : ""),
        land: ({ mode }, signal) =>
          flaky(mode === "isolated" && chance(0.2) ? { conflict: "It conflicts." } : { changed: someChange() }, signal),
        tidy: async () => {},
      },
    };
  }

  seeRequest(request: ModelRequest) {
    this.watch(() => checkRequest(request));
    this.requests.push(request);
  }

  #answer(request: ModelRequest): ModelOutcome {
    const status = this.away.get(`${request.provider}/${request.model}`);
    const { shop, isSmooth } = this.family;
    if (!status && isSmooth && this.#dice.chance(0.85)) return briskReply(request, this.#dice);
    if (!status) return shop ? shopReply(request, shop, this.#dice) : erraticReply(request, this.#dice);
    return { kind: "transient", message: "It is away.", status, ...(status === 429 && { retryAfterMs: 7000 }) };
  }

  watch(look: () => void) {
    try {
      look();
    } catch (error) {
      this.violation ??= error;
    }
  }

  #checkInvocation(
    { tool, task, role, team, idempotencyKey: key, seq, isolation }: ToolInvocation,
    holders: Set<string>,
  ) {
    if (tool.name === team.setup) {
      const isAsked = this.log.some(
        (event) => event.type === "task.waiting" && event.task === task && event.data.for === "workspace",
      );
      return check(isAsked, "write-ahead", `setup ran for "${task}" before it had asked for the workspace`);
    }
    const isReady = team.setup === undefined || this.family.setUp.has(isolation.join("/")) || !holders.has(task);
    check(isReady, "workspace", `${tool.name} ran for "${task}" before its folder was set up`);
    const start = this.log[(seq ?? 0) - 1];
    check(
      start?.type === "tool.started" && start.data.key === key,
      "write-ahead",
      `${tool.name} ran for "${task}" before its tool.started was durable`,
    );
    const mayGoWithout =
      tool.effect === "none" || tool.kind === "function" || team.roles[role ?? ""]?.workspace === "shared";
    check(mayGoWithout || holders.has(task), "workspace", `${tool.name} ran for "${task}" without the workspace`);
  }

  /** Returns what went wrong, if anything did. */
  #callBank(invocation: ToolInvocation, own: Tool | undefined): ToolOutcome | undefined {
    let outcome: ToolOutcome | undefined;
    this.watch(() => {
      const { payment, mishap } = this.family.bank.receive(invocation);
      outcome = mishap;
      if (payment) this.family.bookings.seePayment(payment, this.log);
      if (payment) this.family.books.seePayment?.(payment, this.log, needsApproval(own, payment.args));
    });
    return outcome;
  }

  #outcomeOf(invocation: ToolInvocation, own: Tool | undefined): ToolOutcome {
    const { tool, args, approvedChange, mayRunUnconfined } = invocation;
    const { chance, pick } = this.#dice;
    if (tool.name === "propose_fix" && !approvedChange) return { status: "held", topic: "change", text: "A diff." };
    if (["put", "install"].includes(tool.name) && !mayRunUnconfined && chance(0.2))
      return { status: "held", topic: "unconfined", text: "No sandbox." };
    if (reachesBank(invocation)) {
      const mishap = this.#callBank(invocation, own);
      if (mishap) return mishap;
    } else if (chance(0.2))
      return { status: pick(["failed", "failed", "broken", "unknown"] as const), output: "It went wrong." };
    if (tool.name === "refund") return { status: "ok", output: RECEIPT };
    if (tool.name === "save_script")
      return {
        status: "ok",
        output: "Saved.",
        gained: { kind: "script", name: String(args.name), script: "", ...described },
      };
    if (tool.name === "read_file" && chance(0.3)) return { status: "ok", output: "A picture.", pictures: [PICTURE] };
    const isLong = chance(this.family.isSmooth ? 0.02 : 0.15);
    const output = isLong ? "Long. ".repeat(chance(0.1) ? 6000 : 400) : JSON.stringify(someResult(this.#dice));
    return { status: "ok", output };
  }
}
