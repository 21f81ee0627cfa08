import type { Attributes } from "@opentelemetry/api";
import { splitModelName } from "../../schemas/names.ts";
import type { Event, PlannedStep, ToolCall, Usage } from "../../schemas/types.ts";
import { kindOf } from "../core/kinds/index.ts";
import type { Kind } from "../core/state/kind.ts";
import type { Fault, OpenSpans } from "./open-spans.ts";
import type { Span } from "./span.ts";

/** These end the task, whose own span tells the outcome. They get one of their own only when they are sent back. */
const ENDING_TOOLS = ["finish", "give_up", "review", "verify"];
/** The children's and the question's spans show these waits. */
const SHOWN_ELSEWHERE = ["children", "answer"];
const TOOL_NAME = /^[\w.-]{1,129}$/;

const usageAttributes = (usage: Usage | undefined): Attributes => ({
  "gen_ai.usage.input_tokens": usage?.inputTokens,
  "gen_ai.usage.output_tokens": usage?.outputTokens,
  "gen_ai.usage.cache_read.input_tokens": usage?.cachedInputTokens,
  "gen_ai.usage.cache_write.input_tokens": usage?.cacheWriteTokens,
  "artel.usage.cost": usage?.cost,
  "artel.usage.estimated": usage?.estimated,
});

/** The spans of one task or side turn: each attempt, and its model calls, tool calls and waits. */
export class TaskSpans {
  step: PlannedStep;
  /** The latest, which may have ended. */
  attempt: Span | undefined;
  /** Why it is to run again, and whose work was the cause. */
  rerun: { readonly relation: string; readonly cause: Span | undefined } | undefined;
  /** For a compensation: the task whose call it takes back. */
  takesBack: TaskSpans | undefined;
  /** The id of its child run, once that has begun. */
  #childRun: string | undefined;
  readonly #spans: OpenSpans;
  readonly #parent: () => Span | undefined;
  readonly #calls: Map<string, Span> = new Map();
  #chat: Span | undefined;
  #wait: Span | undefined;

  constructor(step: PlannedStep, spans: OpenSpans, parent: () => Span | undefined) {
    this.step = step;
    this.#spans = spans;
    this.#parent = parent;
  }

  /** The team only tells who plays a role, and that makes no difference here. */
  get kind(): Kind {
    return kindOf(this.step, { roles: {} });
  }

  get role(): string | undefined {
    return this.kind.role?.(this.step);
  }

