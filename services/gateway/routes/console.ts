import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, sep } from "node:path";
import { getMimeType } from "hono/utils/mime";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Api } from "../api.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join("; ");

/** One route for each built file, so that no part of a request ever becomes a path. */
export function addConsoleRoutes(api: Api, folder: string): void {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  for (const name of names.filter((name) => statSync(join(folder, name)).isFile())) {
    const path = name === "index.html" ? "/" : `/${name.replaceAll(sep, "/")}`;
    const content = new Uint8Array(readFileSync(join(folder, name)));
    const headers = {
      "Content-Type": getMimeType(name) ?? "application/octet-stream",
      "Content-Security-Policy": POLICY,
      // The name of an asset holds the hash of its content.
      "Cache-Control": path.startsWith("/assets/") ? "public, max-age=31536000, immutable" : "no-cache",
    };
    api.get(path, (c) => c.body(content, 200, headers));
  }
  if (names.includes("index.html")) return;
  api.get("/", () => {
    throw new ArtelError("not_found", "The console has not been built.", "Run `npm run build`, and start again.");
  });
}
