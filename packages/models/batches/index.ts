import { messageOf } from "../../../schemas/errors.ts";
import type { Team } from "../../../schemas/types.ts";
import type { ModelFailure, ModelOutcome } from "../../core/index.ts";
import type { SentBatch } from "../../core/state/batches.ts";
import type { BatchCall, BatchNews, BatchService } from "../../runtime/ports.ts";
import { encode } from "../encode.ts";
import { ENDED_EARLY, redact, serviceFailure } from "../failures.ts";
import type { Connections } from "../http/connections.ts";
import { asObject } from "../json.ts";
import type { Endpoint } from "../providers.ts";
import { type Account, accountOf } from "./account.ts";
import { type Line, type Listed, Refused } from "./vendor.ts";

const MINUTE_MS = 60_000;
/** The service's clock may differ from ours by so much. */
const SKEW_MS = 60 * MINUTE_MS;
/** A batch that is in no list after so long was never taken. It is longer than an upload may last. */
const ARRIVAL_MS = 12 * MINUTE_MS;
/** For how long a service that cannot be asked is tried again. */
const PATIENCE_MS = 3 * 24 * 60 * MINUTE_MS;
/** The runs of one batch share what was fetched for so long. */
const STATUS_MS = 1000;
const RESULTS_MS = 10 * MINUTE_MS;

const NEVER_TAKEN: ModelFailure = {
  kind: "transient",
  message: "Its batch never reached the service.",
  isOfRequest: true,
};

const isFinal = (error: unknown): error is Refused =>
  error instanceof Refused && error.status < 500 && error.status !== 408;

interface Results {
  readonly batch: Listed;
  readonly lines: ReadonlyMap<string, Line>;
  /** The calls that this process has not seen recorded. */
  readonly left: Set<string>;
}

/** Keeps what is being fetched, or has been, for a while. A failure is not kept. */
class Fetched<Value> {
  readonly #known: Map<string, { readonly value: Promise<Value>; timer?: NodeJS.Timeout }> = new Map();

  get(key: string, forMs: number, fetch: () => Promise<Value>): Promise<Value> {
    const known = this.#known.get(key);
    if (known) return known.value;
    const entry: { value: Promise<Value>; timer?: NodeJS.Timeout } = { value: fetch() };
    const drop = (): void => void this.#known.delete(key);
    this.#known.set(key, entry);
    entry.value.then(() => {
      entry.timer = setTimeout(drop, forMs).unref();
    }, drop);
    return entry.value;
  }

  /** Its while begins anew. */
  prolong(key: string): void {
    this.#known.get(key)?.timer?.refresh();
  }
}

export class Batches implements BatchService {
  readonly #endpointOf: (team: Team, provider: string) => Endpoint;
  readonly #connections: Connections;
  readonly #candidates: Fetched<Listed[]> = new Fetched();
  readonly #results: Fetched<Results> = new Fetched();
  readonly #answered: WeakMap<BatchCall, Results> = new WeakMap();

  constructor(endpointOf: (team: Team, provider: string) => Endpoint, connections: Connections) {
    this.#endpointOf = endpointOf;
    this.#connections = connections;
  }

  /** OpenAI takes only one model in a batch. */
  kindOf(call: BatchCall): string {
    return `${this.#accountOf(call).name} ${call.request.model}`;
  }

