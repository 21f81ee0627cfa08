import { parseJson } from "../../../schemas/json.ts";
import type { JsonObject, Source } from "../../../schemas/types.ts";
import { asList, asObject } from "../json.ts";
import { sourcesFrom } from "../sources.ts";

/** Later versions filter results by running code, which not every model or account may do. */
export const SEARCH_TOOL = { type: "web_search_20250305", name: "web_search" };

const isQuery = ({ type }: JsonObject): boolean => type === "server_tool_use";
const isResult = ({ type }: JsonObject): boolean => type === "web_search_tool_result";
export const isOfSearch = (block: JsonObject): boolean => isQuery(block) || isResult(block);

/** A query is streamed as pieces of JSON, and goes back as an object. */
export function withInput(block: JsonObject): JsonObject {
  if (!isQuery(block) || typeof block.partial_json !== "string") return block;
  const { partial_json: written, ...rest } = block;
  return { ...rest, input: asObject(parseJson(written as string)) };
}

/** The service puts a search off when the reply also calls a tool, and then refuses anything but that tool's result. */
export const withoutOpenQueries = (blocks: readonly JsonObject[]): JsonObject[] =>
  blocks.filter((block) => !isQuery(block) || blocks.some((other) => other.tool_use_id === block.id));

/** What was cited comes before what was only found. */
export const sourcesOf = (blocks: readonly JsonObject[]): Source[] | undefined =>
  sourcesFrom(
    [
      ...blocks.flatMap(({ citations }) => asList(citations)),
      ...blocks.filter(isResult).flatMap(({ content }) => asList(content)),
    ].map(asObject),
  );
