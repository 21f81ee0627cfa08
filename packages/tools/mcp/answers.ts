import {
  type CallToolResult,
  isSpecType,
  type ListToolsResult,
  type StandardSchemaV1Sync,
  specTypeSchemas,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { isJsonObject, type JsonObject } from "../../../schemas/json.ts";

// The SDK's schemas refuse a whole answer over one slip, so the usual slips are mended first.

/** Servers in Go and Java write null for what they leave out. */
const withoutNulls = (value: unknown): JsonObject =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).filter(([, member]) => member !== null)) : {};

function parse<Answer>(schema: StandardSchemaV1Sync<unknown, Answer>, answer: unknown): Answer {
  const result = schema["~standard"].validate(answer);
  if (!result.issues) return result.value;
  throw new Error(`Its answer breaks the protocol: ${z.prettifyError(result)}`);
}

function mendTool(sent: unknown): JsonObject {
  const tool = withoutNulls(sent);
  const inputSchema = { type: "object", ...withoutNulls(tool.inputSchema) };
  const { name = null, title = "", description = title, execution = {} } = tool;
  return { name, description, inputSchema, annotations: withoutNulls(tool.annotations), execution };
}

export function readToolPage(sent: unknown): ListToolsResult {
  const { tools = [], nextCursor } = withoutNulls(sent);
  return parse(specTypeSchemas.ListToolsResult, {
    tools: Array.isArray(tools) ? tools.map(mendTool) : tools,
    nextCursor,
  });
}

const UNKNOWN_BLOCK = { type: "text", text: "[content of an unknown kind, which cannot be shown as text]" };

export function readCallResult(sent: unknown): CallToolResult {
  const { content = [], ...rest } = withoutNulls(sent);
  const blocks = [content]
    .flat()
    .map(withoutNulls)
    .map((block) => (isSpecType.ContentBlock(block) ? block : UNKNOWN_BLOCK));
  return parse(specTypeSchemas.CallToolResult, { ...rest, content: blocks });
}
