import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { openArtel } from "artel";
import { fakeClock } from "artel/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { shopRoutes } from "../../examples/refunds/shop-routes.mjs";
import refunds from "../../examples/refunds/teams/refunds.team.mjs";
import { freePort, scratchFolder, until } from "../support/scene.ts";

const DAY_MS = 86_400_000;

/** The example's team, shop and ledger on a data folder, under a fake clock. Its helpers act on one order. */
async function startExample(order: number) {
  const [shopPort, ledgerPort] = [await freePort(), await freePort()];
  const folder = scratchFolder();
  const env = {
    SHOP_URL: `http://127.0.0.1:${shopPort}`,
    LEDGER_URL: `http://127.0.0.1:${ledgerPort}`,
    PAYMENT_KEY: "secret",
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const ledger = spawn(process.execPath, ["examples/refunds/ledger.mjs"], {
    env: { ...env, PORT: String(ledgerPort), LEDGER_FILE: join(folder, "ledger.jsonl") },
  });
  const clock = fakeClock();
  const artel = await openArtel({ data: join(folder, "data"), teams: [refunds], clock });
  const shop = serve({ fetch: shopRoutes(artel).fetch, hostname: "127.0.0.1", port: shopPort });
  onTestFinished(async () => {
    await artel.close();
    shop.close();
    if (ledger.kill()) await once(ledger, "exit");
    vi.unstubAllEnvs();
  });
  const entries = () => fetch(`${env.LEDGER_URL}/entries`).then((response) => response.json());
  await until(() => entries().catch(() => false));

  const id = `refund.acme.${order}`;
  const url = `${env.SHOP_URL}/acme/orders/${order}`;
  const post = async (path: string, body: string) => (await fetch(`${url}/${path}`, { method: "POST", body })).status;
  const books = async () => (await entries()).map(({ book }) => book);
  return {
    ...{ artel, id, entries, books, post },
    ask: () => post("refund", "The teapot came cracked."),
    parcel: (grams = 900) => post("parcel", JSON.stringify({ grams })),
    standing: async () => (await fetch(`${url}/refund`)).json(),
    /** Lives through 15 days, and gives what was booked on each. `onDay` acts in the middle of a day. */
    async live(onDay: Record<number, () => Promise<unknown>> = {}) {
      const diary: string[] = [];
      for (let day = 0; day <= 15; day += 0.5) {
        await onDay[day]?.();
        await artel.wait(id);
        diary.push(...(await books()).slice(diary.length).map((book) => `${day} ${book}`));
        clock.advance(DAY_MS / 2);
      }
      return diary;
    },
  };
}

describe("examples/refunds, over 15 days", () => {
  test.each([
    [1, ["0 labels", "1 refunds"]],
    [5, ["0 labels", "3 reminders", "5 refunds"]],
    [13.5, ["0 labels", "3 reminders", "13.5 refunds"]],
  ])("a parcel on day %s is refunded once", async (day, diary) => {
    const { ask, parcel, live, standing } = await startExample(17);
    expect([await ask(), await ask()]).toEqual([202, 202]);
    expect(await live({ [day]: parcel })).toEqual(diary);
    expect(await standing()).toEqual({ status: "completed", refundedCents: 2170 });
  });

  test("with no parcel the label is cancelled on day 14, and a resume gives the customer two more weeks", async () => {
    const { artel, id, ask, parcel, live, standing, entries } = await startExample(17);
    await ask();
    const isWaiting = async () =>
      expect(await standing()).toEqual({ status: "waiting", waitsFor: "parcel", refundedCents: 0 });
    expect(await live({ 13: isWaiting })).toEqual(["0 labels", "3 reminders", "14 cancellations"]);
    expect((await artel.show(id)).error?.message).toContain("No parcel came in time");
    expect(await parcel()).toBe(409);

    expect(await artel.resume(id)).toMatchObject({ status: "waiting", waits: [{ task: "soon" }] });
    expect(await parcel()).toBe(202);
    expect(await artel.wait(id)).toMatchObject({ status: "completed" });
    expect((await entries()).slice(3)).toMatchObject([{ key: "label.acme.17-2" }, { key: id, cents: 2170 }]);
  });

  test("an empty box cancels the label", async () => {
    const { ask, parcel, live, standing } = await startExample(17);
    await ask();
    expect(await live({ 2: () => parcel(150) })).toEqual(["0 labels", "2 cancellations"]);
    expect(await standing()).toEqual({ status: "failed", refundedCents: 0 });
  });

  test("cancelling the return cancels the label", async () => {
    const { artel, id, ask, live } = await startExample(17);
    await ask();
    expect(await live({ 4: () => artel.cancel(id) })).toEqual(["0 labels", "3 reminders", "4 cancellations"]);
  });

  test("a webhook that comes while the fraud team asks a person is kept", async () => {
    const { artel, id, ask, parcel, post, live, books } = await startExample(666);
    expect(await parcel()).toBe(404);
    await ask();
    const { questions } = await artel.wait(id);
    expect(questions).toMatchObject([{ task: "fraud" }]);
    expect(await post("parcel", "heavy")).toBe(400);
    expect([await parcel(), await parcel(), await parcel(901)]).toEqual([202, 202, 409]);
    expect(await books()).toEqual([]);
    expect(await live({ 6: () => artel.approve(id, questions[0].id) })).toEqual(["6 labels", "6 refunds"]);
  });

  test("only a yes from the fraud team lets a suspect return go ahead", async () => {
    const { artel, id, ask, parcel, live } = await startExample(666);
    await ask();
    const { questions } = await artel.wait(id);
    await parcel();
    await expect(artel.answer(id, questions[0].id, "No, this is fraud.")).rejects.toThrow();
    await artel.deny(id, questions[0].id);
    expect(await live()).toEqual([]);
    expect(await artel.show(id)).toMatchObject({ status: "failed" });
  });
});
