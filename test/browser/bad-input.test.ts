import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { Page } from "playwright-core";
import { describe, expect, it, onTestFinished } from "vitest";
import { gate } from "../support/held-replies.ts";
import { all, byTurn, call, hang, inOrder, type Script, say, until } from "../support/scene.ts";
import { consoleScene, hasChromium, shows } from "./console-scene.ts";

const MARKUP = '<img src="x" onerror="alert(1)"><script>alert(2)</script><b id="planted">bold</b>';

/** Passes connections on to `port`, and breaks each event stream off once it has carried `budgetBytes`. */
async function flakyProxy(port: number, budgetBytes: number) {
  const sockets = new Set<Socket>();
  const proxy = { cuts: 0, url: "" };
  const server = createServer((client) => {
    const upstream = connect(port, "127.0.0.1");
    let leftBytes = Number.POSITIVE_INFINITY;
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    client.on("close", () => upstream.destroy()).pipe(upstream);
    client.on("data", (bytes) => {
      leftBytes = bytes.includes("/events") ? budgetBytes : Number.POSITIVE_INFINITY;
    });
    upstream.on("close", () => client.end());
    upstream.on("data", (bytes) => {
      if (leftBytes <= 0) return;
      client.write(bytes.subarray(0, leftBytes));
      leftBytes -= bytes.length;
      if (leftBytes > 0) return;
      proxy.cuts++;
      // A browser throws away what it has not read yet when a connection breaks.
      setTimeout(() => upstream.destroy(), 500);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return Object.assign(proxy, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}

const listedSeqs = async (page: Page) => (await page.locator(".events .seq").allTextContents()).map(Number).reverse();

describe.runIf(hasChromium)("bad input to the console", () => {
  it("keeps markup from people, models, tools and files as text", async () => {
    const scripts: Record<string, Script> = { lead: hang };
    const { page, url, open, startRun, button, card, side, status } = await consoleScene(
      { roles: { lead: { tools: ["ask_user", "read_file"] } } },
      scripts,
    );
    const markdown = `${MARKUP}\n\n[run](javascript:alert(3)) [near](/v1/runs) [manual](${url}/healthz) ![leak](${url}/leak.png) **strong**`;
    scripts.lead = byTurn(
      all(
        call("read_file", { path: "page.html" }),
        call("ask_user", { question: `${MARKUP} safe\u202eexe.txt`, options: [MARKUP, "keep\u202eesare"] }),
      ),
      call("finish", { result: markdown, assumptions: [MARKUP] }),
    );
    const staysText = async () => {
      await shows(page.getByRole("main"), MARKUP);
      expect(await page.locator("main :is(img, script, iframe, #planted)").count()).toBe(0);
    };

    await startRun("r1", MARKUP, { constraints: [MARKUP], files: { "page.html": MARKUP } });
    await open("inbox");
    await shows(page.getByRole("form"), "safe\\u202eexe.txt");
    await shows(page.locator(".option"), "keep\\u202eesare");
    await staysText();
    await button(MARKUP).click();
    await open("runs");
    await staysText();

    await open("runs/r1");
    await shows(status, "completed");
    const result = page.getByRole("region", { name: "Result" });
    await shows(result, MARKUP);
    await shows(result.locator("strong"), "strong");
    const links = await result.getByRole("link").all();
    expect(await Promise.all(links.map((link) => link.getAttribute("href")))).toEqual([
      `${url}/healthz`,
      `${url}/leak.png`,
    ]);
    await card("lead").click();
    for (const fold of await side.locator("summary").all()) await fold.click();
    await shows(side.locator(".fold-body"), `What came back${MARKUP}`);
    for (const view of ["timeline", "brief", "events", "files"]) {
      await button(view).click();
      await staysText();
    }
    await button("page.html").click();
    await shows(page.locator(".stage pre"), MARKUP);
    await staysText();

    await page.goto(`${url}/v1/runs/r1/files/page.html`).catch((error) => expect(String(error)).toMatch(/Download/));
    expect(await page.locator("#planted").count()).toBe(0);
  });

  it("shows a huge reply in pieces, and Markdown that is nested too deeply", async () => {
    const { page, open, startRun, button, side, status } = await consoleScene(
      {
        plan: [
          { id: "huge", role: "talker" },
          { id: "deep", role: "nester" },
        ],
      },
      { talker: say(`${"word ".repeat(15_000)}THE END`), nester: say(`${">".repeat(9000)} bottom`) },
    );
    await startRun();
    await open("runs/r1?task=huge");
    await shows(status, "completed");
    expect(await side.textContent()).not.toContain("THE END");
    await page.getByRole("button", { name: /^Show more/ }).click();
    await shows(side, "THE END");
    await button("Close task").click();
    await shows(side, "bottom");
  });

  it("gets each event once through connections that break in the middle of one", async () => {
    const steps = Array.from({ length: 12 }, (_, index) => ({ id: `étape${index}`, role: "worker" }));
    const { page, port, startRun, status, world, expectFailedRequests } = await consoleScene(
      { plan: steps },
      { worker: say("Fini ✓") },
    );
    expectFailedRequests(/net::ERR_/);
    const proxy = await flakyProxy(port, 4500);
    await startRun();
    await page.goto(`${proxy.url}/#/runs/r1?view=events`);
    await shows(status, "completed");
    expect(proxy.cuts).toBeGreaterThan(1);
    expect(await listedSeqs(page)).toEqual((await world.events()).map(({ seq }) => seq));
  });

  it("outlives the server, and goes on where it was", async () => {
    const again = gate();
    const { page, open, startRun, server, serve, status, world, expectFailedRequests } = await consoleScene(
      {},
      { lead: inOrder(hang, again.before(say("Done."))) },
    );
    expectFailedRequests(/net::ERR_|503/);
    await startRun();
    await open("runs/r1?view=events");
    await shows(page.locator(".events"), "model.requested");
    await until(() => world.requests().length === 1);
    await server.kill();
    const notice = page.getByText("The connection is lost");
    await notice.waitFor();
    await serve();
    await notice.waitFor({ state: "detached" });
    again.open();
    await shows(status, "completed");
    expect(await listedSeqs(page)).toEqual((await world.events()).map(({ seq }) => seq));
  });
});
