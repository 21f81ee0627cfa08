import { type Message, type ModelOutcome, type ModelReply, type ReportedUsage, textContent } from "../core/index.ts";
import { ANTHROPIC } from "./apis/anthropic-reader.ts";
import { usageFrom } from "./format.ts";
import { asList, asObject } from "./json.ts";
import { sourcesFrom } from "./sources.ts";

/** After so many, the reply counts as cut off. It then reaches the log, and the budget has its say. */
const MAX_PAUSES = 3;

function sum(first: ReportedUsage | undefined, second: ReportedUsage | undefined): ReportedUsage | undefined {
  const both = (name: Exclude<keyof ReportedUsage, "reused">): number => (first?.[name] ?? 0) + (second?.[name] ?? 0);
  const read = both("cachedInputTokens");
  const written = both("cacheWriteTokens");
  return usageFrom(both("inputTokens"), both("outputTokens"), read, written, both("searches"), both("longWriteTokens"));
}

function joined(start: ModelReply, rest: ModelReply): ModelReply {
  const outline = asList(rest.opaque?.value);
  // An outline leaves a plain text out, but this one must take its place after the searches.
  const isSaid = rest.text.trim() === "" || outline.some((block) => asObject(block).type === "text");
  const value = [...asList(start.opaque?.value), ...outline, ...(isSaid ? [] : [{ type: "text", text: rest.text }])];
  return {
    ...rest,
    text: [start.text, rest.text].filter(Boolean).join("\n\n"),
    opaque: rest.finish === "refusal" ? undefined : { api: ANTHROPIC, ...start.opaque, value },
    sources: sourcesFrom([...(start.sources ?? []), ...(rest.sources ?? [])]),
  };
}

/** Anthropic pauses a long run of searches, and goes on when it is sent the reply so far. The parts become one reply. */
export async function pastPauses(
  first: ModelOutcome,
  goOn: (soFar: Message) => Promise<ModelOutcome>,
): Promise<ModelOutcome> {
  let outcome = first;
  for (let pauses = 0; pauses < MAX_PAUSES && outcome.kind === "reply" && outcome.isPaused; pauses++) {
    const { text, opaque, usage, requestHash } = outcome;
    const next = await goOn({ seq: 0, role: "assistant", content: textContent(text), calls: [], opaque });
    outcome = { ...(next.kind === "reply" ? joined(outcome, next) : next), usage: sum(usage, next.usage), requestHash };
  }
  return outcome;
}
