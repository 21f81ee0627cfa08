import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import type { Command, Event, Summary } from "../../../schemas/types.ts";
import { Client, type ClientOptions } from "../../client/index.ts";
import { holderOf } from "../../core/projections/child-runs.ts";
import type { ReplySoFar } from "../../core/projections/reply.ts";
import { Arrivals } from "../../hosting/arrivals.ts";
import type { ReadOptions } from "../../hosting/run-service.ts";
import type { ChangeService } from "../changes/change-service.ts";
import type { Attendance, Backend, BackendRuns, Message, Start, TeamChoice, Viewer } from "./backend.ts";
import { byClock, byEvents, followUntil, isAtRest } from "./following.ts";

/** A gateway that is being replaced is back within this, and a worker has taken a run over. */
const PATIENCE_MS = 60_000;
const RETRY_MS = 500;

const nameOf = (team: TeamChoice): string => (typeof team === "string" ? team : team.name);

const beginsWait = ({ type }: Event): boolean => type === "person.asked" || type === "wait.began";

/** A command's id is its idempotency key. */
function submit(client: Client, command: Command): Promise<void> {
  const { run, id } = command;
  switch (command.type) {
    case "reply":
      return client.reply(run, command.question, command.reply, id);
    case "cancel":
      return client.cancel(run, id);
    case "tell":
      return client.tell(run, { text: command.text, to: command.to }, id);
    case "say":
      return client.say(run, { text: command.text, to: command.to }, id);
    case "send":
      return client.send(run, { name: command.name, data: command.data }, id);
    case "rework":
      return client.rework(run, { step: command.step, feedback: command.feedback }, id);
    default:
      throw new Error(`A gateway is not sent the command ${command.type}.`);
  }
}

/** The runs of a gateway, whose work goes on there. */
export class ServerBackend implements Backend {
  readonly client: Client;
  readonly runs: BackendRuns;
  readonly #viewer: Viewer | undefined;
  readonly #arrivals: Arrivals = new Arrivals();
  readonly #closing: AbortController = new AbortController();

  constructor(options: ClientOptions, viewer?: Viewer) {
    const client = new Client(options);
    this.client = client;
    this.#viewer = viewer;
    this.runs = {
      submit: (command) => submit(client, command),
      async list({ withChildRuns, ...asked }) {
        const page = await client.list(asked);
        return withChildRuns ? page : { ...page, runs: page.runs.filter(({ parent }) => parent === undefined) };
      },
      summary: (run) => client.summary(run),
      events: (run, options) => this.#events(run, options),
      import: (events) => client.import(events),
      delete: (run) => client.delete(run),
      close: async () => this.#closing.abort(),
    };
  }

