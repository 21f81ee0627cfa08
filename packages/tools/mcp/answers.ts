import {
  type CallToolResult,
  CallToolResultSchema,
  ContentBlockSchema,
  type ListToolsResult,
  ListToolsResultSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { isJsonObject, type JsonObject } from "../../../schemas/json.ts";

// The SDK's schemas refuse a whole answer over one slip, so the usual slips are mended first.

/** Servers in Go and Java write null for what they leave out. */
const withoutNulls = (value: unknown): JsonObject =>
  isJsonObject(value) ? Object.fromEntries(Object.entries(value).filter(([, member]) => member !== null)) : {};

function parse<Answer>(schema: z.ZodType<Answer>, answer: unknown): Answer {
  const { success, data, error } = schema.safeParse(answer);
  if (success) return data;
  throw new Error(`Its answer breaks the protocol: ${z.prettifyError(error)}`);
}

function mendTool(sent: unknown): JsonObject {
  const tool = withoutNulls(sent);
  const inputSchema = { type: "object", ...withoutNulls(tool.inputSchema) };
  const { name = null, title = "", description = title, execution = {} } = tool;
  return { name, description, inputSchema, annotations: withoutNulls(tool.annotations), execution };
}

export function readToolPage(sent: unknown): ListToolsResult {
  const { tools = [], nextCursor } = withoutNulls(sent);
  return parse(ListToolsResultSchema, { tools: Array.isArray(tools) ? tools.map(mendTool) : tools, nextCursor });
}

const UNKNOWN_BLOCK = { type: "text", text: "[content of an unknown kind, which cannot be shown as text]" };

export function readCallResult(sent: unknown): CallToolResult {
  const { content = [], ...rest } = withoutNulls(sent);
  const blocks = [content]
    .flat()
    .map((block) => ContentBlockSchema.safeParse(withoutNulls(block)).data ?? UNKNOWN_BLOCK);
  return parse(CallToolResultSchema, { ...rest, content: blocks });
}
