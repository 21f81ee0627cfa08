import { z } from "zod";
import type { ModelReply } from "../../core/index.ts";

const Count = z.number().min(0).max(Number.MAX_SAFE_INTEGER);

/** The SDK hands a response on unchecked. */
const Reported = z.object({
  inputTokens: Count,
  outputTokens: Count,
  totalTokens: Count.optional().catch(undefined),
  thoughtTokens: Count.catch(0),
  cachedReadTokens: Count.optional().catch(undefined),
  cachedWriteTokens: Count.catch(0),
});

/** Agents differ in whether the output includes reasoning, and the input the cache. Their total tells. */
export function tokensOf(usage: unknown, agent?: string): ModelReply["usage"] {
  const { data } = Reported.safeParse(usage);
  if (!data) return undefined;
  const { inputTokens, outputTokens, totalTokens, thoughtTokens, cachedReadTokens, cachedWriteTokens } = data;
  const cached = (cachedReadTokens ?? 0) + cachedWriteTokens;
  const apart = { inputTokens: inputTokens + cached, outputTokens: outputTokens + thoughtTokens };
  const readings = [apart, { ...apart, outputTokens }, { ...apart, inputTokens }, { inputTokens, outputTokens }];
  const fitting = readings.find((each) => each.inputTokens + each.outputTokens === totalTokens);
  const reading = fitting ?? apart;
  // Gemini CLI leaves reasoning out of its total too.
  const isBeside = agent === "gemini-cli" || thoughtTokens > outputTokens;
  return { ...reading, ...(isBeside && { outputTokens: apart.outputTokens }), cachedInputTokens: cachedReadTokens };
}
