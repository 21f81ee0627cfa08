import { Caller, SignInOptions } from "../../schemas/access.ts";
import {
  Accepted,
  API_CAPS,
  ChangeList,
  ChangeReview,
  type ChangesQuery,
  type ForkRequest,
  Listing,
  PATCH_TYPE,
  type ResumeRequest,
  type ReworkRequest,
  type StartRequest,
  TeamList,
  type TellRequest,
  Undone,
  type UndoRequest,
} from "../../schemas/api.ts";
import { DoctorReport } from "../../schemas/doctor.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { RunPage, Summary } from "../../schemas/summary.ts";
import type { Event, Reply, SendRequest } from "../../schemas/types.ts";
import type { ReplySoFar } from "../core/projections/reply.ts";
import type { CallersListOptions } from "../hosting/run-service.ts";
import { readReply } from "./chat.ts";
import { type ClientOptions, Connection, path, queryOf, type RequestOptions, segment } from "./connection.ts";
import { type EventOptions, EventReader } from "./events.ts";
import { RemoteKnowledge } from "./knowledge.ts";

export type { ClientOptions, EventReader };

export type ChangesAsked = Omit<ChangesQuery, "only">;

const filePath = (run: string, names: readonly string[]): string =>
  [path`/v1/runs/${run}/files`, ...names.map(segment)].join("/");

const changesPath = (run: string, query: ChangesQuery): string => `${path`/v1/runs/${run}/changes`}?${queryOf(query)}`;

/**
 * A gateway's HTTP API, for Node and the browser. Every request that changes something has an idempotency key.
 * A caller that may send one again, after its answer was lost, gives the `key` itself.
 */
export class Client {
  readonly knowledge: RemoteKnowledge;
  readonly #connection: Connection;

  constructor(options: ClientOptions) {
    this.#connection = new Connection(options);
    this.knowledge = new RemoteKnowledge(this.#connection);
  }

  /** Resolves with the run's id once it is durable. */
  start(body: StartRequest, traceparent?: string): Promise<string> {
    return this.#post("/v1/runs", { body, traceparent });
  }

  async reply(run: string, question: string, body: Reply, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/questions/${question}`, { body, key });
  }

  async cancel(run: string, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/cancel`, { body: {}, key });
  }

  async resume(run: string, body: ResumeRequest, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/resume`, { body, key });
  }

  async say(run: string, body: TellRequest, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/say`, { body, key });
  }

  async send(run: string, body: SendRequest, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/send`, { body, key });
  }

  async tell(run: string, body: TellRequest, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/tell`, { body, key });
  }

  async rework(run: string, body: ReworkRequest, key?: string): Promise<void> {
    await this.#post(path`/v1/runs/${run}/rework`, { body, key });
  }

  /** Resolves with the new run's id. */
  async fork(run: string, body: ForkRequest, key?: string): Promise<string> {
    return this.#post(path`/v1/runs/${run}/fork`, { body, key });
  }

  async undo(run: string, body: UndoRequest, key?: string): Promise<Undone> {
    return this.#connection.json(Undone, "POST", path`/v1/runs/${run}/undo`, { body, key });
  }

  async import(events: readonly Event[]): Promise<void> {
    const body = { events };
    const { size } = new Blob([JSON.stringify(body)]);
    if (size > API_CAPS.bodyBytes) {
      const problem = `Nothing was imported: the log has ${size} bytes, and a server takes ${API_CAPS.bodyBytes}.`;
      throw new ArtelError("invalid_request", problem, "Import it into a data folder.");
    }
    await this.#post("/v1/runs/import", { body });
  }

  async delete(run: string): Promise<void> {
    await this.#connection.send("DELETE", path`/v1/runs/${run}`);
  }

  list({ limit, context = {}, ...filter }: Omit<CallersListOptions, "withChildRuns">): Promise<RunPage> {
    const query = queryOf({ limit: Math.min(limit, API_CAPS.pageEntries), ...filter });
    for (const [key, value] of Object.entries(context)) query.set(`context.${key}`, value);
    return this.#connection.json(RunPage, "GET", `/v1/runs?${query}`);
  }

  async summary(run: string): Promise<Summary> {
    return this.#connection.json(Summary, "GET", path`/v1/runs/${run}`);
  }

  events(run: string, options: EventOptions = {}): EventReader {
    return new EventReader(this.#connection, run, options);
  }

  chatReply(team: string, run: string, signal: AbortSignal): AsyncGenerator<ReplySoFar, void> {
    return readReply(this.#connection, team, run, signal);
  }

  async changedFiles(run: string, asked: ChangesAsked): Promise<ChangeList> {
    return this.#connection.json(ChangeList, "GET", changesPath(run, { ...asked, only: "files" }));
  }

  async *patch(run: string, asked: ChangesAsked, signal?: AbortSignal): AsyncGenerator<Uint8Array, void> {
    yield* this.#connection.bytes(changesPath(run, { ...asked, only: "patch" }), PATCH_TYPE, signal);
  }

  async review(run: string, asked: ChangesAsked): Promise<ChangeReview> {
    return this.#connection.json(ChangeReview, "GET", changesPath(run, { ...asked, only: "review" }));
  }

  async *diff(run: string, asked: ChangesAsked): AsyncGenerator<Uint8Array, void> {
    yield* this.#connection.bytes(changesPath(run, { ...asked, only: "diff" }), PATCH_TYPE);
  }

  /** `names` lead from the run's workspace to the folder. */
  async folder(run: string, names: readonly string[]): Promise<Listing> {
    return this.#connection.json(Listing, "GET", filePath(run, names));
  }

  async *file(run: string, names: readonly string[]): AsyncGenerator<Uint8Array, void> {
    yield* this.#connection.bytes(filePath(run, names));
  }

  teams(): Promise<TeamList> {
    return this.#connection.json(TeamList, "GET", "/v1/teams");
  }

  /** Has the gateway check its machine and, if one is named, its own team of that name. */
  doctor(team: string | undefined): Promise<DoctorReport> {
    return this.#connection.json(DoctorReport, "POST", "/v1/doctor", { body: { team } });
  }

  caller(): Promise<Caller> {
    return this.#connection.json(Caller, "GET", "/v1/me");
  }

  signInOptions(): Promise<SignInOptions> {
    return this.#connection.json(SignInOptions, "GET", "/sign-in.json");
  }

  async #post(path: string, options: RequestOptions): Promise<string> {
    const { id } = await this.#connection.json(Accepted, "POST", path, options);
    return id;
  }
}
