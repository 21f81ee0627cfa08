// Where a server keeps the token that it made, for the command line. Agents cannot see the data folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const LOCALHOST = /^(127\.0\.0\.1|\[::1\])$/;

/** One for each address, since servers can share a data folder, and a token must go to no other server than its own. */
export function tokenFile(data: string, url: string): string {
  const { protocol, hostname, port } = new URL(url);
  return join(data, "tokens", encodeURIComponent(`${protocol}${hostname.replace(LOCALHOST, "localhost")}:${port}`));
}

export function readToken(data: string, url: string): string | undefined {
  try {
    return readFileSync(tokenFile(data, url), "utf8");
  } catch {
    // Most servers have none here, and one that wants a token says so itself.
    return undefined;
  }
}
