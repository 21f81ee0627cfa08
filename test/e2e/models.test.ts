import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { block, delta, lines, listen, STREAMS, sse, stop, whole } from "../../packages/models/service.fixture.ts";
import { all, byTurn, call, freePort, inOrder, say, scene } from "../support/scene.ts";

const streaming = (body: string) => ({ respond: (response) => response.end(body) });
const dataOf = (events, type: string) => events.filter((event) => event.type === type).map(({ data }) => data);

/** Answers each request with the next body. */
const inSequence = (...bodies: string[]) => listen((response) => response.end(bodies.shift()));

test("a stream that breaks off or carries an error is tried again, and its text is never the result", async () => {
  const half = STREAMS.openai.opening("Half an ans");
  const lead = inOrder(streaming(half), streaming(half + sse({ error: { message: "Overloaded." } })), say("Whole."));
  const { run, events } = await scene({}, { lead });
  expect(await run()).toMatchObject({ output: "Whole.", usage: { modelCalls: 1 } });
  const log = await events();
  expect(JSON.stringify(log)).not.toContain("Half an ans");
  const tries = [...dataOf(log, "model.failed"), ...dataOf(log, "model.replied")];
  expect(tries.map(({ requestHash }) => requestHash)).toEqual(Array(3).fill(tries[0].requestHash));
});

test("a careless server's calls are all run, under ids of our own, and its missing usage is estimated", async () => {
  const write = (path: string) => ({
    id: "call_0",
    function: { name: "write_file", arguments: JSON.stringify({ path, content: path }) },
  });
  const parts = [write("a.txt"), write("b.txt"), { function: { name: "list_files", arguments: "" } }];
  const careless = sse(...parts.map((part) => delta({ tool_calls: [part] })), delta({}, "stop"));
  const { run, read, requests, events } = await scene(
    { roles: { lead: { tools: ["write_file", "list_files"] } } },
    { lead: byTurn(streaming(careless), say("<think>Done, I think.</think>\nDone.")) },
  );
  expect((await run()).output).toBe("Done.");
  expect([read("a.txt"), read("b.txt")]).toEqual(["a.txt", "b.txt"]);
  expect(requests()[1].body.messages.at(-1).content).toMatch(/a\.txt.*b\.txt/s);
  expect(dataOf(await events(), "model.replied")[0].usage.estimated).toBe(true);
});

test("on Anthropic, thinking goes back from the log in another process, and the cache is priced", async () => {
  const usage = { input_tokens: 60_000, cache_creation_input_tokens: 40_000, cache_read_input_tokens: 900_000 };
  const thinking = { type: "thinking", thinking: "Ask first.", signature: "c2ln" };
  const ask = { type: "tool_use", name: "ask_user", input: { question: "Go on?" } };
  const { url, seen } = await inSequence(
    sse({ type: "message_start", message: { usage } }, ...block(0, thinking), ...block(1, ask), ...stop("tool_use")),
    whole("anthropic", "Done."),
  );
  const { run, resume, artel } = await scene(
    {
      providers: { anthropic: { baseUrl: url } },
      prices: { "anthropic/big": { input: 10, cachedInput: 1, cacheWrite: 12.5, output: 0 } },
      roles: { lead: { model: "anthropic/big", tools: ["ask_user"], contextTokens: 2_000_000 } },
    },
    { lead: say("Unused.") },
  );
  const waiting = await run(3);
  expect(waiting.usage).toMatchObject({ inputTokens: 1_000_000, cost: 2 });
  await artel(["answer", "r1", waiting.questions[0].id, "Yes."]);
  expect((await resume()).output).toBe("Done.");
  expect(JSON.parse(seen[1].body).messages[1].content[0]).toEqual(thinking);
});

test("Ollama gets one call at a time, with the context size", async () => {
  const load = { now: 0, most: 0 };
  const { url, seen } = await listen(async (response) => {
    load.most = Math.max(load.most, ++load.now);
    await sleep(100);
    load.now--;
    response.end(lines({ message: { content: "Found." }, done: true }));
  });
  const errand = call("delegate", { role: "scout", task: "Look." });
  const { artel, runArgs } = await scene(
    { roles: { lead: { delegates: ["scout"] }, scout: { model: "ollama/small:1b" } } },
    { lead: byTurn(all(errand, errand, errand), say("Done.")), scout: say("Unused.") },
  );
  await artel(runArgs(), 0, { OLLAMA_HOST: new URL(url).host });
  expect(load.most).toBe(1);
  expect(seen.map(({ body }) => JSON.parse(body).options.num_ctx)).toEqual([32768, 32768, 32768]);
});

test("a missing key stops the run before it starts", async () => {
  const providers = { openai: { apiKeyEnv: "ABSENT_MODEL_KEY" } };
  const { artel, runArgs, requests } = await scene({ providers }, { lead: say("Unused.") });
  expect((await artel(runArgs(), 2)).stderr).toContain("Set ABSENT_MODEL_KEY");
  expect(requests()).toEqual([]);
});

test("a key that the service echoes reaches neither the log nor the terminal", async () => {
  const echo = (response) => response.writeHead(401).end(`Unknown: ${response.req.headers.authorization}`);
  const { artel, runArgs, events, env, requests } = await scene({}, { lead: { respond: echo } });
  const shown = JSON.stringify([await artel(runArgs(), 1), await events()]);
  expect(shown).toContain("Check the key in OPENAI_API_KEY");
  expect(shown).not.toContain(env.OPENAI_API_KEY);
  expect(requests()).toHaveLength(1);
});

test("an unreachable model is named with the remedy, and the run resumes once it is there", async () => {
  const { artel, runArgs, resume } = await scene({ roles: { lead: { retries: 1 } } }, { lead: say("Done.") });
  const OPENAI_BASE_URL = `http://127.0.0.1:${await freePort()}/v1`;
  const { error } = JSON.parse((await artel(runArgs(), 1, { OPENAI_BASE_URL })).stdout);
  expect(error.message).toContain(OPENAI_BASE_URL);
  expect(error.message).toContain("Check that the server is running");
  expect((await resume()).output).toBe("Done.");
});
