import type { RemoteOptions } from "../../packages/client/connection.ts";
import { readToken } from "../gateway/access/token-file.ts";

/** How the command line reaches `--server`. */
export const remoteOf = (url: string, data: string): RemoteOptions => ({
  url,
  token: process.env.ARTEL_TOKEN,
  findToken: () => readToken(data, url),
});
