import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { UnsecuredJWT } from "jose";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { startIssuer } from "../../../test/support/issuer.ts";
import { mismatchOf } from "./mismatch.ts";
import { People } from "./people.ts";

const MANUAL = readFileSync(new URL("../../../docs/access.md", import.meta.url), "utf8");
const GRAPH = "00000003-0000-0000-c000-000000000000";

/** The manual's set-up for a provider, with a local issuer in its place. */
async function setUp(name: string, more = {}, env: object = { GOOGLE_CLIENT_SECRET: "hush" }) {
  const { server, issuer: local, file, tokenOf } = await startIssuer();
  const written = parse(MANUAL.split(`### ${name}\n\n\`\`\`yaml`)[1]?.split("```")[0] ?? "");
  const issuer = written.oidc.issuer.endsWith("/") ? `${local}/` : local;
  server.issuer.url = issuer;
  const grants = [{ group: "finance", teams: ["*"], may: ["read"] }];
  writeFileSync(file, JSON.stringify({ ...written, oidc: { ...written.oidc, issuer }, grants, ...more }));
  const { kid } = await server.issuer.keys.generate("RS256");
  const people = await People.open(file, { ...env }, pino({ enabled: false }));
  onTestFinished(() => people.issuer.close());
  const callerOf = async (claims: object) =>
    (await people.check(await tokenOf("fay", "", { aud: "CLIENT_ID", groups: undefined, ...claims }, kid))).caller;
  return { people, issuer, callerOf };
}

test.each([
  ["Entra", { ver: "2.0", scp: "use", roles: ["finance"], hasgroups: true }, ["finance"]],
  ["Okta", { groups: ["Everyone", "finance"] }, ["Everyone", "finance"]],
  [
    "Auth0",
    { aud: ["https://artel.example.com/mcp", "https://example.auth0.com/userinfo"], permissions: ["finance"] },
    ["finance"],
  ],
  ["Keycloak", { aud: ["artel", "account"], realm_access: { roles: ["finance"] } }, ["finance"]],
  ["Google", { hd: "example.com", email: "fay@example.com", email_verified: true }, ["support", "finance"]],
])("the manual's set-up for %s takes a token of its shape", async (name, claims, groups) => {
  const { callerOf } = await setUp(name);
  expect(await callerOf(claims)).toMatchObject({ groups, grants: [{ may: ["read"] }], problem: undefined });
});

test("a refusal names the issuer and audience that came", async () => {
  const { people, issuer, callerOf } = await setUp("Entra");
  await expect(callerOf({ iss: "https://sts.windows.net/t/", aud: GRAPH })).rejects.toThrow(
    `its issuer is "https://sts.windows.net/t/", not "${issuer}", and its audience is "${GRAPH}", not "CLIENT_ID"`,
  );
  await expect(callerOf({ aud: undefined })).rejects.toThrow("its audience is missing");
  await expect(people.check("ya29.opaque")).rejects.toThrow("opaque access token");
  const google = { ...people.file.oidc, issuer: "https://accounts.google.com" };
  const bare = new UnsecuredJWT({ iss: "accounts.google.com", aud: "CLIENT_ID" }).encode();
  expect(mismatchOf(bare, google)).toBeUndefined();
});

test("one who has no grant is told what their token has", async () => {
  const { callerOf } = await setUp("Okta");
  const problemOf = async (claims: object) => (await callerOf(claims)).problem;
  expect(await problemOf({ groups: ["finance\u00a0"] })).toContain('"groups": "finance\\u00a0"');
  expect(await problemOf({ roles: ["finance"] })).toMatch(/has no "groups"\. Its claims are .*"roles"/);
  expect(await problemOf({ _claim_names: { groups: "src1" } })).toContain("too many");
});

test("a member has every claim that is named, and an address only if it is verified", async () => {
  const { callerOf } = await setUp("Google", {
    members: { finance: { hd: ["example.com"], email: ["fay@example.com"] } },
  });
  const fay = { hd: "example.com", email: "fay@example.com", email_verified: true };
  for (const change of [{ hd: undefined }, { email: "gus@example.com" }, { email_verified: undefined }])
    expect((await callerOf({ ...fay, ...change })).groups).toEqual([]);
  expect((await callerOf({ ...fay, email_verified: false })).problem).toContain("(not verified)");
  expect((await callerOf(fay)).groups).toEqual(["finance"]);
});

test("a client secret that is not set stops the start", async () => {
  await expect(setUp("Google", {}, {})).rejects.toThrow("oidc.clientSecretEnv");
});

test.each([
  ["", true],
  ["127.0.0.1", false],
])("with NO_PROXY=%j, that the issuer is reached through the proxy is %s", async (NO_PROXY, isCarried) => {
  const tunnels = new Set<string | undefined>();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    tunnels.add(url);
    const onward = connect(Number(url?.split(":")[1]), "127.0.0.1").on("error", () => {});
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(onward).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const HTTP_PROXY = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const { issuer, callerOf } = await setUp("Okta", {}, { HTTP_PROXY, NO_PROXY });
  expect((await callerOf({ groups: ["finance"] })).grants).toHaveLength(1);
  expect([...tunnels]).toEqual(isCarried ? [new URL(issuer).host] : []);
});
