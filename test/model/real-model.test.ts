import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ARTEL, jsonLines, scratchFolder } from "../support/scene.ts";
import { CONTEXT_TOKENS, startServers, stopServers } from "./servers.ts";

/** One run for each. The answer is only in the file, so a right one has been through a real tool call and back. */
const ERRANDS = [
  { file: "notes.txt", question: "What is the password?", content: "The password is marmalade.", answer: "marmalade" },
  { file: "boat.txt", question: "What colour is the boat?", content: "The boat is turquoise.", answer: "turquoise" },
  { file: "stock.md", question: "How many crates are left?", content: "There are 417 crates left.", answer: "417" },
];

let servers: Awaited<ReturnType<typeof startServers>>;
beforeAll(async () => {
  servers = await startServers();
});
afterAll(stopServers);

async function artel(folder: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: folder, OLLAMA_HOST: servers.ollamaHost };
  const child = spawn(process.execPath, [ARTEL, ...args], { cwd: folder, env, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  expect(stdout, stderr).not.toBe("");
  return stdout;
}

async function runTeam(model: string, request: string, files: Record<string, string> = {}, role = {}) {
  const folder = scratchFolder();
  const team = {
    name: "errand",
    model,
    lead: "reader",
    roles: {
      reader: {
        instructions: "Read the file that you are asked about, then answer from it.",
        tools: ["read_file"],
        turns: 4,
        retries: 1,
        stall: "15m",
        contextTokens: CONTEXT_TOKENS,
        maxOutputTokens: 80,
        temperature: 0,
        ...role,
      },
    },
    providers: {
      "llama-chat": { api: "openai-chat", baseUrl: `${servers.llamaUrl}/v1` },
      "llama-responses": { api: "openai-responses", baseUrl: `${servers.llamaUrl}/v1` },
      "llama-messages": { api: "anthropic", baseUrl: servers.llamaUrl },
    },
  };
  for (const [name, content] of Object.entries({ ...files, "artel.yaml": JSON.stringify(team) })) {
    writeFileSync(join(folder, name), content);
  }
  const summary = JSON.parse(await artel(folder, "run", request, "--id", "real", "--json"));
  const events = jsonLines(await artel(folder, "log", "real"));
  return { summary, dataOf: (type: string) => events.filter((event) => event.type === type).map(({ data }) => data) };
}

describe.each([
  { server: "llama.cpp, Chat Completions", provider: "llama-chat" },
  { server: "llama.cpp, Responses", provider: "llama-responses" },
  { server: "llama.cpp, Anthropic Messages", provider: "llama-messages" },
  { server: "Ollama", provider: "ollama" },
])("$server", ({ server, provider }) => {
  test("an agent calls a tool and answers from its result", async () => {
    const misses = [];
    for (const { file, question, content, answer } of ERRANDS) {
      const request = `Read the file ${file}. ${question}`;
      const { summary, dataOf } = await runTeam(`${provider}/${servers.model.name}`, request, { [file]: content });
      // A small model may get the errand wrong, but the server must never refuse a request or go unread.
      expect(dataOf("model.failed")).toEqual([]);
      for (const { usage } of dataOf("model.replied")) expect(usage.estimated).toBeUndefined();
      const hasRead = dataOf("tool.completed").some(({ output }) => String(output).includes(content));
      if (hasRead && summary.status === "completed" && String(summary.output).includes(answer)) continue;
      misses.push({ request, replies: dataOf("model.replied").map(({ text, calls }) => ({ text, calls })) });
    }
    const passes = ERRANDS.length - misses.length;
    console.info(`${servers.model.repository} on ${server}: ${passes} of ${ERRANDS.length} errands right.`);
    for (const miss of misses) console.info(`Missed: ${JSON.stringify(miss)}`);
    expect(passes).toBeGreaterThan(0);
  });

  test("the server accepts the schemas of a lead's tools", async () => {
    const tools = ["read_file", "list_files", "search_files", "edit_file", "fetch_url", "ask_agent", "ask_user"];
    const role = { tools, delegates: ["reader"], turns: 1, maxOutputTokens: 4 };
    const { dataOf } = await runTeam(`${provider}/${servers.model.name}`, "Say hello.", {}, role);
    expect(dataOf("model.failed")).toEqual([]);
    expect(dataOf("model.replied")).toHaveLength(1);
  });

  test("a prompt that the server cannot hold fails as an overflow, and is never cut short in silence", async () => {
    // Digits are a token each, far more than Artel estimates, so it is the server that finds out.
    const request = `Add these up: ${"1234567890".repeat(CONTEXT_TOKENS / 8)}`;
    const { summary, dataOf } = await runTeam(`${provider}/${servers.model.name}`, request);
    expect(dataOf("model.failed")[0]).toMatchObject({ kind: "overflow" });
    expect(summary.error.code).toBe("context_overflow");
  });
});

test("a model that Ollama does not have fails at once, with the remedy", async () => {
  const { summary, dataOf } = await runTeam("ollama/absent", "Say hello.");
  expect(dataOf("model.failed")).toHaveLength(1);
  expect(summary.error).toMatchObject({ code: "model_error", message: expect.stringContaining("ollama pull") });
});
