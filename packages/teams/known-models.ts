import { createRequire } from "node:module";
import type * as Library from "@pydantic/genai-prices";
import { own } from "../../schemas/json.ts";
import { NEWEST_MODELS, undated } from "../../schemas/model-names.ts";
import { splitModelName } from "../../schemas/names.ts";
import type { Price, Provider, TieredPrice } from "../../schemas/types.ts";
import type { ModelFacts } from "../core/team/resolve-team.ts";

/** Loaded on need, and with `require`, since `defineTeam` is synchronous. Only its bundled data is used. */
const library = (): typeof Library => createRequire(import.meta.url)("@pydantic/genai-prices");

/** What only the maker can serve, so that a proxy at any address passes its price on. */
const CLOSED_MODELS: Readonly<Record<string, RegExp>> = {
  anthropic: /^claude-/,
  openai: /^((chat)?gpt-|o)\d/,
  google: /^gemini-/,
};
const ADDRESS_VARIABLES: Readonly<Record<string, string>> = {
  anthropic: "ANTHROPIC_BASE_URL",
  openai: "OPENAI_BASE_URL",
};
/** As `defineTeam` records a model object: `ai-sdk/anthropic.messages:MODEL#2`. */
const SUPPLIED = /^ai-sdk\/([\w-]+)[^:]*:(.+?)(?:#\d+)?$/;
const HOUR_MS = 3_600_000;

type Providers = Readonly<Record<string, Provider>>;

function makerOf(provider: string, model: string): Library.Provider | undefined {
  return own(CLOSED_MODELS, provider)?.test(model) ? library().findProvider({ providerId: provider }) : undefined;
}

function sellerOfSupplied(provider: string, model: string): Library.Provider | undefined {
  if (own(CLOSED_MODELS, provider)) return makerOf(provider, model);
  const seller = library().findProvider({ providerId: provider });
  // The library would take "google-compatible" for Google.
  return seller?.id.replace("-", "") === provider ? seller : undefined;
}

/** The address decides, where there is one: what a team calls its provider says nothing of who bills for it. */
function sellerOf(provider: string, model: string, providers: Providers): Library.Provider | undefined {
  const { api = provider, baseUrl } = own(providers, provider) ?? {};
  if (api === "ollama") return undefined;
  const address = baseUrl ?? process.env[own(ADDRESS_VARIABLES, provider) ?? ""]?.trim();
  const atAddress = address?.startsWith("https:") ? library().findProvider({ providerApiUrl: address }) : undefined;
  return atAddress ?? (baseUrl === undefined ? makerOf(provider, model) : undefined);
}

/** The library also matches by prefix, which would give a new model the price of an older one. */
function isNamed(match: Library.MatchLogic, name: string): boolean {
  if ("or" in match) return match.or.some((each) => isNamed(each, name));
  return !("regex" in match) && Object.values(match).some((text) => String(text).toLowerCase() === name);
}

function rateAt(rate: Library.ModelPrice[string], inputTokens: number): number | undefined {
  return typeof rate === "object"
    ? (rate.tiers.findLast(({ start }) => start < inputTokens)?.price ?? rate.base)
    : rate;
}

function tiered(rates: Library.ModelPrice): TieredPrice | undefined {
  if (rates.input_mtok === undefined || rates.output_mtok === undefined) return undefined;
  const at = (inputTokens: number): Price => ({
    input: rateAt(rates.input_mtok, inputTokens) ?? 0,
    output: rateAt(rates.output_mtok, inputTokens) ?? 0,
    cachedInput: rateAt(rates.cache_read_mtok, inputTokens),
    cacheWrite: rateAt(rates.cache_write_mtok, inputTokens),
  });
  const starts = Object.values(rates).flatMap((rate) => (typeof rate === "object" ? rate.tiers : []));
  const tiers = [...new Set(starts.map(({ start }) => start))].sort((a, b) => a - b);
  const searches = rateAt(rates.web_searches_kcount, 0);
  return {
    ...at(0),
    searches,
    tiers: tiers.length > 0 ? tiers.map((above) => ({ above, ...at(above + 1) })) : undefined,
  };
}

function factsAt(provider: Library.Provider, model: string): ModelFacts {
  const quote = (hour: number): Library.PriceCalculationResult =>
    library().calcPrice({ input_tokens: 1000 }, model, {
      providerId: provider.id,
      timestamp: new Date(Date.now() + hour * HOUR_MS),
    });
  const now = quote(0);
  const isIt = (name: string): boolean =>
    !!now && (undated(now.model.id).toLowerCase() === name || isNamed(now.model.match, name));
  if (!now || ![model, undated(model)].some((name) => isIt(name.toLowerCase()))) return {};
  // Some prices vary with the hour. A run records one, and the highest keeps its cost limit safe.
  const dearest = Array.from({ length: 24 }, (_, hour) => quote(hour) ?? now).reduce((most, each) =>
    each.total_price > most.total_price ? each : most,
  );
  return { price: tiered(dearest.model_price), contextTokens: now.model.context_window };
}

/** The list price and context size of PROVIDER/MODEL, as far as they are known. */
export function knownModel(name: string, providers: Providers): ModelFacts {
  const [, suppliedBy, suppliedModel] = SUPPLIED.exec(name) ?? [];
  const { provider, model } =
    suppliedBy && suppliedModel ? { provider: suppliedBy, model: suppliedModel } : splitModelName(name);
  const seller = suppliedBy ? sellerOfSupplied(provider, model) : sellerOf(provider, model, providers);
  if (!seller) return {};
  const listed = factsAt(seller, model);
  return listed.price ? listed : (own(NEWEST_MODELS, `${seller.id}/${undated(model)}`) ?? listed);
}