  get #spanName(): string {
    const { kind } = this;
    const team = kind.hasParts ? undefined : kind.team?.(this.step);
    if (this.takesBack) return `compensate ${this.takesBack.step.id}`;
    if (team !== undefined) return `invoke_workflow ${team}`;
    return this.role === undefined ? `step ${this.step.id}` : `invoke_agent ${this.role}`;
  }

  noteChildRun(id: string): void {
    this.#childRun = id;
    if (this.attempt) this.attempt.attributes["artel.child_run"] = id;
  }

  /** `part` is for an event that may open another span too. */
  begin(number?: number, part?: string): Span {
    const { taskId } = this.step;
    const { role } = this;
    this.stop("superseded");
    const agent = role !== undefined && {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": role,
    };
    const span = this.#spans.open({
      kind: "task",
      part,
      name: this.#spanName,
      parent: this.#parent(),
      attributes: {
        ...agent,
        "artel.task": taskId,
        "artel.attempt": number,
        "artel.rerun": this.rerun?.relation,
        "artel.child_run": this.#childRun,
      },
    });
    if (this.attempt) span.links.push({ to: this.attempt, relation: "previous_attempt" });
    if (this.rerun?.cause) span.links.push({ to: this.rerun.cause, relation: this.rerun.relation });
    if (this.takesBack?.attempt) span.links.push({ to: this.takesBack.attempt, relation: "takes_back" });
    this.attempt = span;
    this.rerun = undefined;
    return span;
  }

  stop(outcome: string, fault?: Fault): void {
    for (const call of this.#calls.values()) {
      if (ENDING_TOOLS.includes(String(call.attributes["gen_ai.tool.name"]))) this.#spans.drop(call);
      else this.#spans.end(call, "stopped");
    }
    this.#calls.clear();
    this.#spans.end(this.#chat, "stopped");
    this.#spans.end(this.#wait, "over");
    this.#spans.end(this.attempt, outcome, fault);
  }

  /** A spent budget ends the run around its tasks, and a resumption takes them up in the middle. */
  resume(): void {
    if (this.attempt?.attributes["artel.outcome"] === "suspended") this.begin(undefined, this.step.taskId);
  }

  /** The process died with the model call in flight. A tool call is repeated or put in doubt, and ends then. */
  recover(): void {
    this.#spans.end(this.#chat, "interrupted", { code: "interrupted" });
  }

  apply(event: Event): unknown {
    const spans = this.#spans;
    switch (event.type) {
      case "task.started":
        return this.begin(event.data.attempt);
      case "task.answered":
        return event.data.next === undefined ? this.stop("answered") : undefined;
      case "task.completed":
        spans.quote(this.attempt);
        return this.stop("completed");
      case "task.failed":
        // A compensation goes on, and asks a person.
        return this.takesBack ? spans.mark(this.attempt) : this.stop("failed", event.data.error);
      case "wait.began": {
        const { for: name, until } = event.data;
        const attributes = { "artel.wait.name": name, "artel.wait.until": until };
        return this.#beginWait(name === undefined ? "time" : "data", this.attempt, attributes);
      }
      case "task.sent_back":
      case "task.invalidated":
      case "task.cancelled":
      case "task.skipped":
        return this.stop(event.type.slice("task.".length));
      case "task.queued":
        return this.#beginWait("slot", this.#parent());
      case "task.waiting":
        return this.#beginWait(event.data.for, this.attempt);
      case "task.continued":
      case "task.dequeued":
        return spans.end(this.#wait, "over");
      case "context.compacted":
      case "person.asked":
      case "person.replied":
        return spans.mark(this.attempt);
      case "playbook.step_started":
        return spans.mark(this.attempt, { "artel.playbook.step": event.data.step });
      case "model.requested":
        return this.#beginChat(event.data.model);
      case "model.replied":
        return this.#reply(event);
      case "model.failed":
        return this.#fail(event);
      case "model.switched":
        return spans.end(this.#chat, "unsent");
      case "model.awaited":
        spans.end(this.#chat, "unsent");
        return this.#beginWait("model", this.attempt);
      case "agent.acted":
        return spans.mark(this.#chat, { "gen_ai.tool.call.id": event.data.id, "artel.outcome": event.data.status });
      case "call.claimed":
        return spans.mark(this.#calls.get(event.data.call));
      case "call.undelivered":
        return event.data.call ? spans.mark(this.#calls.get(event.data.call)) : spans.end(this.#chat, "unsent");
      case "tool.retrying":
        return spans.mark(this.#calls.get(event.data.call));
      case "model.discarded":
      case "cache.refreshed":
        return this.#discard(event.data.usage);
      case "tool.requested":
        return this.#beginCall(event.data.call, 0);
      case "tool.started":
        return this.#startCall(event);
      case "tool.completed": {
        const { call, status } = event.data;
        return this.#endCall(call, status, status === "ok" ? undefined : { code: status });
      }
      case "tool.in_doubt":
        return this.#endCall(event.data.call, "in_doubt", { code: "in_doubt", message: event.data.reason });
      case "playbook.step_done":
        return this.#endCall(event.data.call, "ok");
      default:
        return undefined;
    }
  }

  /** After a fork, the latest attempt may lie in the trace of the run that it was forked from. */
  get current(): Span | undefined {
    return this.attempt?.nonce === this.#spans.nonce ? this.attempt : this.#parent();
  }

  #beginWait(reason: string, parent: Span | undefined, more: Attributes = {}): void {
    this.#spans.end(this.#wait, "over");
    const attributes = { "artel.task": this.step.taskId, "artel.wait.for": reason, ...more };
    this.#wait = this.#spans.open({ kind: "wait", name: `wait ${reason}`, parent, attributes });
    this.#wait.isHidden = SHOWN_ELSEWHERE.includes(reason);
  }

  #beginChat(name: string): void {
    const { provider, model } = splitModelName(name);
    const attributes = {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": provider === "google" ? "gcp.gemini" : provider,
      "gen_ai.request.model": model,
      "gen_ai.agent.name": this.role,
    };
    this.#chat = this.#spans.open({ kind: "model", name: `chat ${model}`, parent: this.attempt, attributes });
    this.#spans.quote(this.#chat);
  }

  #reply({ data: { usage, finish, calls } }: Event<"model.replied">): void {
    const reason = finish === "stop" && calls.length > 0 ? "tool_calls" : finish;
    Object.assign(this.#chat?.attributes ?? {}, usageAttributes(usage), { "gen_ai.response.finish_reasons": [reason] });
    this.#spans.quote(this.#chat);
    this.#spans.end(this.#chat, "replied");
    for (const [index, call] of calls.entries()) this.#beginCall(call, index);
  }

  #fail({ data: { usage, kind, status, message, retryAt } }: Event<"model.failed">): void {
    Object.assign(this.#chat?.attributes ?? {}, usageAttributes(usage));
    this.#spans.end(this.#chat, retryAt ? "retried" : "failed", { code: String(status ?? kind), message });
    if (retryAt) this.#beginWait("retry", this.attempt);
  }

  /** The call's own span ended when its task was stopped, but its tokens are paid for. */
  #discard(usage: Usage): void {
    const attributes: Attributes = { ...usageAttributes(usage), "gen_ai.operation.name": "chat" };
    for (const name of ["gen_ai.provider.name", "gen_ai.request.model", "gen_ai.agent.name"])
      attributes[name] = this.#chat?.attributes[name];
    const span = this.#spans.open({ kind: "model", name: "discarded reply", parent: this.current, attributes });
    this.#spans.end(span, "discarded");
  }

  #beginCall(call: ToolCall, part: number): void {
    // A model can put any text where a name belongs.
    const name = TOOL_NAME.test(call.name) ? call.name : "unknown";
    const attributes = {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "gen_ai.tool.call.id": call.id,
      ...this.#spans.content?.ofCall(call),
    };
    const opening = { kind: "tool", name: `execute_tool ${name}`, parent: this.attempt, attributes, part } as const;
    this.#calls.set(call.id, this.#spans.open(opening));
  }

  /** What came before was a wait: for an approval, the workspace, or the calls ahead of it. */
  #startCall({ data: { call, effect, queue } }: Event<"tool.started">): void {
    const span = this.#calls.get(call);
    if (!span) return;
    if (!span.attributes["artel.tool.effect"]) span.startMs = this.#spans.nowMs;
    span.attributes["artel.tool.effect"] = effect;
    if (queue !== undefined) span.attributes["messaging.destination.name"] = queue;
  }

  #endCall(call: string, outcome: string, fault?: Fault): void {
    const span = this.#calls.get(call);
    this.#calls.delete(call);
    this.#spans.quote(span);
    this.#spans.end(span, outcome, fault);
  }
}
