import { RunState } from "../../../packages/core/index.ts";
import { choices } from "../../../packages/core/text.ts";
import { readLog } from "../../../packages/hosting/read-log.ts";
import { newRunId, runIdFor } from "../../../packages/hosting/run-id.ts";
import { Accepted, ForkRequest, PageQuery, StartRequest } from "../../../schemas/api.ts";
import { Context } from "../../../schemas/context.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { firstIssue } from "../../../schemas/read-event.ts";
import { RunPage, Summary } from "../../../schemas/summary.ts";
import { type Api, body, json, RunParams, route } from "../api.ts";
import type { Backend } from "../backend.ts";
import { badField } from "../failures.ts";
import { commandIdOf, KeyHeader } from "../idempotency.ts";
import { startRun } from "../start-run.ts";

const start = route("post", "/v1/runs", "startRun", {
  summary: "Start a run. The same id and brief again is harmless; another brief or team is 409.",
  description: [
    "The run works in `WORKSPACES/ID`, or in `WORKSPACES/ID~SUFFIX` if that name was taken. The folder gets the",
    "team's `files`, and then the request's. It becomes a git repository if the team has `commit` or isolated roles.",
    "After a 503 it stays, since the start may have reached the log.",
    "",
    "These paths in `files` are 400, in upper or lower case:",
    "",
    "- One of the team's `files`, or what a link among them leads to.",
    "- One in `.git` or under `protect`, or that a role names in `include`.",
    "- One that a command of the team runs, even if the team lacks it. In `[python3, refund.py, order.json]` that is",
    "  `refund.py`, and `order.json` is free.",
    "- If a command has `env`, the network or no sandbox: code and build files beside its program or at the top, and",
    "  folders of modules, such as `json.py`, `package.json`, `Makefile` and `node_modules/`.",
    "- If a role is an outside `command`: what such agents read by themselves, such as `AGENTS.md`, `CLAUDE.md` and",
    "  `.mcp.json`, and any hidden folder.",
    "",
    "A fork or a resume is also 400 if its new team rules out one of the files that the run's request brought.",
  ].join("\n"),
  request: { headers: KeyHeader, body: body(StartRequest) },
  responses: { 202: json(Accepted, "The run is durable.") },
});

const list = route("get", "/v1/runs", "listRuns", {
  summary: "List runs, newest first, each before its child runs. Beside these filters it takes `context.KEY=VALUE`.",
  description: "An unknown filter is 400. On Kafka, a filter leaves out a run that no worker has taken yet.",
  request: { query: PageQuery },
  responses: { 200: json(RunPage, "One page. `next` is the cursor of the following one.") },
});

const show = route("get", "/v1/runs/{id}", "showRun", {
  summary: "Read a run's summary.",
  request: { params: RunParams },
  responses: { 200: json(Summary, "The run as it stands.") },
});

const fork = route("post", "/v1/runs/{id}/fork", "forkRun", {
  summary: "Make a run that shares this one's events up to `at`, in a new workspace with the files as they were then.",
  description: [
    "Ignored files are not recorded, so they are copied as they are now, to the places that they had then. Outside a",
    "repository, so are a person's own edits. Links and launchers that name the original folder, such as a virtual",
    "environment's, are made to name the copy. The files that the request brought are still not read as instructions.",
    "",
    "A run from the command line keeps its own folder. Its fork gets a copy of at most 200,000 files and 2 GB, with a",
    "new repository and no secret files. If `--workspaces` lies inside that folder, the copy goes under `forks/` in",
    "the data folder.",
  ].join("\n"),
  request: { headers: KeyHeader, params: RunParams, body: body(ForkRequest) },
  responses: { 201: json(Accepted, "The new run, which works once it is resumed.") },
});

const erase = route("delete", "/v1/runs/{id}", "deleteRun", {
  summary: "Erase a run that has ended, and a workspace that was made for it, unless another run works there.",
  description:
    "Like `retain`, it erases only a folder that the log says Artel made. One that you named with `--workspace` or " +
    "`--restore` stays, and so does that of a damaged run.",
  request: { params: RunParams },
  responses: { 204: { description: "It is gone." } },
});

/** A misspelt filter would find every run. */
function refuseUnknownFilter(query: Record<string, string>): void {
  const known = Object.keys(PageQuery.shape);
  const unknown = Object.keys(query).find((name) => !known.includes(name) && !name.startsWith("context."));
  if (unknown !== undefined)
    throw badField(unknown, "there is no such filter", choices(unknown, [...known, "context.KEY"]));
}

function contextIn(query: Record<string, string>): Context {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    name.startsWith("context.") ? [[name.slice("context.".length), value]] : [],
  );
  const { data, error } = Context.safeParse(Object.fromEntries(pairs));
  if (error) throw badField("context", firstIssue(error), "Write it like context.tenant=acme.");
  return data;
}

export function addRunRoutes(api: Api, backend: Backend): void {
  const { runs, teams, workspaces } = backend;

  api.openapi(start, async (c) => {
    const key = c.req.valid("header")["idempotency-key"];
    const origin = { route: start.path, headers: c.req.header(), key, permit: c.get("permit") };
    const id = await startRun(backend, c.req.valid("json"), origin);
    return c.json({ id }, 202, { Location: `/v1/runs/${id}` });
  });

  api.openapi(list, async (c) => {
    refuseUnknownFilter(c.req.query());
    const filter = { ...c.req.valid("query"), context: contextIn(c.req.query()) };
    return c.json(await c.get("permit").list({ ...filter, withChildRuns: true }), 200);
  });

  api.openapi(show, async (c) => c.json(await c.get("permit").summary(c.req.valid("param").id), 200));

  api.openapi(fork, async (c) => {
    const { id: from } = c.req.valid("param");
    const header = c.req.valid("header");
    const asked = c.req.valid("json");
    const key = header["idempotency-key"];
    const command = commandIdOf(header, from, { type: "fork", ...asked });
    const permit = c.get("permit");
    const { at, id = key ? runIdFor(permit.ownKey(`${from} ${key}`)) : newRunId(), team: name } = asked;
    await permit.demandFork(from, at, name);
    await permit.demandId(id);
    const team = name === undefined ? undefined : await teams.named(name);
    await workspaces.fork({ from, at, id, team, command, by: permit.caller.sub }).catch(async (error) => {
      await permit.demandId(id);
      if (!command || !hasCode(error, "conflict")) throw error;
      // The conflict need not be that the id is taken.
      const events = await readLog(runs, id).catch((unread) =>
        Promise.reject(hasCode(unread, "not_found") ? error : unread),
      );
      if (!RunState.from(events).commands.has(command)) throw error;
    });
    return c.json({ id }, 201, { Location: `/v1/runs/${id}` });
  });

  api.openapi(erase, async (c) => {
    await workspaces.delete(c.req.valid("param").id);
    return c.body(null, 204);
  });
}
