// The company's own service. It knows the gateway, and nothing of Kafka, models or payments.
import { serve } from "@hono/node-server";
import { openArtel } from "artel";
import { Hono } from "hono";
import { orderOf } from "./orders.mjs";

const STATUS = { invalid_request: 400, not_found: 404, conflict: 409, unavailable: 503 };

const artel = await openArtel({ server: process.env.ARTEL_SERVER, token: process.env.ARTEL_TOKEN });

// One id for each order, so a customer who sends the form twice starts one run.
const runOf = ({ tenant, order }) => `refund.${tenant}.${order}`;

const shop = new Hono()
  .basePath("/:tenant/orders/:order")
  .use((http, next) => (orderOf(http.req.param()) ? next() : http.notFound()))
  .get("/", (http) => http.json(orderOf(http.req.param())))
  .post("/refund", async (http) => {
    const context = http.req.param();
    const run = { id: runOf(context), team: "refunds", request: await http.req.text(), context };
    return http.json(await artel.start(run), 202);
  })
  .get("/refund", async (http) => {
    const { status, effects } = await artel.show(runOf(http.req.param()));
    // A payment stays among the effects, whatever becomes of its run.
    const paid = effects.find(({ outcome }) => outcome === "done");
    return http.json({ status, refundedCents: paid?.args.cents ?? 0 });
  })
  .onError((error, http) => http.json({ error: error.message }, STATUS[error.code] ?? 500));

serve({ fetch: shop.fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