  async send(ticket: string, calls: readonly BatchCall[]): Promise<BatchNews> {
    const first = calls[0] as BatchCall;
    try {
      const { vendor, ask, path } = this.#accountOf(first);
      const bodies = calls.map((call) => ({ id: call.id, body: this.#encode(call).parts.join("") }));
      return { type: "batched", batch: (await vendor.create(ask, ticket, bodies, path)) || undefined };
    } catch (error) {
      return isFinal(error)
        ? { type: "model", result: this.#failure(first, error) }
        : { type: "batched", batch: undefined };
    }
  }

  async check(call: BatchCall, sent: SentBatch, nowMs: number): Promise<BatchNews> {
    const ageMs = nowMs - sent.sentMs;
    const pending = { type: "batched", batch: sent.id } as const;
    try {
      const account = this.#accountOf(call);
      const candidates = await this.#candidates.get(`${account.name} ${sent.ticket} ${sent.id}`, STATUS_MS, () =>
        find(account, sent),
      );
      for (const batch of candidates.filter(({ hasEnded }) => hasEnded)) {
        const result = await this.#outcomeIn(batch, account, call);
        if (result) return { type: "model", result };
      }
      if (candidates.some(({ hasEnded }) => !hasEnded) || (!sent.id && ageMs < ARRIVAL_MS)) return pending;
      return sent.id
        ? { type: "batchLost", reason: `The batch ${sent.id} has no result for the call.` }
        : { type: "model", result: NEVER_TAKEN };
    } catch (error) {
      // A key can be mended, and a limit passes.
      const isGone = isFinal(error) && (sent.id ? error.status === 404 : error.status !== 429);
      const problem = error instanceof Refused ? this.#failure(call, error).message : `${messageOf(error)}.`;
      return !isGone && ageMs < PATIENCE_MS ? { ...pending, problem } : { type: "batchLost", reason: problem };
    }
  }

  async recorded(call: BatchCall): Promise<void> {
    const results = this.#answered.get(call);
    const wasLeft = results?.left.delete(call.id);
    // What cannot be deleted now, the service drops after a month.
    if (wasLeft && results?.left.size === 0) await results.batch.remove().catch(() => {});
  }

  async #outcomeIn(batch: Listed, account: Account, call: BatchCall): Promise<ModelOutcome | undefined> {
    const key = `${account.name} ${batch.id}`;
    this.#results.prolong(key);
    const results = await this.#results.get(key, RESULTS_MS, async () => {
      const lines = new Map((await batch.lines()).map((line) => [line.id, line]));
      return { batch, lines, left: new Set(lines.keys()) };
    });
    const { whyUnanswered } = batch;
    const line =
      results.lines.get(call.id) ?? (whyUnanswered && { status: whyUnanswered.status, body: whyUnanswered.message });
    if (!line) return undefined;
    this.#answered.set(call, results);
    if (line.status >= 300) return this.#failure(call, line);
    const reader = this.#endpoint(call).api.reader();
    reader.take(asObject(line.body));
    reader.hasEnded = true;
    const reply = reader.reply();
    const { mark, hash } = this.#encode(call);
    return reply ? { ...mark(reply), requestHash: hash } : ENDED_EARLY;
  }

  #failure(call: BatchCall, { status, body }: Pick<Line, "status" | "body">): ModelFailure {
    const { key, secrets, keyVariable } = this.#endpoint(call);
    const { provider, model } = call.request;
    const failure = serviceFailure(status, body, {}, { keyVariable, provider, model });
    // No other call of the service tells when batches work again, so there is nothing to wait for.
    return { ...failure, message: redact(failure.message, [key], secrets), isOfRequest: true };
  }

  #endpoint({ team, request }: BatchCall): Endpoint {
    return this.#endpointOf(team, request.provider);
  }

  #accountOf(call: BatchCall): Account {
    return accountOf(this.#endpoint(call), call.request, this.#connections);
  }

  #encode(call: BatchCall): ReturnType<typeof encode> {
    return encode(call.team, call.request, this.#endpoint(call).api);
  }
}

/** The batch itself or, if its id was lost, all that it could be. */
async function find({ vendor, ask }: Account, { id, ticket, size, sentMs }: SentBatch): Promise<Listed[]> {
  if (id) return [await vendor.get(ask, id)];
  const found: Listed[] = [];
  for (let after: string | undefined; ; ) {
    const { batches, hasMore } = await vendor.page(ask, after);
    found.push(
      ...batches.filter((batch) => Math.abs(batch.createdMs - sentMs) <= SKEW_MS && batch.couldBe(ticket, size)),
    );
    const oldest = batches.at(-1);
    if (!hasMore || !oldest || oldest.createdMs < sentMs - SKEW_MS) return found;
    after = oldest.id;
  }
}
