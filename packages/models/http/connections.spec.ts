import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { client, envFor, KEY, listen, whole } from "../service.fixture.ts";

const modelServer = () => listen((response) => response.end(whole("openai")));

async function proxyThat(tunnel: (socket: Duplex) => void) {
  const { server, url } = await listen((response) => response.writeHead(405).end());
  const tunnels: { to?: string; login?: string }[] = [];
  server.on("connect", (request, socket) => {
    tunnels.push({ to: request.url, login: request.headers["proxy-authorization"] });
    onTestFinished(() => void socket.destroy());
    tunnel(socket.on("error", () => {}));
  });
  return { url, tunnels };
}

const relayTo = (url: string) => (socket: Duplex) => {
  socket.write("HTTP/1.1 200 OK\r\n\r\n");
  socket.pipe(connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {})).pipe(socket);
};

async function closedUrl() {
  const { server, url } = await modelServer();
  await once(server.close(), "close");
  return url;
}

test.each([
  ["HTTP_PROXY", (url: string) => url, undefined],
  ["http_proxy", (url: string) => url.replace("http://", ""), undefined],
  ["HTTP_PROXY", (url: string) => url.replace("//", "//ada:pw@"), `Basic ${btoa("ada:pw")}`],
])("calls go through the proxy in %s (%#)", async (variable, write, login) => {
  const model = await modelServer();
  const proxy = await proxyThat(relayTo(model.url));
  const { call } = client({ env: { ...envFor(model.url), [variable]: write(proxy.url) } });
  expect(await call("openai")).toMatchObject({ text: "Hi." });
  expect(proxy.tunnels).toEqual([{ to: new URL(model.url).host, login }]);
});

test("a host in NO_PROXY is called directly", async () => {
  const model = await modelServer();
  const proxy = await proxyThat(relayTo(model.url));
  const { call } = client({ env: { ...envFor(model.url), HTTP_PROXY: proxy.url, NO_PROXY: "other,127.0.0.1" } });
  expect(await call("openai")).toMatchObject({ text: "Hi." });
  expect(proxy.tunnels).toEqual([]);
});

test.each([
  ["refuses", (socket: Duplex) => socket.end("HTTP/1.1 407 Who\r\n\r\n")],
  ["hangs up", (socket: Duplex) => socket.end()],
])("a proxy that %s fails the call once, and is named", async (_, tunnel) => {
  const model = await modelServer();
  const proxy = await proxyThat(tunnel);
  const { call } = client({ env: { ...envFor(model.url), HTTP_PROXY: proxy.url } });
  const outcome = await call("openai", {}, AbortSignal.timeout(5000));
  expect(outcome).toMatchObject({ kind: "transient", message: expect.stringContaining("NO_PROXY") });
  expect(proxy.tunnels).toHaveLength(1);
});

test("a server that is down is named, with the setting and without its credentials", async () => {
  const url = await closedUrl();
  const { call } = client({ env: { OPENAI_BASE_URL: `${url.replace("//", "//ada:hunter2@")}/v1?key=${KEY}` } });
  const { kind, message } = await call("openai");
  expect(kind).toBe("transient");
  expect(message).toContain(`${url}/v1/chat/completions could not be reached: the connection was refused`);
  expect(message).toContain("OPENAI_BASE_URL");
  expect(message).not.toMatch(/hunter2|key=/);
});

test("https to a server that speaks http is not retried", async () => {
  const { url } = await modelServer();
  const { call } = client({ env: envFor(url.replace("http:", "https:")) });
  expect(await call("openai")).toMatchObject({ kind: "fatal", message: expect.stringContaining("http://") });
});

test("closing ends the calls in flight", async () => {
  const { url, server } = await listen(() => {});
  const { call, models } = client({ env: envFor(url) });
  const outcome = call("openai");
  await once(server, "request");
  await models.close();
  expect(await outcome).toMatchObject({ kind: "transient" });
});
