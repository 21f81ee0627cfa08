import { statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";
import { loginFor } from "./login.ts";
import { guardedServer } from "./oauth-server.fixture.ts";
import { signIn } from "./sign-in.ts";

async function wiki(settings = {}, env = {}) {
  const server = await guardedServer();
  const world = bench({ mcp: { wiki: { url: server.url, ...settings } } }, { env });
  const home = { HOME: world.home };
  const login = (browse = (url) => fetch(url), signal = new AbortController().signal) =>
    signIn({ url: server.url }, home, browse, signal);
  return { ...world, server, login, file: loginFor(server.url, home) };
}

test("a server is refused until a login, which only its owner can read", async () => {
  const { equip, call, login, file } = await wiki();
  await expect(equip(["wiki.*"])).rejects.toThrow(/HTTP 401.*login by OAuth/);
  await login();
  const [page] = await equip(["wiki.*"]);
  expect(await call(page)).toMatchObject({ status: "ok", output: "THE-PAGE" });
  expect([file.path, dirname(file.path)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);
});

test("a token that has run out is renewed once for all runs, and one that is withdrawn stays out of the error", async () => {
  const { equip, call, login, server } = await wiki();
  await login();
  const [page] = await equip(["wiki.*"]);
  server.access.clear();
  const outcomes = await Promise.all(["n1", "n1", "n2"].map((nonce) => call(page, {}, { nonce })));
  expect([outcomes.map(({ status }) => status), server.renewals]).toEqual([["ok", "ok", "ok"], 1]);
  server.access.clear();
  server.refresh.clear();
  const { status, output } = await call(page);
  expect([status, output]).toEqual(["broken", expect.stringContaining("HTTP 401")]);
  for (const token of server.issued) expect(output).not.toContain(token);
});

test("a reply with another state is turned away, and the sign-in goes on", async () => {
  const { login, file } = await wiki();
  const statuses = [];
  await login(async (url) => {
    statuses.push((await fetch(`${new URL(url).searchParams.get("redirect_uri")}?code=x&state=other`)).status);
    await fetch(url);
  });
  expect([statuses, await file.read()]).toMatchObject([[400], { client: { client_id: "client" } }]);
});

test("a sign-in that is refused or interrupted leaves the earlier login", async () => {
  const { login, file, server } = await wiki();
  await login();
  const before = await file.read();
  server.isRefusing = true;
  await expect(login()).rejects.toThrow("It was refused: access_denied");
  const control = new AbortController();
  await expect(login(() => control.abort(new Error("Stopped.")), control.signal)).rejects.toThrow("Stopped.");
  expect(await file.read()).toEqual(before);
});

test("headers are sent, and one from a variable stays out of the error", async () => {
  const headers = { "X-Team": "shop", Authorization: { env: "WIKI_KEY" } };
  const { equip, server } = await wiki({ headers }, { WIKI_KEY: "Bearer a-long-secret" });
  await expect(equip(["wiki.*"])).rejects.toThrow('{"refused":"[authorization]"}');
  server.access.add("a-long-secret");
  expect(await equip(["wiki.*"])).toHaveLength(1);
  expect(server.headers.at(-1)["x-team"]).toBe("shop");
  await expect((await wiki({ headers })).equip(["wiki.*"])).rejects.toThrow("set the variable WIKI_KEY");
});

test("an agent that works in the home folder cannot read a login", async () => {
  const { login, file, call, home } = await wiki();
  await login();
  const outcome = await call("read_file", { path: file.path }, { folder: home, workspace: home });
  expect(outcome).toMatchObject({ status: "failed", output: expect.stringContaining("agents cannot reach") });
});
