import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { CAPS } from "../../../schemas/caps.ts";
import { until } from "../../../test/support/scratch.ts";
import { pdfOf } from "../pdf.fixture.ts";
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
  expect(await page("image/png", "PNG")).toEqual(failed("image/png"));
  expect(await page("text/plain", "Moved away.", 404)).toEqual(failed("HTTP 404.\nMoved away."));
  expect(await get("no scheme", [])).toEqual(failed("not an address"));
});

test.each([
  ["", "/manual/v3/"],
  ['<!-- <base href="/old/"> --><base target="_top"><base href="../v4/"><base href="/late/">', "/manual/v4/"],
])("links are whole addresses, after a redirect and under %j", async (head, folder) => {
  const links = ["setup.html?a=1&amp;b=2", "//example.com/x", "mailto:a@example.com"];
  const { url } = await serve((request, response) =>
    request.url === "/"
      ? response.writeHead(302, { location: "manual/v3/index.html" }).end()
      : response
          .writeHead(200, { "content-type": "text/html" })
          .end(`<head>${head}</head><body>${links.map((href) => `<a href="${href}">go</a>`).join(" ")}`),
  );
  expect((await get(url, ["127.0.0.1"])).output).toBe(
    `go [${url}${folder}setup.html?a=1&b=2] go [http://example.com/x] go [mailto:a@example.com]`,
  );
});

test.each([
  ["application/rss+xml", Buffer.from('<?xml version="1.0" encoding="ISO-8859-1"?><t>Café</t>', "latin1")],
  ["text/html; charset=utf-8", Buffer.from('<meta charset="koi8-r">Café')],
  ["text/html; charset=nonsense", Buffer.from("Café")],
  ["text/plain; charset=latin1", Buffer.from("\ufeffCafé", "utf16le")],
  ["text/markdown", Buffer.from('Write <meta charset="koi8-r">. Café')],
  ["application/octet-stream", pdfOf(["Café"])],
])("%s is read in the encoding that it declares", async (type, body) => {
  expect((await page(type, body)).output).toContain("Café");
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

test("a PDF may be larger than a page", async () => {
  const { output } = await page("application/pdf", pdfOf(["One"], `/Padding(${"a".repeat(6e6)})`));
  expect(output).toBe("[Page 1 of 1]\nOne");
});

test("a body that breaks off is no result", async () => {
  const outcome = await from((_, response) =>
    response.writeHead(200, { "content-length": 100 }).write("half", () => response.destroy()),
  );
  expect(outcome.status).toBe("failed");
});

test("an abort ends a silent request", async () => {
  const { url, requests } = await serve(() => {});
  const control = new AbortController();
  const outcome = get(url, ["127.0.0.1"], { signal: control.signal });
  await until(() => requests.length);
  control.abort();
  expect((await outcome).status).toBe("failed");
});
