// The shop serves the page, and passes its requests to the gateway. It decides whose chat it is, and the page does not.
import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { proxy } from "hono/proxy";
import { customerOf, orderOf } from "./orders.mjs";

const PAGE = new URL("chat.html", import.meta.url);
const SCRIPT = new URL("../../dist/examples/refunds/chat-page.js", import.meta.url);

// The page makes up the chat's id. With the order before it, no id reaches another customer's chat.
const runOf = ({ tenant, order }, chat) => `chat.${tenant}.${order}.${chat}`;

export function chatRoutes({ server, token }) {
  const toGateway = (path, init) =>
    proxy(`${server}/v1/chat/support${path}`, {
      ...init,
      headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
    });
  return new Hono()
    .get("/chat-page.js", async (http) => http.body(await readFile(SCRIPT), 200, { "content-type": "text/javascript" }))
    .basePath("/:tenant/orders/:order/chat")
    .use((http, next) => (orderOf(http.req.param()) ? next() : http.notFound()))
    .get("/", async (http) => http.html(await readFile(PAGE, "utf8")))
    .post("/", async (http) => {
      const { tenant, order } = http.req.param();
      const { id, messages } = await http.req.json();
      const context = { tenant, order, customer: customerOf({ order }) };
      const body = JSON.stringify({ id: runOf(context, id), messages, context });
      return toGateway("", { method: "POST", body, signal: http.req.raw.signal });
    })
    .get("/:chat/stream", (http) => {
      const run = runOf(http.req.param(), http.req.param("chat"));
      // `whole` also gives a reply that ended while the page was away.
      return toGateway(`/${encodeURIComponent(run)}/stream?whole=true`, { signal: http.req.raw.signal });
    });
}
