import type { TieredPrice } from "./types.ts";

/** The one place that names hosted models. Messages and the demo read it, and a test holds the manual to it. */
export const CURRENT_MODELS = {
  anthropic: "anthropic/claude-sonnet-5-6",
  openai: "openai/gpt-6.2-sol",
  google: "google/gemini-3.8-flash",
} as const;

interface Listing {
  readonly price: TieredPrice;
  readonly contextTokens: number;
}

const claude = (input: number, output: number, cachedInput: number): Listing => ({
  price: { input, output, cachedInput, cacheWrite: input * 1.25, searches: 10 },
  contextTokens: 1_000_000,
});

function gpt(input: number, output: number, cachedInput: number): Listing {
  const long = { input: input * 2, output: output * 1.5, cachedInput: cachedInput * 2, cacheWrite: input * 2.5 };
  return {
    price: { input, output, cachedInput, cacheWrite: input * 1.25, searches: 10, tiers: [{ above: 272_000, ...long }] },
    contextTokens: 1_050_000,
  };
}

const gemini = (input: number, output: number, cachedInput: number): Listing => ({
  price: { input, output, cachedInput },
  contextTokens: 1_048_576,
});

/** What `@pydantic/genai-prices` does not have yet. The prices are those in `@earendil-works/pi-ai` 1.11.0. */
export const NEWEST_MODELS: Readonly<Record<string, Listing>> = {
  "anthropic/claude-sonnet-5-6": claude(2, 10, 0.1),
  "anthropic/claude-opus-5-6": claude(4, 20, 0.2),
  "anthropic/claude-fable-5-2": claude(8, 40, 0.2),
  "openai/gpt-6.1-terra": gpt(1, 5, 0.05),
  "openai/gpt-6.2-sol": gpt(2, 10, 0.1),
  "openai/gpt-6.2-astra": gpt(8, 40, 0.4),
  "openai/gpt-6.3-astra": gpt(8, 40, 0.4),
  "google/gemini-4-carbon": gemini(4, 20, 0.2),
  "google/gemini-4-hydrogen": gemini(1.5, 7.5, 0.075),
  "google/gemini-4-neon": gemini(3, 15, 0.15),
};

/** These think within their output limit, for which OpenAI advises 25,000 or more. Each of them allows 32,000. */
const THINKERS = /\b(claude-[a-z]+-[4-9]|gpt-[5-9](?!.*chat)|gemini-(2\.5|[3-9]))|[/:]o[134]\b/;

/** The output limit of calls that set none, and that may go to any of `models`. Many others refuse over 16,384. */
export const defaultOutputTokens = (models: readonly string[], ofOthers = 16_000): number =>
  models.every((model) => THINKERS.test(model)) ? 32_000 : ofOthers;

/** Each successor, with the models that it replaces. Their makers' deprecation pages are the source. */
const RETIRED: Readonly<Record<string, RegExp>> = {
  [CURRENT_MODELS.anthropic]: /^claude-(2(\.[01])?|3(-[57])?-sonnet|sonnet-4(-[05])?)$/,
  "anthropic/claude-opus-5-6": /^claude-(3-opus|opus-4(-[01])?)$/,
  "anthropic/claude-haiku-5-5": /^claude-3(-5)?-haiku$/,
  [CURRENT_MODELS.openai]: /^(gpt-4(-turbo|-0613)?|gpt-5(-pro)?|o1(-pro|-preview)?|o3(-pro|-mini)?)$/,
  "openai/gpt-6.1-terra": /^(gpt-3\.5-turbo(-0125)?|gpt-5-mini|o[14]-mini)$/,
  "openai/gpt-6-luna": /^gpt-(4\.1|5)-nano$/,
};

/** A model's name without the date or "-latest" that picks one of its snapshots. */
export const undated = (model: string): string => model.replace(/[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/, "");

/** The PROVIDER/MODEL that replaces `model`, given without its provider, if its maker is known to have retired it. */
export const successorOf = (model: string): string | undefined =>
  Object.entries(RETIRED).find(([, retired]) => retired.test(undated(model)))?.[0];

/** Says that `model`, given without its provider, is retired and what replaces it, if that is known. */
export function retirementNotice(model: string): string | undefined {
  const successor = successorOf(model);
  return successor && `The model ${model} is retired. Its successor is ${successor}.`;
}

/** Whether `model`, given without its provider, is known to take no pictures. */
export const cannotSee = (model: string): boolean =>
  /(^|\/)(gpt-3\.5|gpt-4(-0613)?$|o[13]-mini|gpt-oss|deepseek-(chat|reasoner|r1|v3)|qwen[\d.]*-coder|qwen3(:|$)|smollm)/i.test(
    model,
  );
