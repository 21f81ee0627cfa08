import { changesAsJson } from "../../../packages/sdk/changes/patches.ts";
import { ChangeReview, Changes, ChangesQuery, PATCH_TYPE, Undone, UndoRequest } from "../../../schemas/api.ts";
import { type Api, body, json, RunParams, route } from "../api.ts";
import type { Backend } from "../backend.ts";
import { commandIdOf, KeyHeader } from "../idempotency.ts";

const show = route("get", "/v1/runs/{id}/changes", "showChanges", {
  summary: "Read what a run, or one of its steps, changed in the workspace.",
  description: "Secret files are left out. A patch is sent as it is made, so it counts as a stream.",
  request: { params: RunParams, query: ChangesQuery },
  responses: {
    200: {
      description: "The files, and a patch for `git apply`. With `only`, one of the two, or its form for reading.",
      content: {
        "application/json": { schema: Changes.partial({ patch: true }).or(ChangeReview) },
        [PATCH_TYPE]: { schema: { type: "string" } },
      },
    },
  },
});

const undo = route("post", "/v1/runs/{id}/undo", "undoRun", {
  summary: "Take an ended run's changes out of its files, or with `redo` put them back. An overlap is 409.",
  description: "With `last`, it takes back only the latest follow-up. A run that has not ended is 409 too.",
  request: { headers: KeyHeader, params: RunParams, body: { ...body(UndoRequest), required: false } },
  responses: { 200: json(Undone, "The files that were written.") },
});

export function addChangeRoutes(api: Api, { changes, streams }: Backend): void {
  api.openapi(show, async (c) => {
    const { only, ...query } = c.req.valid("query");
    const { id } = c.req.valid("param");
    if (only === "review") return c.json(await changes.review(id, query), 200);
    if (only === "diff") return streams.answer(c, { "Content-Type": PATCH_TYPE }, await changes.diff(id, query));
    const found = await changes.changes(id, query);
    if (only === "files") return c.json({ files: found.files, notes: found.notes }, 200);
    if (only === "patch") return streams.answer(c, { "Content-Type": PATCH_TYPE }, found.patch);
    return streams.answer(c, { "Content-Type": "application/json" }, () => changesAsJson(found));
  });
  api.openapi(undo, async (c) => {
    const { id } = c.req.valid("param");
    const { redo = false, last } = c.req.valid("json");
    const command = commandIdOf(c.req.valid("header"), id, { type: "undo", redo, last: last || undefined });
    return c.json(await changes.undo(id, { redo, last, command, by: c.get("permit").caller.sub }), 200);
  });
}
