import { z } from "zod";
import { Json } from "./json.ts";

export const ApiName = z.enum(["openai-chat", "openai-responses", "anthropic", "ollama"]);
export type ApiName = z.infer<typeof ApiName>;

/** Half the price, and slower. */
export const Tier = z.enum(["flex", "batch"]);
export type Tier = z.infer<typeof Tier>;

export const Usage = z.object({
  /** Cached tokens included. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedInputTokens: z.number().optional(),
  /** The input tokens that were written to the service's cache. */
  cacheWriteTokens: z.number().optional(),
  /** Of those, the ones that were written for an hour. */
  longWriteTokens: z.number().optional(),
  /** The web searches that the service made and charges for. */
  searches: z.number().optional(),
  /** The service reported no usage, so these were estimated from the text. */
  estimated: z.literal(true).optional(),
  /** Dollars. Absent where the model has no price. */
  cost: z.number().optional(),
  /** Dollars less than the call would have cost with no cache, tier or reuse. It is negative for a mere write. */
  saved: z.number().optional(),
  tier: Tier.optional(),
  /** The reply is an earlier run's, and no model was called. */
  reused: z.literal(true).optional(),
});
export type Usage = z.infer<typeof Usage>;

/** A page that the service's own web search found. */
export const Source = z.object({ url: z.string(), title: z.string().optional() });
export type Source = z.infer<typeof Source>;

/** Reasoning blocks, signatures and search results, kept only to be sent back unchanged to the API that made them. */
export const Opaque = z.object({
  api: z.string(),
  value: Json,
  /** On a reply's, for its calls' too: what decides whether it can go back. */
  origin: z
    .object({
      /** The provider, or the model, that can read it. */
      source: z.string(),
      /** A fingerprint of the instructions, tools and messages that it is signed over. */
      conversation: z.string().optional(),
      /** The service refused the reasoning of earlier replies, which is left out from here on. */
      afresh: z.literal(true).optional(),
    })
    .optional(),
});
export type Opaque = z.infer<typeof Opaque>;

export const ToolCall = z.object({
  /** Made by the runtime: providers repeat and omit theirs. */
  id: z.string(),
  name: z.string(),
  /** Exactly what the model wrote, valid JSON or not. */
  arguments: z.string(),
  opaque: Opaque.optional(),
});
export type ToolCall = z.infer<typeof ToolCall>;

export const FinishReason = z.enum(["stop", "length", "refusal"]);
export type FinishReason = z.infer<typeof FinishReason>;

/** `transient` is retried, `overflow` is met by compacting, `blind` by leaving pictures out, and `fatal` fails the task. */
export const ModelErrorKind = z.enum(["transient", "overflow", "blind", "fatal"]);
export type ModelErrorKind = z.infer<typeof ModelErrorKind>;
