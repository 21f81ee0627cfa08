import { z } from "zod";
import { HeaderName } from "./names.ts";

const Text = z.union([z.string(), z.number(), z.boolean()], "write text in double quotes").transform(String);

/** Other agents have more keys, which mean nothing here. */
export const ListedServer = z
  .object({
    type: z.enum(["stdio", "http", "streamable-http", "streamableHttp", "sse"]).optional(),
    command: z.string().trim().min(1).optional(),
    args: z.array(Text).default([]),
    env: z.record(z.string().regex(/^[^=\0]+$/, "a variable's name has no '='"), Text).default({}),
    cwd: z.string().optional(),
    url: z.string().trim().min(1).optional(),
    headers: z.record(HeaderName, Text).default({}),
    oauth: z
      .object({ clientId: z.string().optional(), callbackPort: z.int().min(1).max(65_535).optional() })
      .optional(),
    disabled: z.boolean().optional(),
  })
  .refine(
    ({ command, url, disabled }) => disabled || (command === undefined) !== (url === undefined),
    'a server needs either "command" or "url"',
  );
export type ListedServer = z.output<typeof ListedServer>;

/** A `.mcp.json`, as other agents read it. */
export const ServerList = z.object({ mcpServers: z.record(z.string().min(1), ListedServer) });
