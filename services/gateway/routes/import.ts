import { alreadyThere, importWarning, readImport, rehome } from "../../../packages/hosting/importing.ts";
import { Imported, ImportRequest } from "../../../schemas/api.ts";
import { type Api, body, json, route } from "../api.ts";
import type { Backend } from "../backend.ts";

const take = route("post", "/v1/runs/import", "importRun", {
  summary: "Take in a run's events. It gets this server's team of the same name, and a fresh workspace.",
  description:
    "`events` are the lines of its log. It gets a `run.forked` at the end. A taken id is 409. " +
    "A damaged log, or a team that does not fit, is 400.",
  request: { body: body(ImportRequest) },
  responses: { 201: json(Imported, "The run, which does no work until it gets a command.") },
});

export function addImportRoutes(api: Api, { runs, teams, workspaces, ready }: Backend): void {
  api.openapi(take, async (c) => {
    const { events, state } = readImport(c.req.valid("json").events);
    const { id } = state;
    const team = await teams.named(state.team.name);
    // While the log is away, each retry would leave a folder behind.
    await ready();
    const isNew = await workspaces.start(id, team, [], async (folder) => runs.import(rehome(events, team, folder)));
    if (!isNew) throw alreadyThere(id);
    return c.json({ id, warning: importWarning(state) }, 201, { Location: `/v1/runs/${id}` });
  });
}
