// Stands for a payment provider: it wants the payment key, and books each idempotency key once.
import { appendFileSync, readFileSync } from "node:fs";
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { orderOf } from "./orders.mjs";

const file = process.env.LEDGER_FILE;
const lines = readFileSync(file, { encoding: "utf8", flag: "a+" }).split("\n");
const entries = lines.filter(Boolean).map((line) => JSON.parse(line));

const ledger = new Hono()
  .get("/entries", (http) => http.json(entries))
  .post("/refunds", bearerAuth({ token: process.env.PAYMENT_KEY }), async (http) => {
    const [key, { order, cents }] = [http.req.header("idempotency-key"), await http.req.json()];
    const booked = entries.find((entry) => entry.key === key);
    if (booked) return http.json(booked);
    if (!(key && cents > 0 && cents <= orderOf(order)?.cents))
      return http.text("A refund needs an idempotency key, and is at most the order's price.", 422);
    const entry = { entry: entries.length + 1, key, order, cents, traceparent: http.req.header("traceparent") };
    appendFileSync(file, `${JSON.stringify(entry)}\n`, { flush: true });
    entries.push(entry);
    return http.json(entry, 201);
  });

serve({ fetch: ledger.fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
