import { randomUUID } from "node:crypto";
import { ArtelError } from "../../schemas/errors.ts";
import type { Json, Unaddressed } from "../../schemas/types.ts";
import { ownEvents } from "../hosting/child-events.ts";
import { readLog } from "../hosting/read-log.ts";
import { newRunId } from "../hosting/run-id.ts";
import { activeSpan } from "../telemetry/api.ts";
import { asTraceparent } from "../telemetry/ids.ts";
import type { Artel, ArtelOptions } from "./artel.ts";
import type { Backend, Start } from "./backends/backend.ts";
import { inFolder } from "./backends/in-folder.ts";
import { type OpenChanges, wholeChanges } from "./changes/patches.ts";
import { optionsOf } from "./options.ts";
import type { Team } from "./program-team.ts";
import { inLibraryWords } from "./remedies.ts";
import { piecesOf } from "./reply-pieces.ts";
import { partsOf, programOf, type TeamParts } from "./team-parts.ts";

const PAGE_RUNS = 100;

export function distinctParts(teams: readonly unknown[]): TeamParts[] {
  const parts = [...new Set(teams.map(partsOf))];
  const names = parts.map(({ recorded }) => recorded.name);
  const twice = names.find((name, at) => names.indexOf(name) < at);
  if (twice) throw new ArtelError("invalid_team", `Two teams are named "${twice}".`, "Rename one of them.");
  return parts;
}

function startOf(method: "run" | "start", given: unknown): Start {
  const { id = newRunId(), ...rest } = optionsOf(method, given);
  const caller = activeSpan();
  return { ...rest, id, traceparent: caller && asTraceparent(caller) };
}

function methodsOver(backend: Backend): Artel {
  const { runs } = backend;
  const submit = (run: string, command: Unaddressed): Promise<void> =>
    runs.submit({ ...command, id: randomUUID(), run });
  const openChanges = async (run: string, query: { readonly step?: string | undefined }): Promise<OpenChanges> =>
    (await backend.changes()).changes(String(run), query);
  const methods = {
    run: (given) => backend.run(startOf("run", given)),
    async start(given) {
      const start = startOf("start", given);
      await backend.start(start);
      return { id: start.id };
    },
    wait: (run, given) => backend.wait(String(run), optionsOf("wait", given).signal),
    show: (run) => runs.summary(String(run)),
    resume: (run, given) => backend.resume(run, optionsOf("resume", given).team),
    recover: () => backend.recover(),
    answer: (run, question, text) => submit(run, { type: "reply", question, reply: { text } }),
    approve: (run, question, given) =>
      submit(run, { type: "reply", question, reply: { approve: true, ...optionsOf("approve", given) } }),
    deny: (run, question, reason) =>
      submit(run, { type: "reply", question, reply: { approve: false, ...(reason !== undefined && { reason }) } }),
    say: (run, text, given) => backend.say(String(run), { text, ...optionsOf("say", given) }),
    send: (run, name, data: Json = true) => submit(run, { type: "send", ...optionsOf("send", { name, data }) }),
    tell: (run, text, given) => submit(run, { type: "tell", text, ...optionsOf("tell", given) }),
    rework: (run, step, feedback) => submit(run, { type: "rework", step, feedback }),
    async fork(run, given) {
      const { at, id = newRunId(), team } = optionsOf("fork", given);
      await backend.fork(String(run), at, id, team);
      return { id };
    },
    cancel: (run) => backend.cancel(String(run)),
    delete: (run) => runs.delete(String(run)),
    diagnose: async (run) =>
      (await import("../core/diagnosis/index.ts")).diagnose(await readLog(runs, String(run)), run),
    changes: async (run, given) => wholeChanges(await openChanges(run, optionsOf("changes", given))),
    undo: async (run, given) => (await backend.changes()).undo(String(run), optionsOf("undo", given)),
    close: () => runs.close(),
  } satisfies Record<
    Exclude<keyof Artel, "list" | "events" | "patch" | "stream">,
    (run: string, second: string, third: string) => Promise<unknown>
  >;
  const worded = Object.entries(methods).map(([name, method]) => [
    name,
    async (...args: [string, string, string]): Promise<unknown> => {
      try {
        return await method(...args);
      } catch (error) {
        throw inLibraryWords(error);
      }
    },
  ]);
  return {
    ...Object.fromEntries(worded),
    async *list(given) {
      const filter = optionsOf("list", given);
      let cursor: string | undefined;
      do {
        const page = await runs
          .list({ ...filter, limit: PAGE_RUNS, cursor, withChildRuns: true })
          .catch((error) => Promise.reject(inLibraryWords(error)));
        yield* page.runs;
        cursor = page.next;
      } while (cursor !== undefined);
    },
    async *stream(run, given) {
      try {
        yield* piecesOf(run, backend.reply(String(run), optionsOf("stream", given).signal));
      } catch (error) {
        throw inLibraryWords(error);
      }
    },
    async *patch(run, given) {
      try {
        yield* (await openChanges(run, optionsOf("patch", given))).patch();
      } catch (error) {
        throw inLibraryWords(error);
      }
    },
    async *events(run, given) {
      try {
        yield* ownEvents(runs, String(run), optionsOf("events", given));
      } catch (error) {
        throw inLibraryWords(error);
      }
    },
  } as Artel;
}

/**
 * Opens a data folder to run teams in, or a gateway that runs them.
 *
 * @example
 * const artel = await openArtel({ data: ".artel", teams: [team] }); // or { server, token }
 * const { status, output } = await artel.run({ team: "billing", request: "Pay invoice 17." });
 * await artel.close();
 */
export async function openArtel<const Teams extends readonly Team<string, unknown>[] = readonly Team[]>(
  options?: ArtelOptions<Teams>,
): Promise<Artel<Teams>> {
  const { data, teams = [], clock, server, token } = optionsOf("openArtel", options);
  if (server === undefined ? token !== undefined : data !== undefined || clock)
    throw new ArtelError(
      "invalid_request",
      "openArtel takes `data` and `clock`, or `server` and `token`.",
      "Give only one pair.",
    );
  const parts = distinctParts(teams);
  if (server === undefined) {
    const folder = { data: data ?? (process.env.ARTEL_DATA || ".artel"), clock, program: programOf(() => parts) };
    const recorded = parts.map((each) => each.recorded);
    return methodsOver(inFolder(folder, recorded)) as Artel<Teams>;
  }
  const { ServerBackend } = await import("./backends/on-server.ts");
  try {
    return methodsOver(new ServerBackend({ url: server, token })) as Artel<Teams>;
  } catch (error) {
    throw inLibraryWords(error);
  }
}
