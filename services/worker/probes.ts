import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import { ArtelError, messageOf } from "../../schemas/errors.ts";

export interface ProbeOptions {
  readonly host: string;
  readonly port: number;
  readonly registry: Registry;
  isReady(): boolean;
}

/** Serves `/healthz`, `/readyz` and `/metrics`, which hold nothing of any run. */
export async function serveProbes({ host, port, registry, isReady }: ProbeOptions): Promise<Server> {
  const answer = async (path: string | undefined): Promise<[status: number, body: string]> => {
    if (path === "/metrics") return [200, await registry.metrics()];
    if (path === "/healthz") return [200, "ok\n"];
    if (path === "/readyz") return isReady() ? [200, "ready\n"] : [503, "not in the consumer group\n"];
    return [404, "A worker serves /healthz, /readyz and /metrics.\n"];
  };
  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request.url?.split("?")[0]).catch((error) => [500, messageOf(error)] as const);
    response.writeHead(status, { "content-type": registry.contentType }).end(body);
  });
  await once(server.listen(port, host), "listening").catch((error) => {
    const problem = `The worker cannot listen on ${host}:${port}: ${messageOf(error)}.`;
    throw new ArtelError("invalid_request", problem, "Choose another --port or --host.");
  });
  return server;
}
