import { Readable } from "node:stream";
import { setImmediate as nextTick } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { encodeRequest } from "../index.ts";
import {
  chatTeam,
  delta,
  lines,
  outcomeOf,
  PROVIDERS,
  requestTo,
  STREAMS,
  service,
  sse,
  whole,
} from "../service.fixture.ts";

const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

describe.each(PROVIDERS)("a stream of %s", (provider) => {
  const { opening, rest } = STREAMS[provider];
  const { body, hash: requestHash } = encodeRequest(chatTeam, requestTo(provider));

  test("is read whole however its bytes are split, and reports its progress", async () => {
    const { call, progress, seen } = await service(async (response) => {
      for (const byte of Buffer.from(`\uFEFF${whole(provider, "Жук 🐞").replaceAll("\n", "\r\n")}`)) {
        response.write(Buffer.of(byte));
        await nextTick();
      }
      response.end();
    });
    expect(await call(provider)).toMatchObject({
      text: "Жук 🐞",
      usage: { inputTokens: 20, outputTokens: 7 },
      requestHash,
    });
    expect(progress.map(({ text }) => text).join("")).toBe("Жук 🐞");
    expect(progress.at(-1)?.chars).toBe("Жук 🐞".length);
    expect(seen[0].body).toBe(body);
  });

  test("needs no line break after its last event", async () => {
    expect(await outcomeOf(provider, whole(provider).trimEnd())).toMatchObject({ text: "Hi." });
  });

  test.each([
    ["is empty", ""],
    ["just ends", opening("Half")],
    ["ends inside an event", opening("Half") + rest.slice(0, 25)],
    ["has a damaged event", `${opening("Half")}${provider === "ollama" ? "{oops\n" : sse("{oops")}${rest}`],
    ["breaks", (response) => response.write(opening("Half"), () => response.destroy())],
    ["never begins", (response) => response.destroy()],
  ])("that %s is a failure to retry, with no text", async (_, respond) => {
    const outcome = await outcomeOf(provider, respond);
    expect(outcome).toMatchObject({ kind: "transient", requestHash });
    expect(outcome).not.toHaveProperty("text");
  });

  test("that carries an error has failed, whatever follows", async () => {
    const error = provider === "ollama" ? lines({ error: "Overloaded" }) : sse({ error: { message: "Overloaded" } });
    const outcome = await outcomeOf(provider, opening("Half") + error + rest);
    expect(outcome).toMatchObject({ kind: "transient", message: expect.stringContaining("Overloaded") });
  });

  test("that stays open after its last event is not waited for", async () => {
    const { call, seen } = await service((response) => response.write(whole(provider)));
    expect(await call(provider)).toMatchObject({ text: "Hi." });
    await until(() => !seen[0].isOpen);
  });

  test("ends at once when the call is aborted", async () => {
    const { call, seen, progress } = await service((response) => response.write(opening("Half")));
    const control = new AbortController();
    const outcome = call(provider, {}, control.signal);
    await until(() => progress.some(({ text }) => text));
    control.abort();
    expect(await outcome).toMatchObject({ kind: "transient", requestHash });
    await until(() => !seen[0].isOpen);
  });

  test("that never stops is cut off", async () => {
    const { call, seen } = await service((response) => {
      const piece = opening("word ".repeat(20_000));
      new Readable({
        read() {
          this.push(piece);
        },
      }).pipe(response);
    });
    expect(await call(provider)).toMatchObject({ kind: "fatal", message: expect.stringContaining("size limit") });
    await until(() => !seen[0].isOpen);
  });

  test("leaves its connection for the next call", async () => {
    const { call, counts } = await service(whole(provider));
    for (let count = 0; count < 20; count++) await call(provider);
    expect(counts.connections).toBeLessThanOrEqual(3);
  });
});

test("a call that is aborted while it connects sends nothing", async () => {
  const { call, seen } = await service(whole("openai"));
  const control = new AbortController();
  const outcome = call("openai", { model: "stopped" }, control.signal);
  control.abort();
  expect(await outcome).toMatchObject({ kind: "transient" });
  await call("openai");
  expect(seen.map(({ body }) => JSON.parse(body).model)).toEqual(["small"]);
});

test("a broken call reports what it was charged for", async () => {
  const { usage } = await outcomeOf("anthropic", STREAMS.anthropic.opening("Half"));
  expect(usage).toEqual({ inputTokens: 20, outputTokens: 1 });
});

test("one endless line is cut off too", async () => {
  const outcome = await outcomeOf("openai", (response) => response.write(`data: ${"x".repeat(9_000_000)}`));
  expect(outcome).toMatchObject({ kind: "fatal", message: expect.stringContaining("size limit") });
});

test("comments and pings count as signs of life, and as nothing else", async () => {
  const { call, progress } = await service(`: waiting\n\nevent: ping\ndata: ping\n\n${whole("openai")}`);
  expect(await call("openai")).toMatchObject({ text: "Hi." });
  expect(progress.length).toBeGreaterThan(0);
});

test.each([
  ["an error event", 'event: error\ndata: {"message":"Boom"}\n\n'],
  ["an error event in plain text", "event: error\ndata: Boom\n\n"],
  ["an error field", 'error: {"code":500,"message":"Boom"}\n\n'],
  ["a bare line", '{"error":{"message":"Boom"}}\n'],
  ["an error object", sse({ object: "error", message: "Boom" })],
  ["a choice", sse({ choices: [{ error: { message: "Boom" }, finish_reason: "error" }] })],
])("a failure is found in %s", async (_, error) => {
  const outcome = await outcomeOf("openai", sse(delta({ content: "Half" })) + error + STREAMS.openai.rest);
  expect(outcome).toMatchObject({ kind: "transient", message: expect.stringContaining("Boom") });
});

test("a web page in place of the API names the setting to mend", async () => {
  const outcome = await outcomeOf("openai", (response) =>
    response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html>\n<title>Chat</title>"),
  );
  expect(outcome).toMatchObject({ kind: "fatal", message: expect.stringContaining("OPENAI_BASE_URL") });
});

test("a redirect is not followed, so the key goes nowhere else", async () => {
  const { call, seen } = await service((response) => response.writeHead(307, { location: "/elsewhere" }).end());
  expect(await call("openai")).toMatchObject({ kind: "fatal", message: expect.stringContaining("/elsewhere") });
  expect(seen).toHaveLength(1);
});
