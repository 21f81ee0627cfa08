import type { ModelOutcome, ModelRequest, ToolInvocation, ToolOutcome } from "../../packages/core/index.ts";
import { textOf } from "../../packages/core/index.ts";
import type { Clock, Ports } from "../../packages/runtime/index.ts";
import { Slots } from "../../packages/runtime/index.ts";
import type { Event } from "../../schemas/events.ts";
import { Playbook } from "../../schemas/playbook.ts";
import type { Tool } from "../../schemas/tool.ts";
import { check } from "./auditor.ts";
import type { Dice } from "./dice.ts";
import { erraticReply, someResult } from "./erratic-model.ts";
import { Ledger } from "./ledger.ts";
import { simulatedAgents } from "./outside.ts";

export const BRIEF = { request: "Do the simulated job.", constraints: ["Do it well."] };

const BOOK = Playbook.parse({
  name: "book",
  steps: [
    { id: "one", goal: "Begin.", tools: ["look", "pay"] },
    { id: "two", goal: "End.", tools: ["put"], check: "look" },
  ],
});
const described = { description: "", parameters: { type: "object", properties: {} }, effect: "once" } as const;
const FAR: Tool = { kind: "mcp", name: "far_act", server: "far", remoteName: "act", ...described };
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

/** Everything outside the runtime. Each thing that it is asked to do waits in `pending` until the simulation picks it. */
export class World {
  /** What has been made durable. */
  log: Event[] = [];
  readonly ledger = new Ledger();
  /** The models whose service is away, and the status that it answers with. */
  readonly away = new Map<string, number>();
  readonly requests: ModelRequest[] = [];
  /** The sessions of outside agents that have been prompted. */
  readonly briefed = new Set<string>();
  pending: (() => void)[] = [];
  /** A broken promise, noticed where the runtime would swallow the exception. */
  violation: unknown;
  /** The folders in which `setup` has succeeded. */
  readonly #setUp = new Set<string>();
  readonly #dice: Dice;

  constructor(dice: Dice) {
    this.#dice = dice;
  }

  /** For one life of the process. Its locks die with it. */
  ports(clock: Clock): Ports {
    const { chance } = this.#dice;
    const locks = new Slots();
    const holders = new Set<string>();
    const someChange = () =>
      chance(0.3) ? { paths: ["f"], count: 1, ...(chance(0.2) && { gap: "Too large." }) } : undefined;
    const flaky = <Value>(value: Value, signal?: AbortSignal) =>
      this.later(() => (chance(0.02) ? Promise.reject(new Error("It broke.")) : value), signal).then(
        (result) => result ?? Promise.reject(new Error("Aborted.")),
      );
    return {
      clock,
      observer: {},
      agents: simulatedAgents(this, this.#dice, BRIEF.request),
      models: {
        capacity: () => ({ queue: "models", limit: 3 }),
        call: async ({ request, signal }) => {
          this.watch(() => checkRequest(request));
          this.requests.push(request);
          const outcome = await this.later(() => this.#answer(request), signal);
          return outcome ?? { kind: "transient", message: "Aborted." };
        },
      },
      tools: {
        run: async (invocation, _, signal) => {
          this.watch(() => this.#checkInvocation(invocation, holders));
          const outcome = this.#outcomeOf(invocation);
          return (await this.later(() => outcome, signal)) ?? { status: "unknown", output: "" };
        },
        equip: ({ tools, playbook }, signal) =>
          flaky({ tools: tools.includes("far.*") ? [FAR] : [], playbook: playbook ? BOOK : undefined }, signal),
        readFile: async () => "Use tabs.",
        memories: () => flaky([{ id: "m", tldr: "Mind it." }]),
        release: async () => {},
      },
      workspaces: {
        folder: async () => "/",
        acquire: async ({ task, mode, isolation, isFresh }, signal, setUp) => {
          const place = isolation.join("/");
          if (setUp && (isFresh || place !== "") && !this.#setUp.has(place)) {
            await setUp("/");
            this.#setUp.add(place);
          }
          const giveBack = await locks
            .take(isolation.join("/"), mode === "exclusive" ? 1 : Number.POSITIVE_INFINITY, signal)
            .then((back) => back ?? Promise.reject(new Error("Aborted.")));
          holders.add(task);
          return { release: async () => void [holders.delete(task), giveBack()] };
        },
        track: async (_, call) => ({ result: await call(), changed: someChange() }),
        diff: async () => (chance(0.5) ? "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n" : ""),
        land: ({ mode }, signal) =>
          flaky(mode === "isolated" && chance(0.2) ? { conflict: "It conflicts." } : { changed: someChange() }, signal),
        tidy: async () => {},
      },
    };
  }

  #answer(request: ModelRequest): ModelOutcome {
    const status = this.away.get(`${request.provider}/${request.model}`);
    if (!status) return erraticReply(request, this.#dice);
    return { kind: "transient", message: "It is away.", status, ...(status === 429 && { retryAfterMs: 7000 }) };
  }

  /** After an abort it mostly gives up at once, but sometimes its outcome still arrives, late. */
  later<Value>(make: () => Value, signal?: AbortSignal): Promise<Awaited<Value> | undefined> {
    return new Promise((resolve) => {
      const happen = () => resolve(make() as Awaited<Value>);
      this.pending.push(happen);
      signal?.addEventListener("abort", () => {
        if (this.#dice.chance(0.3)) return;
        this.pending = this.pending.filter((other) => other !== happen);
        resolve(undefined);
      });
    });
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
    const isReady = team.setup === undefined || this.#setUp.has(isolation.join("/")) || !holders.has(task);
    check(isReady, "workspace", `${tool.name} ran for "${task}" before its folder was set up`);
    const start = this.log[(seq ?? 0) - 1];
    check(
      start?.type === "tool.started" && start.data.key === key,
      "write-ahead",
      `${tool.name} ran for "${task}" before its tool.started was durable`,
    );
    const mayGoWithout = tool.effect === "none" || team.roles[role ?? ""]?.workspace === "shared";
    check(mayGoWithout || holders.has(task), "workspace", `${tool.name} ran for "${task}" without the workspace`);
  }

  #outcomeOf({ tool, args, task, idempotencyKey: key, approvedChange, mayRunUnconfined }: ToolInvocation): ToolOutcome {
    const { chance, pick } = this.#dice;
    if (tool.name === "propose_fix" && !approvedChange) return { status: "held", topic: "change", text: "A diff." };
    if (["put", "install"].includes(tool.name) && !mayRunUnconfined && chance(0.2))
      return { status: "held", topic: "unconfined", text: "No sandbox." };
    const mishap = chance(0.2) ? pick(["failed", "failed", "broken", "unknown"] as const) : undefined;
    const isPayment = tool.effect === "once" && tool.kind !== "builtin" && (!mishap || mishap === "unknown");
    if (isPayment) this.watch(() => this.ledger.pay(tool.name, key, task));
    if (mishap) return { status: mishap, output: "It went wrong." };
    if (tool.name === "save_script")
      return {
        status: "ok",
        output: "Saved.",
        gained: { kind: "script", name: String(args.name), script: "", ...described },
      };
    if (tool.name === "read_file" && chance(0.3)) return { status: "ok", output: "A picture.", pictures: [PICTURE] };
    const output = chance(0.15) ? "Long. ".repeat(chance(0.1) ? 6000 : 400) : JSON.stringify(someResult(this.#dice));
    return { status: "ok", output };
  }
}
