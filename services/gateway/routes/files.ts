import type { Context } from "hono";
import { z } from "zod";
import { Listing } from "../../../schemas/api.ts";
import { mayEverywhere } from "../../../schemas/rights.ts";
import { type Api, json, RunParams, route, text } from "../api.ts";
import type { Backend } from "../backend.ts";
import { badField } from "../failures.ts";

/** Agents wrote these files. Even if a browser took one for a page, it could run nothing and would have no origin. */
const INERT = { "Content-Security-Policy": "sandbox; default-src 'none'" };

const root = route("get", "/v1/runs/{id}/files", "listWorkspace", {
  summary: "List a run's workspace.",
  request: { params: RunParams },
  responses: { 200: json(Listing, "Its files and folders.") },
});

const inner = route("get", "/v1/runs/{id}/files/{path}", "readWorkspaceFile", {
  summary: "Read a file, or list a folder, of a run's workspace. `path` may hold slashes.",
  description:
    "Files are served as plain text or as downloads, never as pages. Secret files, `.git`, the data folder and links " +
    "that lead outside are left out of listings, and answer 404.",
  request: { params: RunParams.extend({ path: z.string() }) },
  responses: {
    200: text("A file as text or bytes, or a listing.", "text/plain", "application/octet-stream", "application/json"),
  },
});

/** From the address as it was sent: Hono's own `path` is half decoded. */
function pathOf(c: Context): string {
  try {
    return decodeURIComponent(new URL(c.req.url).pathname.split("/").slice(5).join("/")).replace(/\/$/, "");
  } catch {
    throw badField("path", "its percent-encoding is malformed", "Encode each name with encodeURIComponent.");
  }
}

export function addFileRoutes(api: Api, { workspaces, streams }: Backend): void {
  api.openAPIRegistry.registerPath(root);
  api.openAPIRegistry.registerPath(inner);
  // OpenAPI has no way to say that a parameter spans segments, so the route is bound by hand.
  api.get("/v1/runs/:id/files/*", async (c) => {
    const view = await workspaces.view(c.req.param("id"), {
      showsOtherRuns: mayEverywhere(c.get("permit").caller, "read"),
    });
    const found = await view.open(pathOf(c));
    if ("entries" in found) return c.json(found, 200);
    const type: Record<string, string> = found.isText
      ? { "Content-Type": "text/plain; charset=utf-8" }
      : { "Content-Type": "application/octet-stream", "Content-Disposition": "attachment" };
    return streams.answer(c, { ...INERT, ...type }, found.read);
  });
}
