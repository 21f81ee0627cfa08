import type { MiddlewareHandler } from "hono";
import { matchedRoutes } from "hono/route";
import { quote } from "../../../packages/core/text.ts";
import { knowsTeam, mayEverywhere, maySomewhere, NOBODY } from "../../../schemas/rights.ts";
import type { Backend } from "../backend.ts";
import { Refusal } from "../failures.ts";
import { forbidden } from "./forbidden.ts";
import type { Identify, Identity } from "./identify.ts";
import { NEEDS, type Need } from "./needs.ts";
import { Permit } from "./permit.ts";

declare module "hono" {
  interface ContextVariableMap {
    permit: Permit;
  }
}

const API = /^\/(v1|mcp|a2a)(\/|$)/;
const STRANGER: Identity = { caller: NOBODY, untilMs: 0 };

const unclassed = (route: string): Refusal =>
  new Refusal(403, "unauthorized", `No grant covers ${route}.`, "Use the gateway's ARTEL_TOKEN.");

/** A segment that still holds an escape names no run and no team, so a route cannot read another name out of it. */
async function demand(permit: Permit, need: Need, path: string): Promise<void> {
  const { caller } = permit;
  const [, , team = "", run = ""] = path.split("/", 4);
  if (need.on === "run") return permit.demand(need.right, run);
  if (need.on === "team" && !knowsTeam(caller, team)) throw forbidden(caller, `a grant on the team ${quote(team)}`);
  if (need.on === "some" && !maySomewhere(caller, need.right)) throw forbidden(caller, `"${need.right}" on a team`);
  if (need.on === "all" && !mayEverywhere(caller, need.right))
    throw forbidden(caller, `"${need.right}" on all runs of all teams`);
}

/** Every request passes through here. `pages` are the paths of the console's own files. */
export function guard(runs: Backend["runs"], identify: Identify, pages: ReadonlySet<string>): MiddlewareHandler {
  return async (c, next) => {
    const header = c.req.header("authorization");
    const route = matchedRoutes(c).find(({ method }) => method !== "ALL");
    if (!route) {
      if (API.test(c.req.path)) await identify(header);
      return c.notFound();
    }
    if (route.method === "GET" && pages.has(route.path)) return next();
    const name = `${route.method} ${route.path}`;
    const need = NEEDS.get(name);
    const identity = await (need?.on === "nothing" ? identify(header).catch(() => STRANGER) : identify(header));
    const permit = new Permit(runs, identity);
    c.set("permit", permit);
    if (need) await demand(permit, need, c.req.path);
    else if (!permit.isOperator) throw unclassed(name);
    return next();
  };
}
