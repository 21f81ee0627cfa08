import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { discoverOAuthServerInfo, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { SignJWT, UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { PAGE_ORIGIN, startIssuer } from "../support/issuer.ts";
import { jsonLines, scene } from "../support/scene.ts";
import { listen, startGateway } from "./gateway.fixture.ts";

const ASKING = { plan: [{ id: "ok", ask: "Go on?" }] };
const JOB = { team: "team", id: "r1", request: "Do the job." };

/** Ann of support has started r1, which waits for a person. */
async function company() {
  const world = await scene(ASKING, {});
  const provider = await startIssuer();
  writeFileSync(join(world.teams, "other.json"), JSON.stringify({ name: "other", ...ASKING }));
  const gateway = await startGateway(world, { command: ["serve", "--access", provider.file, "--allow-replies"] });
  const holder = (token: string) => {
    const send = (method: string, path: string, body?: object, headers = {}) =>
      gateway.send(method, path, body, { authorization: `Bearer ${token}`, ...headers });
    return {
      send,
      get: async (path: string) => (await send("GET", path)).status,
      post: async (path: string, body = {}) => (await send("POST", path, body)).status,
      text: async (path: string, body?: object, headers = {}) =>
        (await send(body ? "POST" : "GET", path, body, headers)).text(),
    };
  };
  const as = async (...who: Parameters<typeof provider.tokenOf>) => holder(await provider.tokenOf(...who));
  const ann = await as("ann", "support");
  const bob = await as("bob", "support");
  const fay = await as("fay", "finance");
  expect(await ann.post("/v1/runs", JOB)).toBe(202);
  const question: string = (await gateway.reaches("waiting")).questions[0].id;
  return { world, provider, gateway, holder, as, ann, bob, fay, question };
}

test("every route of the OpenAPI document is guarded, and classed", async () => {
  const { gateway, as, holder } = await company();
  const stranger = holder("no");
  const guest = await as("gus", "guests");
  const admin = await as("oli", "ops");
  const { paths } = await gateway.read("/openapi.json");
  const chat = { id: "c1", messages: [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hello." }] }] };
  const open = [] as string[];
  const filtered = [] as string[];
  for (const [path, methods] of Object.entries<object>(paths)) {
    for (const method of Object.keys(methods).map((name) => name.toUpperCase())) {
      const name = `${method} ${path}`;
      const body = method === "POST" ? (path.startsWith("/v1/chat") ? chat : JOB) : undefined;
      const address = path.replace("{id}", "r1").replace(/\{\w+\}/g, "x");
      if ((await stranger.send(method, address, body)).status !== 401) open.push(name);
      else {
        const answer = await guest.send(method, address, body);
        const refusal = path.startsWith("/v1/runs/{id}") ? 404 : 403;
        if (answer.status !== refusal) filtered.push(name);
        expect((await admin.send(method, address.replace("r1", "none"), body)).status, name).not.toBe(403);
      }
    }
  }
  expect(open.sort()).toEqual(["GET /healthz", "GET /metrics", "GET /readyz", "GET /sign-in.json"]);
  expect(filtered.sort()).toEqual(["GET /v1/chat/{team}/{id}/stream", "GET /v1/me", "GET /v1/runs", "GET /v1/teams"]);
  expect([await guest.text("/v1/runs"), await guest.text("/v1/teams")]).toEqual(['{"runs":[]}', '{"teams":[]}']);
  expect([await stranger.post("/mcp"), await stranger.post("/a2a/team"), await guest.post("/a2a/team")]).toEqual([
    401, 401, 403,
  ]);

  expect(await stranger.text("/metrics")).toMatch(/^artel_runs_started_total 1$/m);
  expect(await stranger.text("/metrics")).not.toContain('"team"');
  expect(await admin.text("/metrics")).toContain('artel_runs_started_total{team="team"} 1');
  const allowed = async (method: string, origin: string) =>
    (await stranger.send(method, "/v1/runs", undefined, { origin })).headers.get("access-control-allow-origin");
  expect([await allowed("OPTIONS", PAGE_ORIGIN), await allowed("GET", PAGE_ORIGIN)]).toEqual([
    PAGE_ORIGIN,
    PAGE_ORIGIN,
  ]);
  expect(await allowed("OPTIONS", "https://other.example.com")).toBeNull();
});

test("a run is hidden from those who may not read it, and its log names who did what", async () => {
  const { world, gateway, as, ann, bob, fay, question } = await company();
  const listed = async (who: typeof ann) => JSON.parse(await who.text("/v1/runs?limit=1")).runs[0]?.id;
  expect(await bob.text("/v1/runs/r1")).toBe((await bob.text("/v1/runs/r9")).replaceAll("r9", "r1"));
  expect([await bob.get("/v1/runs/%72%31/log"), await bob.post("/v1/runs", JOB)]).toEqual([404, 409]);
  expect(await bob.text("/v1/runs", JOB)).toBe(await bob.text("/v1/runs", { ...JOB, request: "Another." }));
  expect([await ann.post("/v1/runs", JOB), await bob.post("/v1/runs", { ...JOB, id: "b1" })]).toEqual([202, 202]);
  expect([await listed(ann), await listed(bob), await listed(fay)]).toEqual(["r1", "b1", "b1"]);
  expect(await bob.post("/v1/runs/b1/fork", { at: 1, id: "r1" })).toBe(409);
  expect(await ann.post("/v1/runs/r1/fork", { at: 1, team: "other" })).toBe(403);
  expect([await ann.post("/v1/runs/r1/resume", { team: "other" }), await fay.post("/v1/runs/r1/cancel")]).toEqual([
    403, 403,
  ]);
  expect(await (await as("oli", "ops")).post("/v1/runs/r1/fork", { at: 1, id: "f1" })).toBe(201);
  expect([(await gateway.read("/v1/runs/f1")).startedBy, await ann.get("/v1/runs/f1")]).toEqual(["oli", 404]);

  const task = (who: typeof ann) => who.text("/a2a/team", rpc("GetTask", { id: "r1" }), { "a2a-version": "1.0" });
  expect([JSON.parse(await task(ann)).result.id, JSON.parse(await task(bob)).error.code]).toEqual(["r1", -32001]);
  const tool = rpc("tools/call", { name: "team", arguments: { id: "r1", request: JOB.request } });
  expect(await bob.text("/mcp", tool, { accept: "application/json, text/event-stream" })).toContain("is taken");

  world.writeTeam({ plan: [{ ...ASKING.plan[0], groups: ["finance"] }] });
  await ann.post("/v1/runs", { ...JOB, id: "r2" });
  await gateway.reaches("waiting", "r2");
  const approve = (who: typeof ann, run: string) =>
    who.post(`/v1/runs/${run}/questions/${question}`, { approve: true });
  expect([await approve(ann, "r2"), await approve(bob, "r2"), await approve(fay, "r2")]).toEqual([403, 404, 202]);
  const events = jsonLines(await fay.text("/v1/runs/r2/log"));
  expect(events.flatMap(({ type, by }) => (by ? `${type} ${by}` : []))).toEqual([
    "run.started ann",
    "person.replied fay",
  ]);
});

/** Kim of the tenant acme has started k1, which waits for a person. */
async function tenants() {
  const parts = await company();
  const of = (id: unknown, sub = "kim", ...groups: string[]) =>
    parts.as(sub, "", { org: { id }, groups: groups.length > 0 ? groups : ["desk"] });
  const kim = await of("acme");
  const lee = await of("globex", "lee");
  expect(await kim.post("/v1/runs", { ...JOB, id: "k1", context: { order: "17" } })).toBe(202);
  await parts.gateway.reaches("waiting", "k1");
  const contextOf = async (id: string) => (await parts.gateway.read(`/v1/runs/${id}`)).context;
  return { ...parts, of, kim, lee, contextOf };
}

const rpc = (method: string, params: object) => ({ jsonrpc: "2.0", id: 1, method, params });
const A2A = { "a2a-version": "1.0" };
const MCP = { accept: "application/json, text/event-stream" };

test("a grant fixes a run's context from the token, over every protocol", async () => {
  const { of, ann, kim, contextOf } = await tenants();
  const start = (who: typeof kim, id: string, context?: object) => who.post("/v1/runs", { ...JOB, id, context });
  expect(await contextOf("k1")).toEqual({ tenant: "acme", order: "17" });
  for (const repeat of [{ order: "17" }, { order: "17", tenant: "acme" }])
    expect(await start(kim, "k1", repeat)).toBe(202);
  expect(await start(await of("globex"), "k1", { order: "17" })).toBe(409);
  for (const context of [{ tenant: "globex" }, { tenant: "" }, { customer: "al" }, { constructor: "x" }])
    expect(await start(kim, "no", context), JSON.stringify(context)).toBe(403);
  for (const claim of [undefined, "", ["acme"], true, 2 ** 53])
    expect(await (await of(claim)).text("/v1/runs", { ...JOB, id: "no", context: { tenant: "acme" } })).toMatch(
      /unauthorized.*claim ..org\.id/,
    );
  expect(await start(ann, "no", { tenant: "acme" })).toBe(403);
  expect([await start(await of(7), "n1"), await contextOf("n1")]).toEqual([202, { tenant: "7" }]);

  const both = await of("acme", "oli", "ops", "desk");
  expect([await start(both, "o1"), await start(both, "o2", { tenant: "globex" })]).toEqual([202, 202]);
  expect([await contextOf("o1"), await contextOf("o2")]).toEqual([{ tenant: "acme" }, { tenant: "globex" }]);

  await kim.text("/mcp", rpc("tools/call", { name: "team", arguments: { id: "m1", request: "Go." } }), MCP);
  expect(await contextOf("m1")).toEqual({ tenant: "acme" });
  const task = async (who: typeof kim, messageId: string) => {
    const message = { messageId, contextId: "c", role: "ROLE_USER", parts: [{ text: "Go." }] };
    return contextOf(JSON.parse(await who.text("/a2a/team", rpc("SendMessage", { message }), A2A)).result.task.id);
  };
  expect([await task(kim, "a"), await task(ann, "b")]).toEqual([
    { tenant: "acme", a2aContext: "c" },
    { a2aContext: "c" },
  ]);
});

test("a grant reaches only the runs that have its fixed values", async () => {
  const { gateway, of, kim, lee, question, contextOf } = await tenants();
  const { paths } = await gateway.read("/openapi.json");
  for (const outsider of [lee, await of("globex"), await of(undefined), await of("globex", "own", "owners")])
    for (const [path, methods] of Object.entries<object>(paths).filter(([path]) => path.startsWith("/v1/runs/{id}")))
      for (const method of Object.keys(methods).map((name) => name.toUpperCase())) {
        const address = path.replace("{id}", "k1").replace(/\{\w+\}/g, question);
        const answer = await outsider.send(method, address, method === "POST" ? {} : undefined);
        expect([answer.status, await answer.text()], `${method} ${path}`).toEqual([
          404,
          expect.stringContaining("no run"),
        ]);
      }
  expect(JSON.parse(await lee.text("/a2a/team", rpc("GetTask", { id: "k1" }), A2A)).error.code).toBe(-32001);
  expect(await lee.text("/mcp", rpc("tools/call", { name: "artel_cancel", arguments: { id: "k1" } }), MCP)).toContain(
    "no run",
  );

  expect(await lee.post("/v1/runs", { ...JOB, id: "l1" })).toBe(202);
  const listed = async (who: typeof kim, query = "limit=1") =>
    JSON.parse(await who.text(`/v1/runs?${query}`)).runs.map(({ id }) => id);
  const colleague = await of("acme", "max");
  const owner = await of("acme", "own", "owners");
  expect([await listed(colleague), await listed(owner), await listed(lee)]).toEqual([["k1"], ["k1"], ["l1"]]);
  expect([await listed(lee, "context.tenant=acme"), await listed(await of(undefined))]).toEqual([[], []]);
  expect(await listed(await of(undefined, "ida", "orders"), "")).toEqual(["l1", "k1", "r1"]);
  expect([await owner.post("/v1/runs/import", { events: [] }), await owner.get("/v1/memories")]).toEqual([403, 403]);

  // Ida may steer acme's runs, and start teams only without a tenant.
  const ida = await of("acme", "ida", "owners", "orders");
  expect(await ida.post("/v1/runs/k1/fork", { at: 1, team: "other" })).toBe(403);
  expect(await ida.post("/v1/runs/k1/resume", { team: "other" })).toBe(403);
  expect(await colleague.post("/v1/runs/k1/fork", { at: 1, id: "f1", team: "other" })).toBe(201);
  expect([await contextOf("f1"), await lee.get("/v1/runs/f1")]).toEqual([await contextOf("k1"), 404]);
  expect(await colleague.post(`/v1/runs/k1/questions/${question}`, { approve: true })).toBe(202);
});

test("only the issuer's tokens for this audience hold, until they expire, and also while it is away", async () => {
  const { provider, as, holder } = await company();
  const exp = Math.floor(Date.now() / 1000) + 3;
  const brief = await as("ann", "support", { exp });
  const stream = listen(await brief.send("GET", "/v1/runs/r1/events"));
  for (const claims of [
    { aud: "else" },
    { iss: "else" },
    { exp: 1 },
    { exp: undefined },
    { sub: "" },
    { nbf: exp + 600 },
  ])
    expect(await (await as("oli", "ops", claims)).get("/v1/me"), JSON.stringify(claims)).toBe(401);
  const claims = { iss: provider.issuer, aud: "artel", sub: "oli", exp: exp + 600 };
  const shared = await new SignJWT(claims).setProtectedHeader({ alg: "HS256" }).sign(new Uint8Array(32));
  for (const token of [shared, new UnsecuredJWT(claims).encode()]) expect(await holder(token).get("/v1/me")).toBe(401);

  const newKey = async () => (await provider.server.issuer.keys.generate("ES256")).kid;
  const second = await newKey();
  expect(await (await as("oli", "ops", {}, second)).get("/v1/me")).toBe(200);
  const known = await as("new", "ops", {}, second);
  const unknown = await as("oli", "ops", {}, await newKey());
  await provider.server.stop();
  expect([await unknown.get("/v1/me"), await known.get("/v1/me")]).toEqual([401, 200]);

  expect((await stream.closed).length).toBeGreaterThan(0);
  await expect.poll(() => brief.get("/v1/runs/r1")).toBe(401);
});

test("an MCP client finds where to sign in, and a refusal names the groups that came", async () => {
  const { gateway, provider, holder, fay } = await company();
  const { resourceMetadataUrl } = extractWWWAuthenticateParams(await holder("").send("POST", "/mcp", {}));
  expect(String(resourceMetadataUrl)).toBe(`${gateway.url}/.well-known/oauth-protected-resource/mcp`);
  expect(await discoverOAuthServerInfo(`${gateway.url}/mcp`, { resourceMetadataUrl })).toMatchObject({
    resourceMetadata: { resource: `${gateway.url}/mcp`, scopes_supported: ["openid", "profile"] },
    authorizationServerMetadata: { authorization_endpoint: `${provider.issuer}/authorize` },
  });
  const behindTls = await holder("").send("POST", "/mcp", {}, { "x-forwarded-proto": "https" });
  expect(behindTls.headers.get("www-authenticate")).toContain('"https://127.0.0.1:');
  expect(JSON.parse(await fay.text("/v1/runs", JOB)).error.problem).toContain('Your groups are "finance".');
});

test("a mistake in the access file stops the server, and is named", async () => {
  const world = await scene(ASKING, {});
  world.write(
    "access.yaml",
    "oidc: { issuer: nowhere, audience: a }\ngrants: [{ group: g, teams: [t], may: [write], context: { a: acme, 1b: any } }]",
  );
  const { stderr } = await world.artel(["serve", "--teams", world.teams, "--port", "0", "--access", "access.yaml"], 2);
  expect(stderr).toMatch(/oidc\.issuer[\s\S]*grants\[0\]\.may\[0\]/);
  expect(stderr).toMatch(/context\.a: Write "any", or name a claim[\s\S]*context\.1b: .*starts with a letter/);
});

test("a search among one's own questions reaches only what one may read", async () => {
  const world = await scene(ASKING, {});
  const provider = await startIssuer();
  const grants = [
    { group: "staff", teams: ["team"], may: ["start", "read"], context: { tenant: { claim: "tenant" } } },
    { group: "staff", teams: ["team"], may: ["reply"] },
  ];
  writeFileSync(provider.file, JSON.stringify({ oidc: { issuer: provider.issuer, audience: "artel" }, grants }));
  const gateway = await startGateway(world, { command: ["serve", "--access", provider.file] });
  const send = async (tenant: string, path: string, body?: object) => {
    const authorization = `Bearer ${await provider.tokenOf(tenant, "staff", { tenant })}`;
    return (await gateway.send(body ? "POST" : "GET", path, body, { authorization })).json();
  };
  for (const [id, tenant] of Object.entries({ r1: "north", r2: "south", r3: "south" })) {
    await send(tenant, "/v1/runs", { ...JOB, id, request: `Pay the ${tenant}.` });
    await gateway.reaches("waiting", id);
  }
  expect(await send("north", "/v1/runs?asksMe=true&limit=1&q=south")).toEqual({ runs: [] });
  expect((await send("north", "/v1/runs?asksMe=true&limit=1")).runs).toMatchObject([{ id: "r1" }]);
});
