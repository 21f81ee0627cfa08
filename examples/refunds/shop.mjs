// The company's own service. It knows the gateway, and nothing of Kafka, models or payments.
import { serve } from "@hono/node-server";
import { openArtel } from "artel";
import { Hono } from "hono";
import { orderOf } from "./orders.mjs";

const STATUS = { invalid_request: 400, not_found: 404, conflict: 409, unavailable: 503 };

const artel = await openArtel({ server: process.env.ARTEL_SERVER, token: process.env.ARTEL_TOKEN });

const shop = new Hono()
  .use("/orders/:order/*", (http, next) => (orderOf(http.req.param("order")) ? next() : http.notFound()))
  .get("/orders/:order", (http) => http.json(orderOf(http.req.param("order"))))
  .post("/orders/:order/refund", async (http) => {
    const order = http.req.param("order");
    // One id for each order, so a customer who sends the form twice starts one run.
    const run = { id: `refund-${order}`, team: "refunds", request: await http.req.text(), context: { order } };
    return http.json(await artel.start(run), 202);
  })
  .get("/orders/:order/refund", async (http) => {
    const { status, output } = await artel.show(`refund-${http.req.param("order")}`);
    return http.json({ status, refundedCents: output?.refundedCents ?? 0 });
  })
  .onError((error, http) => http.json({ error: error.message }, STATUS[error.code] ?? 500));

serve({ fetch: shop.fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
