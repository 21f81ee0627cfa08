import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { getRequestListener } from "@hono/node-server";
import { PastFiles } from "../../packages/sdk/changes/past-files.ts";
import { RunChanges } from "../../packages/sdk/changes/run-changes.ts";
import type { Telemetry } from "../../packages/telemetry/index.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { DEFAULT_TERMS, type Terms } from "../protocols/terms.ts";
import { type Entrances, wantsToken } from "./access/identify.ts";
import { isLoopback } from "./access/local.ts";
import { CAPACITY, type Capacity } from "./admission.ts";
import { createApp } from "./app.ts";
import type { Backend } from "./backend.ts";
import { type ChoreSettings, doChores } from "./chores/index.ts";
import { describeFailure } from "./failures.ts";
import { Metrics } from "./metrics.ts";
import { requestTracer } from "./request-tracer.ts";
import { Streams } from "./streams.ts";
import { RunWorkspaces } from "./workspaces/run-workspaces.ts";

/** Longer than load balancers keep an idle connection, so that they are the ones to close it. */
const IDLE_CONNECTION_MS = 75_000;
/** How long the requests in progress have to finish, once the gateway is told to stop. */
const GRACE_MS = 5000;
const IDLE_SWEEP_MS = 50;
const SWEEP_MS = 60_000;
const CONSOLE = fileURLToPath(new URL("../../console", import.meta.url));

export interface Address extends Entrances {
  readonly host: string;
  /** 0 picks a free one. */
  readonly port: number;
}

export interface Services extends Pick<Backend, "runs" | "knowledge" | "teams" | "logger"> {
  readonly telemetry?: Telemetry | undefined;
  /** The folder that holds a workspace for each run. */
  readonly workspaces: string;
  /** The data folder, which is neither served nor copied. */
  readonly data: string;
  /** Where the workers keep snapshots and changes, if not in this data folder. */
  readonly worktrees?: string | undefined;
  /** Rejects while the log cannot be written. */
  readonly ready?: Backend["ready"] | undefined;
  readonly chores?: Omit<ChoreSettings, "shared"> | undefined;
  readonly terms?: Terms | undefined;
  readonly capacity?: Partial<Capacity> | undefined;
}

/**
 * It listens before it has services, and answers 503 until then. So a port that is taken is found out before any run
 * has been adopted, and a probe can tell a gateway that is catching up from one that is dead.
 */
export class Gateway {
  readonly #server: Server;
  #address: Address;
  #backend: Backend | undefined;
  #capacity: Capacity = CAPACITY;
  #handle: (request: Request, bindings: object) => Response | Promise<Response> = whileStarting;
  #streams: Streams | undefined;
  #stopSweeping: (() => Promise<void>) | undefined;
  #unanswered = 0;

  private constructor(address: Address) {
    this.#address = address;
    const listener = getRequestListener((request, bindings) => this.#handle(request, bindings), {
      // Models and tools share this process, and use `fetch`.
      overrideGlobalObjects: false,
    });
    this.#server = createServer({ keepAliveTimeout: IDLE_CONNECTION_MS }, listener);
    this.#server.on("request", (_, response) => {
      this.#unanswered++;
      response.once("close", () => this.#unanswered--);
    });
  }

  static async listen(address: Address): Promise<Gateway> {
    const { host, port, token } = address;
    if (!wantsToken(address) && !isLoopback(host)) {
      const problem = `Without a token the gateway listens only on loopback, not on ${host}.`;
      throw new ArtelError(
        "invalid_request",
        problem,
        "Set ARTEL_TOKEN to a long random secret, give --access, or leave out --host.",
      );
    }
    if (token !== undefined && /[^ -~]/.test(token))
      throw new ArtelError("invalid_request", "ARTEL_TOKEN cannot be sent in a header.", "Use printable ASCII.");
    const gateway = new Gateway(address);
    await once(gateway.#server.listen(port, host.replace(/^\[|\]$/g, "")), "listening").catch((error) => {
      const cause = error.code === "EADDRINUSE" ? "it is in use" : error.code;
      const problem = `Cannot listen on port ${port} of ${host}: ${cause}.`;
      throw new ArtelError("invalid_request", problem, "Choose another --port or --host.");
    });
    return gateway;
  }

  get url(): string {
    const { address, family, port } = this.#server.address() as AddressInfo;
    return `http://${family === "IPv6" ? `[${address}]` : address}:${port}`;
  }

  serve(services: Services): void {
    const { runs, terms = DEFAULT_TERMS, ready = () => runs.list({ limit: 1 }) } = services;
    const capacity = { ...CAPACITY, ...services.capacity };
    const metrics = new Metrics();
    const streams = new Streams(capacity.streams, metrics);
    const data = resolve(services.data);
    const changes = new RunChanges(runs, { data: services.worktrees ?? data, hidesSecrets: true });
    const workspaces = new RunWorkspaces(
      runs,
      new PastFiles(services.worktrees ?? data),
      resolve(services.workspaces),
      data,
    );
    const trace = requestTracer(runs, services.telemetry);
    const backend: Backend = { ...services, changes, workspaces, data, terms, streams, metrics, trace, ready };
    this.#streams = streams;
    // Where commands wait for workers, one that a dead gateway sent may still be on its way.
    const graceMs = services.ready ? SWEEP_MS : 0;
    const sweep = (): Promise<void> =>
      workspaces.sweep(graceMs).catch((err) => services.logger.warn({ err }, "spare workspaces were not removed"));
    const first = sweep();
    const sweeper = setInterval(sweep, SWEEP_MS).unref();
    const stopping = new AbortController();
    const chores =
      services.chores && doChores(backend, { ...services.chores, shared: services.worktrees ?? data }, stopping.signal);
    this.#stopSweeping = async () => {
      clearInterval(sweeper);
      stopping.abort();
      await Promise.all([first, chores]);
      workspaces.close();
    };
    this.#backend = backend;
    this.#capacity = capacity;
    this.#route();
  }

  /** Every later request must bring this token, which the gateway has made for itself. */
  lock(token: string): void {
    this.#address = { ...this.#address, token, isTokenMade: true };
    this.#route();
  }

  #route(): void {
    if (!this.#backend) return;
    this.#handle = createApp(this.#backend, { ...this.#address, capacity: this.#capacity, console: CONSOLE }).fetch;
  }

  /** Takes no new request, ends the streams, whose readers reconnect, and lets the other requests finish. */
  async close(): Promise<void> {
    this.#address.people?.issuer.close();
    const closed = new Promise((done) => this.#server.close(done));
    const sweep = (): void => {
      this.#streams?.abortAll();
      // Browsers open connections in advance, and Node does not count those as idle.
      if (this.#unanswered === 0) this.#server.closeAllConnections();
      else this.#server.closeIdleConnections();
    };
    const sweeper = setInterval(sweep, IDLE_SWEEP_MS);
    const deadline = setTimeout(() => this.#server.closeAllConnections(), GRACE_MS);
    await closed;
    clearInterval(sweeper);
    clearTimeout(deadline);
    await this.#stopSweeping?.();
  }
}

function whileStarting(request: Request): Response {
  if (new URL(request.url).pathname === "/healthz") return new Response("ok\n");
  const { status, body } = describeFailure(new ArtelError("unavailable", "The gateway is starting.", "Try again."));
  return Response.json(body, { status, headers: { "Retry-After": "1" } });
}
