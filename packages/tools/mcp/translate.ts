import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock, Tool as RemoteTool } from "@modelcontextprotocol/client";
import { CAPS } from "../../../schemas/caps.ts";
import { isJsonObject, type Json, type JsonObject, nestsDeeperThan, parseJson } from "../../../schemas/json.ts";
import type { Media, ToolEffect, ToolOf } from "../../../schemas/types.ts";
import type { ToolOutcome } from "../../core/index.ts";
import { clip } from "../../core/text.ts";
import { capped } from "../output.ts";
import { textOfBlock } from "./content.ts";

const NAME_CHARS = 64;
const HASH_CHARS = 8;
const DESCRIPTION_CHARS = 10_000;

/**
 * `SERVER__TOOL`, which every model service accepts. Where that would be invalid or ambiguous, a hash ends the name.
 * It does not depend on the server's other tools, so it stays the same as they come and go.
 */
export function modelName(server: string, remoteName: string, taken: readonly string[]): string {
  const plain = `${server}__${remoteName}`;
  const valid = plain.replace(/[^\w-]/g, "_");
  if (valid === plain && plain.length <= NAME_CHARS && !/__|_$/.test(server) && !taken.includes(plain)) return plain;
  const hash = createHash("sha256").update(`${server}.${remoteName}`).digest("hex").slice(0, HASH_CHARS);
  return `${valid.slice(0, NAME_CHARS - HASH_CHARS - 1)}_${hash}`;
}

function effectOf({ annotations }: RemoteTool): ToolEffect {
  if (annotations?.readOnlyHint) return "none";
  return annotations?.idempotentHint ? "idempotent" : "once";
}

export function describeTool(server: string, remote: RemoteTool, taken: readonly string[]): ToolOf<"mcp"> {
  return {
    kind: "mcp",
    name: modelName(server, remote.name, taken),
    description: clip(remote.description ?? "", DESCRIPTION_CHARS),
    // Some model services refuse an object schema that has no properties.
    parameters: { properties: {}, ...remote.inputSchema } as JsonObject,
    effect: effectOf(remote),
    server,
    remoteName: remote.name,
  };
}

function parsed(text: string): Json | undefined {
  const value = text.length <= CAPS.storedResultChars ? parseJson(text) : undefined;
  return nestsDeeperThan(value, CAPS.nestingLevels) ? undefined : value;
}

/** Servers wrap what is not an object, as in `{"result": …}`, and give the bare value as content. */
function onlyWraps(data: unknown, content: readonly ContentBlock[]): boolean {
  const [value, ...others] = isJsonObject(data) ? Object.values(data) : [data];
  const says = (block: ContentBlock | undefined, item: unknown): boolean =>
    block?.type === "text"
      ? block.text === item || isDeepStrictEqual(parsed(block.text), item)
      : isDeepStrictEqual(block, item);
  if (others.length > 0) return false;
  if (value === undefined || says(content[0], value)) return true;
  return Array.isArray(value) && value.length > 0 && value.every((item, index) => says(content[index], item));
}

/** `isStep` is for a tool step, into whose result later steps may point. */
export async function outcomeOfResult(
  { content, structuredContent, isError }: CallToolResult,
  isStep: boolean,
  signal: AbortSignal,
): Promise<ToolOutcome> {
  const pictures: Media[] = [];
  const texts: string[] = [];
  for (const block of content) texts.push(await textOfBlock(block, isStep || isError ? undefined : pictures, signal));
  const data = nestsDeeperThan(structuredContent, CAPS.nestingLevels) ? undefined : structuredContent;
  const text = texts.join("\n") || (data === undefined ? "" : JSON.stringify(data));
  const json = data === undefined ? undefined : parsed(text);
  // Where the text only spells out the data, the data is the result.
  const isData = json !== undefined && isDeepStrictEqual(json, data);
  const isWhole =
    data === undefined || isData || content.length === 0 || (isStep && json !== undefined) || onlyWraps(data, content);
  const output = capped(isWhole ? text : `${text}\n${JSON.stringify(data)}`);
  if (isError) return { status: "failed", output: output || "The tool failed, and gave no reason." };
  return { status: "ok", output: isData ? json : output, ...(pictures.length > 0 && { pictures }) };
}
