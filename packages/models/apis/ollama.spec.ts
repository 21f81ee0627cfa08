import { expect, test } from "vitest";
import { assistant, lines, outcomeOf, result, service, user } from "../service.fixture.ts";

test("the context size is set, nothing may be dropped to fit, and calls and thinking go back", async () => {
  const { call, seen } = await service(
    lines(
      { message: { content: "", thinking: "Hmm." }, done: false },
      { message: { tool_calls: [{ function: { name: "look", arguments: { at: 1 } } }] }, done: false },
      { message: { content: "" }, done: true, done_reason: "stop", prompt_eval_count: 30, eval_count: 8 },
    ),
  );
  const reply = await call("ollama");
  expect(reply).toMatchObject({
    calls: [{ name: "look", arguments: '{"at":1}' }],
    usage: { inputTokens: 30, outputTokens: 8 },
  });
  await call("ollama", { messages: [user("Hello."), assistant(reply), result("c0")] });
  expect(seen[1].url).toBe("/api/chat");
  expect(JSON.parse(seen[1].body)).toMatchObject({
    options: { num_ctx: 9000, num_predict: 500 },
    truncate: false,
    messages: [
      { role: "system" },
      { role: "user" },
      { role: "assistant", thinking: "Hmm.", tool_calls: [{ function: { name: "look", arguments: { at: 1 } } }] },
      { role: "tool", tool_name: "look", content: "ok" },
    ],
  });
});

test("a reply cut off by length says so, even as one line with no line break", async () => {
  const body = JSON.stringify({ message: { content: "Hal" }, done: true, done_reason: "length" });
  expect(await outcomeOf("ollama", body)).toMatchObject({ text: "Hal", finish: "length", usage: undefined });
});
