import type { Browser, Locator } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { needs } from "../support/needs.ts";
import { freePort, type Script, scene, until } from "../support/scene.ts";
import { chromiumPath, launchChromium } from "./chromium.mjs";

/** Only a guard against hangs. */
const PATIENCE_MS = 60_000;

export const hasChromium = needs("Chromium, on PATH or in CHROMIUM", chromiumPath !== undefined);

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Waits until the element's text holds this. */
export const shows = (locator: Locator, text: string | RegExp) =>
  expect.poll(async () => (await locator.allTextContents()).join("\n"), { timeout: PATIENCE_MS }).toMatch(text);

/**
 * `artel serve` on a scripted team, and a browser tab. The test fails if the page throws, logs an error or a warning,
 * breaks its content security policy, opens an alert, or asks any other server for anything.
 */
export async function consoleScene(
  team: Parameters<typeof scene>[0],
  scripts: Record<string, Script>,
  env = {},
  access?: { file: string; issuer: string },
) {
  const world = await scene(team, scripts);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const serve = async () => {
    const started = world.start(
      ["serve", "--teams", world.teams, "--port", String(port), ...(access ? ["--access", access.file] : [])],
      env,
    );
    await until(() => started.output.stdout.includes(url) || started.child.exitCode !== null);
    expect(started.child.exitCode, started.output.stderr).toBeNull();
    return started;
  };
  browser ??= launchChromium();
  const server = await serve();
  const [, token] = /#token=(\w+)/.exec(server.output.stdout) ?? [];
  const context = await (await browser).newContext({ viewport: { width: 1360, height: 860 }, locale: "en-GB" });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();

  const faults: string[] = [];
  const expected: RegExp[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(`An alert opened: ${dialog.message()}`));
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && faults.push(message.text()));
  page.on("request", (request) => {
    if (new URL(request.url()).origin === access?.issuer) return;
    if (new URL(request.url()).origin !== new URL(page.url()).origin && !request.isNavigationRequest())
      faults.push(`The page asked for ${request.url()}`);
  });
  await page.addInitScript(
    "addEventListener('securitypolicyviolation', (e) => console.error('Violated', e.violatedDirective, e.blockedURI))",
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults.filter((fault) => !expected.some((pattern) => pattern.test(fault)))).toEqual([]);
  });

  const post = async (path: string, body: object) => {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const init = { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(`${url}/v1/${path}`, init);
    expect(response.ok, await response.text()).toBe(true);
  };
  return {
    ...{ world, page, url, port, server, serve, post },
    /** The browser itself logs each request that fails. */
    expectFailedRequests: (pattern: RegExp) =>
      expected.push(new RegExp(`^Failed to load resource.*(${pattern.source})`)),
    open: async (route = "") => {
      if (token && page.url() === "about:blank") {
        await page.goto(`${url}/#token=${token}`);
        await page.getByRole("navigation", { name: "Sections" }).waitFor();
      }
      return page.goto(`${url}/#/${route}`);
    },
    startRun: (id = "r1", request = "Do the job.", more = {}) =>
      post("runs", { team: team.name ?? "team", id, request, ...more }),
    button: (name: string) => page.getByRole("button", { name, exact: true }),
    card: (task: string) => page.locator(`.task-card[data-task="${task}"]`),
    side: page.getByRole("complementary"),
    status: page.getByRole("status", { name: "Run status" }),
    slider: page.getByRole("slider", { name: "Replay" }),
  };
}
