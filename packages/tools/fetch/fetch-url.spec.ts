import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { CAPS } from "../../../schemas/caps.ts";
import { until } from "../../../test/support/scratch.ts";
import { bench, serve } from "../tools.fixture.ts";

const failed = (text) => ({ status: "failed", output: expect.stringContaining(text) });
const get = (url, allow, options) => bench({ fetch: { allow } }).call("fetch_url", { url }, options);
const from = async (handler) => get((await serve(handler)).url, ["127.0.0.1"]);
const page = (type, body, status = 200, headers = {}) =>
  from((_, response) => response.writeHead(status, { "content-type": type, ...headers }).end(body));

test("HTML becomes text, in its own encoding", async () => {
  const html =
    '<meta charset="windows-1251"><style>p{}</style><script>run()</script><h1>\xc4\xe0 &amp; no</h1><a href="/b">next</a><table><tr><td>1<td>2<tr><td>3</table>';
  const { output } = await page("text/html", Buffer.from(html, "latin1"));
  expect(output).toMatch(/^Да & no\s+next \[http:\/\/127.0.0.1:\d+\/b\]\s+1 \| 2 \| ?\n3 \| ?$/);
});

test("other text comes as it is; binary data and error statuses are failures", async () => {
  expect(await page("application/json", '{"a":"<b>"}')).toEqual({ status: "ok", output: '{"a":"<b>"}' });
  expect(await page("application/pdf", "%PDF")).toEqual(failed("application/pdf"));
  expect(await page("text/plain", "Moved away.", 404)).toEqual(failed("HTTP 404.\nMoved away."));
  expect(await get("no scheme", [])).toEqual(failed("not an address"));
});

test("a private address is refused, by number and by name, before any request", async () => {
  const { port, requests } = await serve((_, response) => response.end());
  for (const host of ["127.0.0.1", "localhost"])
    expect(await get(`http://${host}:${port}`, [])).toEqual(failed("fetch.allow"));
  expect(requests).toEqual([]);
});

test("every redirect is checked", async () => {
  const inner = await serve((_, response) => response.end("inner"));
  const outer = await serve((request, response) =>
    response.writeHead(302, { location: `http://${request.url.slice(1)}:${inner.port}` }).end(),
  );
  for (const host of ["127.0.0.1", "localhost"])
    expect(await get(`${outer.url}/${host}`, [`127.0.0.1:${outer.port}`])).toEqual(failed("not a public address"));
  expect(inner.requests).toEqual([]);
  expect((await get(`${outer.url}/localhost`, ["127.0.0.1", "localhost"])).output).toBe("inner");
  expect(await page("text/plain", "", 302, { location: "/again" })).toEqual(failed("redirects more than"));
});

test("a body is capped after decompression", async () => {
  const { output } = await page("text/plain", gzipSync(Buffer.alloc(5e7, "a")), 200, { "content-encoding": "gzip" });
  expect([output.slice(0, 22), output.length <= CAPS.storedResultChars]).toEqual(["[The page is too large", true]);
});

test("a body that breaks off is no result", async () => {
  const outcome = await from((_, response) =>
    response.writeHead(200, { "content-length": 100 }).write("half", () => response.destroy()),
  );
  expect(outcome.status).toBe("failed");
});

test("an abort ends a silent request", async () => {
  const [{ url, requests }, control] = [await serve(() => {}), new AbortController()];
  const outcome = get(url, ["127.0.0.1"], { signal: control.signal });
  await until(() => requests.length);
  control.abort();
  expect((await outcome).status).toBe("failed");
});
