import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { OAuth2Server } from "oauth2-mock-server";
import { onTestFinished } from "vitest";
import { scratchFolder } from "./scratch.ts";

export const PAGE_ORIGIN = "https://app.example.com";

const grants = [
  { group: "support", teams: ["team"], may: ["start", "read", "reply", "steer"], own: true },
  { group: "finance", teams: ["*"], may: ["read", "reply"] },
  {
    group: "desk",
    teams: ["team", "other"],
    may: ["start", "read", "reply", "steer"],
    context: { tenant: { claim: "org.id" }, order: "any" },
  },
  { group: "owners", teams: ["*"], may: ["read", "steer", "admin"], context: { tenant: { claim: "org.id" } } },
  { group: "orders", teams: ["*"], may: ["start", "read"], context: { order: "any" } },
  { group: "customers", teams: ["team"], may: ["start"], context: { tenant: { claim: "org.id" } } },
  { group: "audit", teams: ["team"], may: ["read"] },
  { group: "ops", teams: ["*"], may: ["start", "read", "reply", "steer", "admin"] },
];

/** An OpenID server, and an access file that trusts it. Call it in a test. */
export async function startIssuer() {
  const server = new OAuth2Server();
  await server.issuer.keys.generate("ES256");
  await server.start(0, "127.0.0.1");
  onTestFinished(() => void (server.listening && server.stop()));
  const issuer = `http://127.0.0.1:${server.address().port}`;
  server.issuer.url = issuer;
  const file = join(scratchFolder(), "access.yaml");
  const oidc = { issuer, audience: "artel", clientId: "console" };
  writeFileSync(file, JSON.stringify({ oidc, grants, origins: [PAGE_ORIGIN] }));
  const tokenOf = (sub: string, group: string, claims = {}, kid?: string) =>
    server.issuer.buildToken({
      kid,
      scopesOrTransform: (_, payload) => Object.assign(payload, { aud: "artel", sub, groups: [group] }, claims),
    });
  return { server, issuer, file, tokenOf };
}
