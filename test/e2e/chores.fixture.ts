import { once } from "node:events";
import { createServer } from "node:http";
import { Webhook } from "standardwebhooks";
import { onTestFinished } from "vitest";

const HOOK_SECRET = `whsec_${Buffer.alloc(32, "a test secret").toString("base64")}`;

/** Checks each signature with the standard's own library. It refuses all until `isUp`. */
export async function startReceiver() {
  const receiver = { isUp: false, tries: [] as string[], taken: [] as { id: string; type: string; run }[] };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => []));
    if (!request.complete) return;
    const id = request.headers["webhook-id"];
    const notice = new Webhook(HOOK_SECRET).verify(body, request.headers);
    receiver.tries.push(id);
    if (receiver.isUp) receiver.taken.push({ id, ...notice });
    response.writeHead(receiver.isUp ? 204 : 500).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const target = { url: `http://127.0.0.1:${server.address().port}/hook`, secretEnv: "HOOK_SECRET" };
  return Object.assign(receiver, { target, env: { HOOK_SECRET } });
}
