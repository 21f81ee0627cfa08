import type { Right } from "../../../schemas/access.ts";

/** What a route asks of its caller. */
export type Need =
  /** Not even a token. */
  | { readonly on: "nothing" }
  /** A good token. The route reaches teams and runs through its `Permit`, which checks each of them. */
  | { readonly on: "permit" }
  /** As `permit`, and some grant on the team in the path. */
  | { readonly on: "team" }
  /** The right on the run in the path, on any team, or on every run of every team. */
  | { readonly on: "run" | "some" | "all"; readonly right: Right };

/** The reference takes a route's description from here if OpenAPI has none. */
const ROUTES: readonly (readonly [Need, readonly string[]])[] = [
  [
    { on: "nothing" },
    [
      /** The console. */
      "GET /",
      "GET /healthz",
      "GET /readyz",
      "GET /metrics",
      /** The OpenAPI document, with the whole schema of each body and answer. */
      "GET /openapi.json",
      "GET /sign-in.json",
    ],
  ],
  [
    { on: "nothing" },
    [
      /** Trades the console's code for tokens, where the access file has a client secret. */
      "POST /sign-in/token",
      /** Where clients sign in, under an access file. */
      "GET /.well-known/oauth-protected-resource",
      /** Where MCP clients sign in, under an access file. */
      "GET /.well-known/oauth-protected-resource/mcp",
    ],
  ],
  [{ on: "permit" }, ["GET /v1/me", "GET /v1/teams", "GET /v1/runs", "POST /v1/runs", "GET /v1/runs/:id"]],
  [{ on: "permit" }, ["POST /v1/chat/:team", "GET /v1/chat/:team/:id/stream"]],
  [
    { on: "permit" },
    [
      /** The teams as MCP tools. See docs/other-agents.md. */
      "POST /mcp",
      /** Answers 405, which tells an older MCP client to do without a session. */
      "GET /mcp",
      /** Answers 405, since there are no sessions to end. */
      "DELETE /mcp",
    ],
  ],
  [
    { on: "team" },
    [
      /** A team as an A2A agent. See docs/other-agents.md. */
      "POST /a2a/:team",
      /** The same, for clients that add a slash. */
      "POST /a2a/:team/",
      /** That agent's card. */
      "GET /a2a/:team/.well-known/agent-card.json",
    ],
  ],
  [
    { on: "run", right: "read" },
    [
      "GET /v1/runs/:id/events",
      "GET /v1/runs/:id/log",
      "GET /v1/runs/:id/files/*",
      "GET /v1/runs/:id/changes",
      "GET /v1/runs/:id/diagnosis",
    ],
  ],
  [{ on: "run", right: "reply" }, ["POST /v1/runs/:id/questions/:question", "POST /v1/runs/:id/send"]],
  [
    { on: "run", right: "steer" },
    [
      "POST /v1/runs/:id/tell",
      "POST /v1/runs/:id/say",
      "POST /v1/runs/:id/rework",
      "POST /v1/runs/:id/cancel",
      "POST /v1/runs/:id/resume",
      "POST /v1/runs/:id/fork",
      "POST /v1/runs/:id/undo",
    ],
  ],
  [{ on: "run", right: "admin" }, ["DELETE /v1/runs/:id"]],
  [{ on: "some", right: "read" }, ["GET /v1/playbooks", "GET /v1/playbooks/:name", "GET /v1/instructions"]],
  // Agents write these from what they saw in anyone's runs.
  [{ on: "all", right: "read" }, ["GET /v1/memories", "GET /v1/memories/:id", "GET /v1/scripts"]],
  [
    { on: "all", right: "admin" },
    [
      "POST /v1/runs/import",
      "POST /v1/doctor",
      "POST /v1/playbooks",
      "DELETE /v1/playbooks/:name",
      "POST /v1/memories",
      "DELETE /v1/memories",
      "DELETE /v1/memories/:id",
      "DELETE /v1/scripts/:team/:role/:name",
    ],
  ],
];

/** By method and pattern. A route that is not here is closed to all but the operator. */
export const NEEDS: ReadonlyMap<string, Need> = new Map(
  ROUTES.flatMap(([need, routes]) => routes.map((route) => [route, need] as const)),
);
