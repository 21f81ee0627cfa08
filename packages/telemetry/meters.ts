import type { Attributes, Counter, Histogram } from "@opentelemetry/api";
import { api } from "./api.ts";
import type { Span } from "./span.ts";
import { TenantLabels } from "./tenant-labels.ts";

/** Those of the GenAI conventions. The longest durations are ours: agents and people take longer than model calls. */
const TOKEN_BUCKETS = Array.from({ length: 14 }, (_, power) => 4 ** power);
const SECOND_BUCKETS = Array.from({ length: 24 }, (_, power) => 0.01 * 2 ** power);

const OPERATION = ["gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.request.model", "gen_ai.agent.name"];

/** The histogram that times each `gen_ai.operation.name`. */
const DURATIONS = {
  chat: "gen_ai.client.inference.duration",
  execute_tool: "gen_ai.execute_tool.duration",
  invoke_agent: "gen_ai.invoke_agent.duration",
  invoke_workflow: "gen_ai.invoke_agent.duration",
};

/** How a span's `gen_ai.usage.*` attributes end, and so the metrics that are made of them. */
const TOKENS = ["input_tokens", "output_tokens"];
const CACHE_TOKENS = ["cache_read.input_tokens", "cache_write.input_tokens"];

/** Measures spans as they end, whether or not their trace is sampled. No attribute names a run or a task. */
export class Meters {
  readonly #tokensInAll: Map<string, Counter> = new Map();
  readonly #tokensOfCall: Map<string, Histogram> = new Map();
  readonly #durations: Map<unknown, Histogram> = new Map();
  readonly #tenants: TenantLabels = new TenantLabels();
  readonly #waits: Histogram;
  readonly #retries: Counter;
  readonly #reruns: Counter;

  /** Uses the meter provider that is global at this moment. */
  constructor() {
    const meter = api().metrics.getMeter("artel");
    const histogram = (name: string, unit: string, description: string, buckets: number[]): Histogram =>
      meter.createHistogram(name, { unit, description, advice: { explicitBucketBoundaries: buckets } });
    for (const type of [...TOKENS, ...CACHE_TOKENS]) {
      const options = { unit: "{token}", description: "Tokens of all model calls." };
      this.#tokensInAll.set(type, meter.createCounter(`gen_ai.client.inference.usage.${type}`, options));
    }
    for (const type of TOKENS) {
      const name = `gen_ai.client.inference.operation.${type}`;
      this.#tokensOfCall.set(type, histogram(name, "{token}", "Tokens of a model call.", TOKEN_BUCKETS));
    }
    for (const [operation, name] of Object.entries(DURATIONS))
      this.#durations.set(operation, histogram(name, "s", "Time of an operation.", SECOND_BUCKETS));
    this.#waits = histogram("artel.wait.duration", "s", "Time that a task waited.", SECOND_BUCKETS);
    this.#retries = meter.createCounter("artel.model.retries", { description: "Failed model calls that are retried." });
    this.#reruns = meter.createCounter("artel.task.reruns", { description: "Attempts after rework or invalidation." });
  }

  record(span: Span): void {
    const { kind, attributes, error } = span;
    const seconds = ((span.endMs ?? span.startMs) - span.startMs) / 1000;
    const outcome = attributes["artel.outcome"];
    if (kind === "wait") this.#waits.record(seconds, this.#pick(span, ["artel.wait.for"]));
    if (attributes["artel.rerun"]) this.#reruns.add(1, this.#pick(span, ["artel.rerun", "gen_ai.agent.name"]));
    if (!attributes["gen_ai.operation.name"]) return;

    // The name of a tool that was refused may be a model's invention.
    const operation = this.#pick(span, [...OPERATION, outcome === "refused" ? "" : "gen_ai.tool.name"]);
    const withError = error ? { ...operation, "error.type": error.type } : operation;
    if (outcome !== "discarded") this.#durations.get(attributes["gen_ai.operation.name"])?.record(seconds, withError);
    if (outcome === "retried") this.#retries.add(1, withError);
    if (kind !== "model") return;
    for (const [type, counter] of this.#tokensInAll) {
      const tokens = Number(attributes[`gen_ai.usage.${type}`] ?? 0);
      this.#tokensOfCall.get(type)?.record(tokens, withError);
      if (tokens > 0) counter.add(tokens, { ...operation, "gen_ai.token.modality": "unknown" });
    }
  }

  #pick({ attributes }: Span, names: readonly string[]): Attributes {
    const tenant = attributes["artel.tenant"];
    const picked: Attributes = tenant === undefined ? {} : { "artel.tenant": this.#tenants.of(String(tenant)) };
    for (const name of names) if (attributes[name] !== undefined) picked[name] = attributes[name];
    return picked;
  }
}
