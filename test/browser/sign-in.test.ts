import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startIssuer } from "../support/issuer.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

test.runIf(hasChromium)("people sign in at the provider, and are offered only what they may do", async () => {
  const provider = await startIssuer();
  const team = { plan: [{ id: "ok", ask: "Go on?", groups: ["finance"], expires: "30d" }] };
  const { world, page, open, button, side, status, card, expectFailedRequests } = await consoleScene(
    team,
    {},
    {},
    provider,
  );
  expectFailedRequests(/401/);
  await world.run(3, "r2");
  let person = { sub: "oli", groups: ["ops"] };
  const exchanges: unknown[] = [];
  provider.server.service.on("beforeTokenSigning", ({ payload }) =>
    Object.assign(payload, { aud: payload.aud ?? "artel" }, person),
  );
  provider.server.service.on("beforeResponse", (_, request) => exchanges.push(request.body));
  const signIn = () => page.getByRole("button", { name: /^Sign in with/ }).click();

  await open("runs/r2");
  await signIn();
  await shows(side, /For finance.*Expires.*Someone else has to reply/s);
  expect(exchanges).toMatchObject([{ grant_type: "authorization_code", code_verifier: expect.any(String) }]);
  expect([new URL(page.url()).search, await button("Cancel").count(), await button("Approve").count()]).toEqual([
    "",
    1,
    0,
  ]);

  person = { sub: "fay", groups: ["finance"] };
  await button("Sign out").click();
  await signIn();
  await button("Approve").waitFor();
  expect([await button("Fork").count(), await page.getByRole("link", { name: "New run" }).count()]).toEqual([0, 0]);

  const expired = await provider.tokenOf("fay", "finance", { exp: 1 });
  await page.evaluate(`sessionStorage.setItem("artel.token", "${expired}")`);
  await button("Approve").click();
  await shows(status, /completed/i);
  expect(exchanges.at(-1)).toMatchObject({ grant_type: "refresh_token" });
  await card("ok").click();
  await shows(side, "fay replied");

  await button("Sign out").click();
  await button("Use a token").click();
  await page.getByLabel("Token").fill(await provider.tokenOf("aud", "audit"));
  await button("Sign in").click();
  await shows(status, /completed/i);
  expect(await button("Delete").count()).toBe(0);
});

test.runIf(hasChromium)("people sign in where access tokens are opaque, and the client has a secret", async () => {
  const provider = await startIssuer();
  const oidc = { issuer: provider.issuer, audience: "console", clientId: "console", clientSecretEnv: "SECRET" };
  const members = { finance: { email: ["fay@example.com"] } };
  const grants = [{ group: "finance", teams: ["*"], may: ["read", "reply"] }];
  writeFileSync(provider.file, JSON.stringify({ oidc, members, grants }));
  const team = { plan: [{ id: "ok", ask: "Go on?", groups: ["finance"] }] };
  const scene = await consoleScene(team, {}, { SECRET: "hush" }, provider);
  const { world, page, url, open, button, status } = scene;
  scene.expectFailedRequests(/401/);
  await world.run(3, "r2");
  let email = "gus@example.com";
  const exchanges: unknown[] = [];
  provider.server.service.on("beforeTokenSigning", ({ payload }) =>
    Object.assign(payload, { email, email_verified: true }),
  );
  provider.server.service.on("beforeResponse", ({ body }, request) => {
    body.access_token = "ya29.opaque";
    exchanges.push(request.body);
  });
  const signIn = () => page.getByRole("button", { name: /^Sign in with/ }).click();

  await open("runs");
  await signIn();
  await shows(page.getByRole("main"), /No grant fits your token.*"email": "gus@example.com"/);
  email = "fay@example.com";
  await button("Sign out").click();
  await open("runs/r2");
  await signIn();
  await button("Approve").waitFor();
  await page.evaluate(`sessionStorage.setItem("artel.token", "stale")`);
  await button("Approve").click();
  await shows(status, /completed/i);

  for (const body of ["grant_type=client_credentials", "grant_type=authorization_code&code=c&redirect_uri=r"])
    expect((await fetch(`${url}/sign-in/token`, { method: "POST", body })).status).toBe(400);
  expect(exchanges).toMatchObject(
    ["authorization_code", "authorization_code", "refresh_token"].map((grant_type) => ({
      grant_type,
      client_secret: "hush",
    })),
  );
  expect(await (await fetch(`${url}/sign-in.json`)).text()).not.toContain("hush");
});

test.runIf(hasChromium)("the form for a new run asks for the keys that a grant leaves to its caller", async () => {
  const provider = await startIssuer();
  const scene = await consoleScene({ plan: [{ id: "ok", ask: "Go on?" }] }, {}, {}, provider);
  const { world, page, open, button, status } = scene;
  scene.expectFailedRequests(/401/);
  await open("new");
  await button("Use a token").click();
  await page.getByLabel("Token").fill(await provider.tokenOf("kim", "desk", { org: { id: "acme" } }));
  await button("Sign in").click();
  expect([await page.getByLabel("tenant").inputValue(), await page.getByLabel("tenant").isEditable()]).toEqual([
    "acme",
    false,
  ]);
  await page.getByLabel("Request").fill("Refund it.");
  await page.getByLabel("order").fill("17");
  await page.getByLabel("Run id").fill("r1");
  await button("Start run").click();
  await button("Approve").click();
  await shows(status, /completed/i);
  expect((await world.events())[0].data.context).toEqual({ tenant: "acme", order: "17" });
});
