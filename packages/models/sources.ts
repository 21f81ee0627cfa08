import type { JsonObject, Source } from "../../schemas/types.ts";
import { asString } from "./json.ts";

const MAX_SOURCES = 200;

/** The pages that these citations or results name, each once and in the order given. */
export function sourcesFrom(mentions: readonly (JsonObject | Source)[]): Source[] | undefined {
  const sources = new Map<string, Source>();
  for (const mention of mentions) {
    const url = asString(mention.url);
    const title = asString(mention.title);
    if (url && !sources.get(url)?.title) sources.set(url, { url, ...(title && { title }) });
  }
  return sources.size > 0 ? [...sources.values()].slice(0, MAX_SOURCES) : undefined;
}
