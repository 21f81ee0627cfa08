import { messageOf } from "../../../schemas/errors.ts";
import { kept } from "../../core/kept.ts";
import type { WorkResult } from "../../core/state/outcomes.ts";
import type { BatchWork } from "../../core/state/work.ts";
import { whenAborted } from "../clock.ts";
import type { BatchCall, BatchNews, BatchService, Clock } from "../ports.ts";
import { reusedReply } from "../reuse.ts";
import type { Scope } from "./scope.ts";

/** A batch is sent once no call has joined it for so long, or else at the latest. */
const QUIET_MS = 1000;
const LATEST_MS = 10_000;
/** Half of the least that a service takes. */
const MAX_CALLS = 25_000;
const MAX_CHARS = 50_000_000;

interface Member {
  readonly call: BatchCall;
  /** Resolves with whether its run's log says that it is being sent. */
  announce(ticket: string, size: number): Promise<boolean>;
  hear(news: BatchNews): void;
}

interface Gathering {
  readonly members: Set<Member>;
  readonly sinceMs: number;
  chars: number;
  callOff?: () => void;
}

/** The calls of all of a process's runs that wait to be sent. */
class Gatherer {
  readonly #service: BatchService;
  readonly #clock: Clock;
  readonly #open: Map<string, Gathering> = new Map();

  constructor(service: BatchService, clock: Clock) {
    this.#service = service;
    this.#clock = clock;
  }

  /** Returns the function that takes it out again. */
  join(member: Member): () => void {
    const kind = this.#service.kindOf(member.call);
    const nowMs = this.#clock.now();
    const gathering = kept(this.#open, kind, (): Gathering => ({ members: new Set(), sinceMs: nowMs, chars: 0 }));
    gathering.members.add(member);
    gathering.chars += JSON.stringify(member.call.request).length;
    gathering.callOff?.();
    const close = (): void => {
      gathering.callOff?.();
      if (this.#open.get(kind) === gathering) this.#open.delete(kind);
    };
    const send = (): void => {
      close();
      void this.#send([...gathering.members]);
    };
    if (gathering.members.size >= MAX_CALLS || gathering.chars >= MAX_CHARS) send();
    else gathering.callOff = this.#clock.after(Math.min(QUIET_MS, gathering.sinceMs + LATEST_MS - nowMs), send);
    return () => {
      gathering.members.delete(member);
      if (gathering.members.size === 0) close();
    };
  }

  async #send(members: readonly Member[]): Promise<void> {
    const ticket = members[0]?.call.id ?? "";
    const announced = await Promise.all(members.map((member) => member.announce(ticket, members.length)));
    const sent = members.filter((_, index) => announced[index]);
    if (sent.length === 0) return;
    const news = await this.#service.send(
      ticket,
      sent.map(({ call }) => call),
    );
    for (const member of sent) member.hear(news);
  }
}

const gatherers = new WeakMap<BatchService, Gatherer>();

async function joinBatch(service: BatchService, call: BatchCall, scope: Scope): Promise<WorkResult | undefined> {
  const gatherer = gatherers.get(service) ?? new Gatherer(service, scope.ports.clock);
  gatherers.set(service, gatherer);
  let leave = (): void => {};
  const heard = new Promise<BatchNews>((hear) => {
    const announce = async (ticket: string, size: number): Promise<boolean> =>
      (await scope.record({ type: "batching", ticket, size })) && !scope.isDropped();
    leave = gatherer.join({ call, announce, hear });
  });
  return Promise.race([heard, whenAborted(scope.control.signal).then(() => undefined)]).finally(leave);
}

export async function askInBatch(work: BatchWork, scope: Scope): Promise<WorkResult | undefined> {
  const { models, clock } = scope.ports;
  const { batches } = models;
  if (!batches) return { type: "model", result: { kind: "fatal", message: "This process sends no batches." } };
  if (!work.sent) {
    const reused = await reusedReply(scope.ports, work);
    if (reused) return { type: "model", result: reused };
    return joinBatch(batches, work, scope).catch((error) => ({
      type: "model",
      result: { kind: "fatal", message: messageOf(error) },
    }));
  }
  const news = await Promise.race([
    batches.check(work, work.sent, clock.now()),
    whenAborted(scope.control.signal).then(() => undefined),
  ]);
  if (news?.type !== "model") return news;
  const isRecorded = await scope.record(news);
  if (isRecorded) await batches.recorded(work);
  return undefined;
}
