// The shop starts a return, passes the carrier's webhook on, and says how the return stands. It keeps no state and no time.
import { Hono } from "hono";
import { z } from "zod";
import { orderOf } from "./orders.mjs";

const STATUS = { invalid_request: 400, not_found: 404, conflict: 409, unavailable: 503 };

const Parcel = z.object({ grams: z.number().positive() });

// One id for each order, so a customer who sends the form twice starts one run, and the webhook finds it.
const runOf = ({ tenant, order }) => `refund.${tenant}.${order}`;

export const shopRoutes = (artel) =>
  new Hono()
    .basePath("/:tenant/orders/:order")
    .use((http, next) => (orderOf(http.req.param()) ? next() : http.notFound()))
    .get("/", (http) => http.json(orderOf(http.req.param())))
    .post("/refund", async (http) => {
      const context = http.req.param();
      const run = { id: runOf(context), team: "refunds", request: await http.req.text(), context };
      return http.json(await artel.start(run), 202);
    })
    .post("/parcel", async (http) => {
      // The first data that a run gets under a name stands, so it is checked before it is sent.
      const parcel = Parcel.safeParse(await http.req.json().catch(() => undefined));
      if (!parcel.success) return http.json({ error: 'Send its weight, such as {"grams": 900}.' }, 400);
      await artel.send(runOf(http.req.param()), "parcel", parcel.data);
      return http.json({}, 202);
    })
    .get("/refund", async (http) => {
      const { status, waits, effects } = await artel.show(runOf(http.req.param()));
      // A payment stays among the effects, whatever becomes of its run.
      const paid = effects.find(({ tool, outcome }) => tool === "refund" && outcome === "done");
      return http.json({ status, waitsFor: waits[0]?.for, refundedCents: paid?.args.cents ?? 0 });
    })
    .onError((error, http) => http.json({ error: error.message }, STATUS[error.code] ?? 500));
