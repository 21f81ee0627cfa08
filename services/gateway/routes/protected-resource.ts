// RFC 9728, by which an MCP client finds where to sign in.
import type { MiddlewareHandler } from "hono";
import type { AccessFile } from "../../../schemas/access.ts";
import type { Api } from "../api.ts";
import { publicOrigin } from "../public-origin.ts";

const METADATA = "/.well-known/oauth-protected-resource";

/** Goes before the guard, whose refusal it adds to. */
export const pointToSignIn: MiddlewareHandler = async (c, next) => {
  await next();
  if (c.res.status === 401)
    c.header("WWW-Authenticate", `Bearer resource_metadata="${publicOrigin(c)}${METADATA}/mcp"`);
};

export function addProtectedResourceRoutes(api: Api, { issuer, scope }: AccessFile["oidc"]): void {
  for (const path of ["", "/mcp"])
    api.get(METADATA + path, (c) =>
      c.json({
        resource: publicOrigin(c) + path,
        resource_name: "Artel",
        authorization_servers: [issuer],
        scopes_supported: scope.split(/\s+/),
        bearer_methods_supported: ["header"],
      }),
    );
}
