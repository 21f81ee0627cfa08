import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { startIssuer } from "../support/issuer.ts";
import { freePort, scene, until } from "../support/scene.ts";
import { filesWith } from "../support/traces-of.ts";
import { launchChromium } from "./chromium.mjs";
import { hasChromium, shows } from "./console-scene.ts";

const HELLO = "Tell me what is wrong with your teapot, and I will see what I can do.";
const EXAMPLE = join(import.meta.dirname, "../../examples/refunds");

async function startShop() {
  const [world, provider] = [await scene({}, {}), await startIssuer()];
  const [shop, ledger] = [await freePort(), await freePort()].map((port) => `http://127.0.0.1:${port}`);
  const env = { SHOP_URL: shop, LEDGER_URL: ledger, PAYMENT_KEY: "secret", WORD_MS: "150" };
  const command = ["serve", "--access", provider.file];
  const gateway = await startGateway({ ...world, teams: join(EXAMPLE, "teams") }, { command, env });
  const own = { ARTEL_SERVER: gateway.url, ARTEL_TOKEN: TOKEN, LEDGER_FILE: join(world.root, "ledger.jsonl") };
  for (const [file, url] of Object.entries({ "shop.mjs": shop, "ledger.mjs": ledger })) {
    const child = spawn(process.execPath, [join(EXAMPLE, file)], { env: { ...env, ...own, PORT: new URL(url).port } });
    onTestFinished(async () => void (child.kill() && (await once(child, "exit"))));
    await until(() => fetch(url).catch(() => false));
  }
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  async function chat(tenant: string, order: number) {
    const page = await browser.newPage();
    await page.goto(`${shop}/${tenant}/orders/${order}/chat`);
    const send = async (text: string) => {
      await page.getByLabel("Message").fill(text);
      await page.getByRole("button", { name: "Send" }).click();
    };
    return { page, send, replies: page.locator("li.assistant") };
  }
  return { world, gateway, provider, chat, entries: async () => (await fetch(`${ledger}/entries`)).json() };
}

test.runIf(hasChromium)(
  "a customer chats, reloads, gets a refund that finance approves, and is remembered",
  async () => {
    const { world, gateway, provider, chat, entries } = await startShop();
    const { page, send, replies } = await chat("acme", 17);
    await send("Hi, my name is Ada.");
    await shows(replies, /^Hello, Ada/);
    await page.reload();
    await expect.poll(() => replies.allTextContents(), { timeout: 60_000 }).toEqual([`Hello, Ada. ${HELLO}`]);

    await send("It came cracked. I paid with 4111 1111 1111 1111.");
    await shows(page.getByRole("status"), "A colleague is looking at this.");
    const [{ id }] = (await gateway.read("/v1/runs")).runs;
    const [question] = (await gateway.read(`/v1/runs/${id}`)).questions;
    const approveAs = async (group: string) => {
      const headers = { authorization: `Bearer ${await provider.tokenOf("fay", group)}` };
      return (await gateway.post(`/v1/runs/${id}/questions/${question.id}`, { approve: true }, headers)).status;
    };
    expect([await approveAs("ops"), await entries()]).toEqual([403, []]);
    expect(await approveAs("finance")).toBe(202);
    await shows(replies, /I can do\.\nI am sorry about the teapot\. Your money is on its way\.$/);
    expect(await entries()).toMatchObject([{ key: "refund.acme.17", cents: 2170 }]);
    expect([await page.locator("li").count(), filesWith(world.data, "4111 1111")]).toEqual([4, []]);

    for (const [tenant, order, greeting] of [
      ["acme", 19, "Hello, Ada."],
      ["acme", 18, "Hello."],
      ["globex", 17, "Hello."],
    ] as const) {
      const next = await chat(tenant, order);
      await next.send("Good morning.");
      await shows(next.replies, `${greeting} Tell me`);
    }
  },
);
