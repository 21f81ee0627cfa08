// The company's own service. It knows the gateway, and nothing of Kafka, models or payments.
import { serve } from "@hono/node-server";
import { openArtel } from "artel";
import { Hono } from "hono";
import { chatRoutes } from "./chat-routes.mjs";
import { shopRoutes } from "./shop-routes.mjs";

const gateway = { server: process.env.ARTEL_SERVER, token: process.env.ARTEL_TOKEN };
const shop = new Hono().route("/", shopRoutes(await openArtel(gateway))).route("/", chatRoutes(gateway));

serve({ fetch: shop.fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
