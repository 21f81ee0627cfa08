import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { getMimeType } from "hono/utils/mime";
import { ArtelError } from "../../../schemas/errors.ts";
import type { People } from "../access/people.ts";
import type { Api } from "../api.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "font-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** To sign in, the page talks to the provider, and to nobody else. */
function policyFor(people: People | undefined): string {
  const provider = people?.file.oidc.clientId ? [people.file.oidc.issuer, people.issuer.tokenEndpoint] : [];
  const origins = new Set(provider.flatMap((address) => (address ? new URL(address).origin : [])));
  return `${POLICY}; connect-src ${["'self'", ...origins].join(" ")}`;
}

/** The built files, by the path that each is served at. */
export function consoleFiles(folder: string): Map<string, string> {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  return new Map(
    names
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name === "index.html" ? "/" : `/${name.replaceAll(sep, "/")}`, join(folder, name)]),
  );
}

/** One route for each built file, so that no part of a request ever becomes a path. */
export function addConsoleRoutes(api: Api, files: ReadonlyMap<string, string>, people: People | undefined): void {
  for (const [path, file] of files) {
    const content = new Uint8Array(readFileSync(file));
    const headers = {
      "Content-Type": getMimeType(file) ?? "application/octet-stream",
      // The name of an asset holds the hash of its content.
      "Cache-Control": path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache",
    };
    api.get(path, (c) => c.body(content, 200, { ...headers, "Content-Security-Policy": policyFor(people) }));
  }
  if (files.has("/")) return;
  api.get("/", () => {
    throw new ArtelError("not_found", "The console has not been built.", "Run `npm run build`, and start again.");
  });
}
