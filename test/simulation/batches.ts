import type { ModelOutcome, ModelRequest } from "../../packages/core/index.ts";
import type { SentBatch } from "../../packages/core/state/batches.ts";
import type { BatchCall, BatchNews, BatchService } from "../../packages/runtime/ports.ts";
import type { Event } from "../../schemas/events.ts";
import type { Team } from "../../schemas/team.ts";
import { check } from "./check.ts";
import { isYes } from "./money/people.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

/** What frees a task of its call without the service's word. A fork makes calls of its own. */
const STOPS = ["task.failed", "task.cancelled", "task.invalidated", "task.sent_back", "task.started", "run.forked"];

const NEVER_CAME = "Its batch never reached the service.";

const failure = (message: string): BatchNews => ({
  type: "model",
  result: { kind: "transient", message, isOfRequest: true },
});

/** All of its roles that can have the tier get it, but one. */
export function withBatches(team: Team): Team {
  const roles = Object.entries(team.roles).map(([name, role]) => {
    const isLeft = role.agent || role.queue || name === "cid";
    return [name, isLeft ? role : { ...role, tier: "batch" }];
  });
  return { ...team, roles: Object.fromEntries(roles) };
}

interface Taken {
  readonly ticket: string;
  readonly task: string | undefined;
  /** Of its `batch.sending`. */
  readonly seq: number;
  outcome?: BatchNews;
}

/** A service that takes one run's batches, and outlives its processes. */
export class Batches {
  readonly #world: World;
  readonly #answer: (request: ModelRequest) => ModelOutcome;
  readonly #calls = new Map<string, Taken>();

  constructor(world: World, answer: (request: ModelRequest) => ModelOutcome) {
    this.#world = world;
    this.#answer = answer;
  }

  portFor(process: Process): BatchService {
    const { chance } = this.#world.family.dice;
    return {
      kindOf: ({ request }) => request.model,
      send: async (ticket, calls) => {
        // The process may die before the service has the batch, or before it hears so.
        await process.later(() => {});
        if (chance(0.04)) return failure("The batch was refused.");
        const arrives = chance(0.95);
        if (arrives) for (const call of calls) this.#world.watch(() => this.#take(ticket, call));
        await process.later(() => {});
        return { type: "batched", batch: arrives && chance(0.8) ? `batch-${ticket}` : undefined };
      },
      check: async (call, sent) => (await process.later(() => this.#newsOf(call, sent))) as BatchNews,
      recorded: async () => {},
    };
  }

  #take(ticket: string, { id, request }: BatchCall) {
    const { log } = this.#world;
    const askedSeq = Number(id.split("_").at(-1));
    const { task } = log[askedSeq - 1] ?? {};
    const sending = log.slice(askedSeq).find((event) => event.type === "batch.sending" && event.task === task);
    check(sending?.type === "batch.sending" && sending.data.ticket === ticket, "write-ahead", `${id} is in no log`);
    check(!this.#calls.has(id), "batches", `${id} was sent twice`);
    const earlier = [...this.#calls.values()].findLast((call) => call.task === task && call.seq < sending.seq);
    const isFree = !earlier || earlier.outcome || this.#wasGivenUp(earlier, log.slice(0, sending.seq));
    check(isFree, "batches", `event ${sending.seq} (batch.sending ${task}) repeats the call at ${earlier?.seq}`);
    this.#calls.set(id, { ticket, task, seq: sending.seq });
    this.#world.seeRequest(request);
  }

  #wasGivenUp({ ticket, task, seq }: Taken, log: readonly Event[]): boolean {
    const asked = log.flatMap(({ type, data }) => (type === "person.asked" && data.call === ticket ? data.id : []));
    return log.slice(seq).some((event) => {
      if (event.type === "person.replied") return asked.includes(event.data.question) && isYes(event);
      // A frozen process may deliver a batch after its successor has been told that none came.
      if (event.type === "model.failed" && event.task === task) return event.data.message === NEVER_CAME;
      return STOPS.includes(event.type) && (event.task ?? task) === task;
    });
  }

  #newsOf({ id, request }: BatchCall, sent: SentBatch): BatchNews {
    const { chance } = this.#world.family.dice;
    const call = this.#calls.get(id);
    const isKnown = call ? call.ticket === sent.ticket : sent.id === undefined;
    this.#world.watch(() => check(isKnown, "batches", `${id} is sought in a batch that does not have it`));
    if (chance(0.25)) return { type: "batched", batch: sent.id };
    if (chance(sent.id ? 0.02 : 0.4)) return { type: "batchLost", reason: "The list cannot be read." };
    if (!call) return failure(NEVER_CAME);
    call.outcome ??= chance(0.08) ? failure("It expired.") : { type: "model", result: this.#answer(request) };
    return call.outcome;
  }
}
