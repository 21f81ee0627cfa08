// The company's own service. It knows the gateway, and nothing of Kafka, models or payments.
import { serve } from "@hono/node-server";
import { openArtel } from "artel";
import { shopRoutes } from "./shop-routes.mjs";

const artel = await openArtel({ server: process.env.ARTEL_SERVER, token: process.env.ARTEL_TOKEN });

serve({ fetch: shopRoutes(artel).fetch, hostname: process.env.HOST ?? "127.0.0.1", port: Number(process.env.PORT) });
