import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { z } from "zod";
import type { Team } from "../../../schemas/types.ts";
import { PrivateFile } from "../private-files.ts";
import type { Environment } from "../process/environment.ts";

/** The digests of files, by their paths. */
export type Code = Record<string, string>;

/** A person's word on starting these very servers from this very file: a no, or the code that their yes was for. */
export const consentTo = (servers: Team["mcp"], env: Environment): PrivateFile<false | Code> =>
  new PrivateFile(
    env,
    "servers",
    Object.values(servers).map(({ listed }) => [listed?.file, listed?.name, listed?.digest]),
    z.union([z.literal(false), z.record(z.string(), z.string())]),
  );

export const codeOfServers = (servers: Team["mcp"]): Code =>
  Object.fromEntries(Object.values(servers).flatMap(({ listed }) => Object.entries(listed?.code ?? {})));

/** Empty if there is no file to read. */
export async function digestOfFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  try {
    const stats = await stat(path);
    if (!stats.isFile()) return "";
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return hash.digest("hex");
  } catch {
    return "";
  }
}
