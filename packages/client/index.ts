import { Accepted, API_CAPS, ChangeList, PATCH_TYPE, type StartRequest, Undone } from "../../schemas/api.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { RunPage, Summary } from "../../schemas/summary.ts";
import type { Command, CommandOf, Signal } from "../../schemas/types.ts";
import type { ForkRequest } from "../core/index.ts";
import { Listeners } from "../hosting/listeners.ts";
import type { ChangeService, RunService } from "../hosting/run-service.ts";
import { Connection, path, type RemoteOptions } from "./connection.ts";
import { EventReader } from "./events.ts";

type Named = { readonly name: string };
type RemoteCommand = Command | (Omit<CommandOf<"resume">, "team"> & { readonly team?: Named | undefined });

/** A gateway takes teams only from its own folder, so of a team in a command or a fork only the name is sent. */
export interface RemoteRuns extends RunService, ChangeService {
  /** Resolves with the run's id once it is durable. */
  start(request: StartRequest, traceparent?: string): Promise<string>;
  submit(command: RemoteCommand): Promise<void>;
  fork(request: Omit<ForkRequest, "team"> & { readonly team?: Named | undefined }): Promise<void>;
}

function requestOf(command: RemoteCommand): [path: string, body: object] {
  const run = path`/v1/runs/${command.run}`;
  switch (command.type) {
    case "start": {
      const { run: id, team, request, constraints, context } = command;
      return ["/v1/runs", { id, team: team.name, request, constraints, context }];
    }
    case "reply":
      return [run + path`/questions/${command.question}`, command.reply];
    case "expire":
    case "notified":
    case "undo":
      throw new Error(`A gateway sends ${command.type} by itself.`);
    case "cancel":
      return [`${run}/cancel`, {}];
    case "resume":
      return [`${run}/resume`, { team: command.team?.name }];
    case "tell":
      return [`${run}/tell`, { text: command.text, to: command.to }];
    case "rework":
      return [`${run}/rework`, { step: command.step, feedback: command.feedback }];
  }
}

/** The runs of a gateway. Signals of a run arrive while its events are being followed. */
export function connectRemote(options: RemoteOptions): RemoteRuns {
  const connection = new Connection(options);
  const listeners = new Listeners<Signal>();
  const closing = new AbortController();
  const post = async (path: string, body: object): Promise<string> =>
    (await connection.json(Accepted, "POST", path, body)).id;

  const events: RunService["events"] = (run, options = {}) => {
    const signal = options.signal ? AbortSignal.any([options.signal, closing.signal]) : closing.signal;
    return new EventReader(connection, run, { ...options, signal }, listeners);
  };

  return {
    events,
    onSignal: (run, listener) => listeners.add(run, listener),
    start: async (request, traceparent) =>
      (await connection.json(Accepted, "POST", "/v1/runs", request, traceparent ? { traceparent } : {})).id,
    submit: async (command) => void (await post(...requestOf(command))),
    summary: async (run) => connection.json(Summary, "GET", path`/v1/runs/${run}`),
    delete: async (run) => void (await connection.send("DELETE", path`/v1/runs/${run}`)),
    undo: async (run, { redo, last } = {}) =>
      connection.json(Undone, "POST", path`/v1/runs/${run}/undo`, { redo, last }),
    close: async () => closing.abort(),

    async changes(run, { step } = {}) {
      const address = (only: string): string =>
        `${path`/v1/runs/${run}/changes`}?${new URLSearchParams({ ...(step !== undefined && { step }), only })}`;
      const list = await connection.json(ChangeList, "GET", address("files"));
      return { ...list, patch: () => connection.bytes(address("patch"), PATCH_TYPE, closing.signal) };
    },

    list({ limit, context = {}, ...rest }) {
      const query = new URLSearchParams({ limit: String(Math.min(limit, API_CAPS.pageEntries)) });
      for (const [key, value] of Object.entries(rest)) if (value !== undefined) query.set(key, value);
      for (const [key, value] of Object.entries(context)) query.set(`context.${key}`, value);
      return connection.json(RunPage, "GET", `/v1/runs?${query}`);
    },

    async workspace(run) {
      const problem = `The workspace of run ${run} lies on the server.`;
      throw new ArtelError("invalid_request", problem, `Read its files at /v1/runs/${run}/files.`);
    },

    async import(events) {
      const bytes = Buffer.byteLength(JSON.stringify({ events }));
      if (bytes > API_CAPS.bodyBytes) {
        const problem = `Nothing was imported: the log has ${bytes} bytes, and a server takes ${API_CAPS.bodyBytes}.`;
        throw new ArtelError("invalid_request", problem, "Import it into a data folder.");
      }
      await post("/v1/runs/import", { events });
    },

    async fork({ from, at, id, team, workspace }) {
      if (workspace !== undefined)
        throw new ArtelError("invalid_request", "A server chooses the workspace of a fork.", "Leave the folder out.");
      await post(path`/v1/runs/${from}/fork`, { at, id, team: team?.name });
    },
  };
}