  async changes(): Promise<ChangeService> {
    const { client } = this;
    return {
      undo: (run, { redo, last } = {}) => client.undo(run, { redo, last }),
      changes: async (run, { step } = {}) => ({
        ...(await client.changedFiles(run, { step })),
        patch: () => client.patch(run, { step }, this.#closing.signal),
      }),
    };
  }

  async start({ team, workspace, traceparent, attachments: sources, ...brief }: Start): Promise<void> {
    if (workspace !== undefined) {
      const problem = "A server chooses the workspace of a run.";
      throw new ArtelError("invalid_request", problem, "Leave the workspace out.");
    }
    const files = sources && (await (await import("../attachments.ts")).loadFiles(sources));
    const attachments = files?.map(({ name, bytes }) => ({ name, content: { base64: bytes.toString("base64") } }));
    await this.client.start({ ...brief, team: nameOf(team), attachments }, traceparent);
  }

  run(start: Start, attendance: Attendance = {}): Promise<Summary> {
    return this.#work(start.id, () => this.#arrivals.add(start.id, this.start(start)), attendance);
  }

  async resume(id: string, team?: TeamChoice, attendance: Attendance = {}): Promise<Summary> {
    // It is a child run's holder that goes on.
    const holder = holderOf(id);
    const run = holder !== undefined && (await this.client.summary(id)).parent !== undefined ? holder : id;
    const send = async (history: readonly Event[]): Promise<void> => {
      await this.client.resume(id, { team: team && nameOf(team) });
      if (history.at(-1)?.type === "run.failed") await this.#awaitUptake(run, history.length);
    };
    return this.#work(run, send, attendance);
  }

  async resumeUnwatched(run: string, team?: TeamChoice): Promise<string> {
    await this.client.resume(run, { team: team && nameOf(team), evenIfCancelled: true });
    return "resumed";
  }

  say(run: string, { key, ...message }: Message, attendance: Attendance = {}): Promise<Summary> {
    return this.#work(run, () => this.#arrivals.add(run, this.client.say(run, message, key)), attendance);
  }

  wait(run: string, signal?: AbortSignal): Promise<Summary> {
    return followUntil(this.#patientLook(run, signal), byClock(signal));
  }

  async *reply(run: string, signal?: AbortSignal): AsyncGenerator<ReplySoFar, void> {
    await this.#arrivals.of(run);
    const { team } = await this.client.summary(run);
    const stop = signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
    yield* this.client.chatReply(team, run, stop);
    signal?.throwIfAborted();
  }

  cancel(run: string): Promise<void> {
    return this.client.cancel(run);
  }

  async fork(from: string, at: number, id: string, team?: TeamChoice): Promise<void> {
    await this.client.fork(from, { at, id, team: team && nameOf(team) });
  }

  /** A server does that itself. */
  async recover(): Promise<string[]> {
    return [];
  }

  /** `send` sets the run going. It gets the events so far, if a viewer needed them. */
  async #work(
    run: string,
    send: (history: readonly Event[]) => Promise<void>,
    { staysWhenWaiting = false }: Attendance,
  ): Promise<Summary> {
    const viewer = this.#viewer;
    if (!viewer) {
      await send([]);
      return this.wait(run);
    }
    const history = await this.#eventsAfter(run, 0);
    if (this.#closing.signal.aborted) throw new ArtelError("interrupted", "It was stopped.", "Nothing was sent.");
    await send(history);
    return this.#show(run, history, viewer, staysWhenWaiting);
  }

  async #show(run: string, history: readonly Event[], viewer: Viewer, staysWhenWaiting: boolean): Promise<Summary> {
    const stop = this.#closing.signal;
    let shownSeq = history.length;
    let hasWaited = history.some(beginsWait);
    const show = (event: Event): void => {
      viewer.committed([event]);
      shownSeq = event.seq;
      hasWaited ||= beginsWait(event);
    };
    // Only the server knows where a batch ends, and within one a run can seem to wait.
    const mayWait = (event: Event): boolean => {
      show(event);
      return hasWaited;
    };
    const read = (signal: AbortSignal): AsyncIterable<Event> =>
      this.client.events(run, { after: shownSeq, follow: true, signal, onSignal: (news) => viewer.signalled(news) });
    const isEnough = (summary: Summary): boolean =>
      isAtRest(summary) && !(staysWhenWaiting && summary.questions.length > 0);

    viewer.opened(history);
    const summary = await followUntil(this.#patientLook(run, stop), byEvents(read, stop, mayWait), isEnough);
    // A summary can overtake the stream.
    for (const event of await this.#eventsAfter(run, shownSeq)) show(event);
    return summary;
  }

  /** Once the gateway has answered, it may be away for a while. */
  #patientLook(run: string, signal: AbortSignal | undefined): () => Promise<Summary> {
    let hasAnswered = false;
    return async () => {
      const deadlineMs = Date.now() + PATIENCE_MS;
      for (;;) {
        try {
          const summary = await this.client.summary(run);
          hasAnswered = true;
          return summary;
        } catch (error) {
          if (!hasAnswered || !hasCode(error, "unavailable") || Date.now() > deadlineMs) throw error;
        }
        await sleep(RETRY_MS, undefined, { signal });
      }
    };
  }

  /** Until a worker has taken up the resumption of a failed run, following it would only find its old end. */
  async #awaitUptake(run: string, after: number): Promise<void> {
    const deadlineMs = Date.now() + PATIENCE_MS;
    for await (const _ of byClock(this.#closing.signal)) {
      const news = await this.#eventsAfter(run, after);
      if (news.length > 0) return;
      if (Date.now() > deadlineMs) break;
    }
    const problem = `The server has recorded the command, but no worker has taken run ${run} up.`;
    throw new ArtelError("unavailable", problem, "Check that one is running.");
  }

  /** None, if the run is not there. */
  async #eventsAfter(run: string, after: number): Promise<Event[]> {
    const events: Event[] = [];
    try {
      for await (const event of this.#events(run, { after })) events.push(event);
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
    }
    return events;
  }

  #events(run: string, options: ReadOptions = {}): AsyncIterable<Event> {
    const closing = this.#closing.signal;
    const signal = options.signal ? AbortSignal.any([options.signal, closing]) : closing;
    return this.client.events(run, { ...options, signal });
  }
}
