import { expect, test } from "vitest";
import { AiSdkReader } from "./apis/ai-sdk-reader.ts";
import { OpenAiReader } from "./apis/openai-reader.ts";
import { openAiResponses } from "./apis/responses.ts";
import { asCount } from "./json.ts";

type Counts = { output?: number; reasoning?: number; total?: number; cached?: number };

const REPORTS = {
  chat: ({ output, reasoning, total, cached }: Counts) => [
    new OpenAiReader(),
    {
      usage: {
        ...{ prompt_tokens: 500, completion_tokens: output, total_tokens: total },
        prompt_tokens_details: { cached_tokens: cached },
        completion_tokens_details: { reasoning_tokens: reasoning },
      },
    },
  ],
  responses: ({ output, reasoning, total, cached }: Counts) => [
    openAiResponses.reader(),
    {
      type: "response.completed",
      response: {
        usage: {
          ...{ input_tokens: 500, output_tokens: output, total_tokens: total },
          input_tokens_details: { cached_tokens: cached },
          output_tokens_details: { reasoning_tokens: reasoning },
        },
      },
    },
  ],
  "AI SDK 5": ({ output, reasoning, total, cached }: Counts) => [
    new AiSdkReader(),
    {
      type: "finish",
      usage: {
        inputTokens: 500,
        outputTokens: output,
        totalTokens: total,
        reasoningTokens: reasoning,
        cachedInputTokens: cached,
      },
    },
  ],
  "AI SDK 6": ({ output, reasoning, total, cached }: Counts) => [
    new AiSdkReader(),
    {
      type: "finish",
      usage: {
        inputTokens: { total: 500, cacheRead: cached },
        outputTokens: { total: output, reasoning },
        raw: { total_tokens: total },
      },
    },
  ],
};

test.each([
  ["beside the output", { output: 50, reasoning: 4000, total: 4550 }, 4050],
  ["beside a longer output", { output: 50, reasoning: 20, total: 570 }, 70],
  ["beside the output, with no total", { output: 50, reasoning: 4000 }, 4050],
  ["only in the total", { output: 50, total: 4550 }, 4050],
  ["with no output at all", { total: 4500 }, 4000],
  ["within the output", { output: 4050, reasoning: 4000, total: 4550 }, 4050],
  ["absent from a total that adds the cache", { output: 50, cached: 300, total: 850 }, 50],
])("reasoning that is %s is counted once", (_, counts, outputTokens) => {
  for (const [api, report] of Object.entries(REPORTS)) {
    const [reader, value] = report(counts);
    reader.take(value);
    expect(reader.usage(), api).toMatchObject({ inputTokens: 500, outputTokens });
  }
});

test("a count may come as digits in text, and as nothing else that is no number", () => {
  expect(["4050", 4050, "", "-1", "many"].map(asCount)).toEqual([4050, 4050, undefined, undefined, undefined]);
});
