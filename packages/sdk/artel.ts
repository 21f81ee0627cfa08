import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { Changes, Undone } from "../../schemas/api.ts";
import { ArtelError } from "../../schemas/errors.ts";
import type { Event, Reply, Summary } from "../../schemas/types.ts";
import { choices, quote } from "../core/text.ts";
import { newRunId } from "../hosting/run-id.ts";
import type { ChangeService, ReadOptions } from "../hosting/run-service.ts";
import type { Clock } from "../runtime/index.ts";
import { openEmbedded } from "./embedded.ts";
import { optionsOf } from "./options.ts";
import { partsOf, type Team, type TeamParts } from "./program-team.ts";

export interface ArtelOptions {
  /** The data folder. By default `ARTEL_DATA`, or else `.artel`. */
  readonly data?: string;
  readonly teams?: readonly Team[];
  /** For tests: `fakeClock()` of `artel/testing`. */
  readonly clock?: Clock;
}

export interface RunOptions {
  /** The name of one of the teams given to `openArtel`. */
  readonly team: string;
  readonly request: string;
  readonly constraints?: readonly string[];
  /** Pictures, PDFs and text files that are part of the brief: paths, or names with their content. */
  readonly attachments?: readonly (string | { readonly name: string; readonly content: Uint8Array | string })[];
  /** The same id with the same brief continues or returns that run. */
  readonly id?: string;
  /** The folder that tools work in. By default the current one. */
  readonly workspace?: string;
}

/** Every method rejects with an error that has a `code`, and a message with the cause and the remedy. */
export interface Artel {
  /** Resolves when the run has ended, whichever way, or can only wait for a person. */
  run(options: RunOptions): Promise<Summary>;
  /** Goes on from the log. With `team`, the run first takes that team's present definition. */
  resume(run: string, options?: { readonly team?: string }): Promise<Summary>;
  /** Records the reply. A run that is at work takes it up; otherwise `resume` does. */
  answer(run: string, question: string, text: string): Promise<void>;
  approve(run: string, question: string): Promise<void>;
  deny(run: string, question: string, reason?: string): Promise<void>;
  /** Amends the brief or, with `to`, tells one task. On a completed run it is a follow-up, which `resume` carries out. */
  tell(run: string, text: string, options?: { readonly to?: string }): Promise<void>;
  cancel(run: string): Promise<void>;
  events(run: string, options?: ReadOptions): AsyncIterable<Event>;
  /** What the run, or one step, changed in the workspace. */
  changes(run: string, options?: { readonly step?: string }): Promise<Changes>;
  /** Takes an ended run's changes out of the files, or with `redo` puts them back. An overlap rejects as `conflict`. */
  undo(run: string, options?: { readonly redo?: boolean }): Promise<Undone>;
  /** Stops all work, and leaves every run resumable. */
  close(): Promise<void>;
}

function byName(teams: readonly Team[]): Map<string, TeamParts> {
  const named = new Map(teams.map((team) => [team.name, partsOf(team)]));
  const twice = teams.find((team) => named.get(team.name) !== partsOf(team));
  if (twice) throw new ArtelError("invalid_team", `Two teams are named "${twice.name}".`, "Rename one of them.");
  return named;
}

/**
 * Opens a data folder to run teams in.
 *
 * @example
 * const artel = await openArtel({ data: ".artel", teams: [team] });
 * const { status, output } = await artel.run({ team: "billing", request: "Pay invoice 17." });
 * await artel.close();
 */
export async function openArtel(options?: ArtelOptions): Promise<Artel> {
  const { data: folder = process.env.ARTEL_DATA || ".artel", teams = [], clock } = optionsOf("openArtel", options);
  const data = resolve(folder);
  const named = byName(teams);
  const runs = openEmbedded({
    data,
    clock,
    program: {
      tool: (team, name) => named.get(team.name)?.tools.get(name),
      model: (team, name) => named.get(team.name)?.models.get(name),
    },
  });
  const teamOf = (name: string): TeamParts["recorded"] => {
    const team = named.get(name)?.recorded;
    if (!team)
      throw new ArtelError(
        "not_found",
        `openArtel was given no team ${quote(name)}.`,
        choices(name, [...named.keys()]),
      );
    return team;
  };
  const reply = (run: string, question: string, given: Reply): Promise<void> =>
    runs.submit({ type: "reply", id: randomUUID(), run, question, reply: given });
  const changes = async (): Promise<ChangeService> =>
    new (await import("../changes/run-changes.ts")).RunChanges(runs, { data });
  return {
    async run(given) {
      const { team, id = newRunId(), workspace, attachments: files, ...brief } = optionsOf("run", given);
      const attachments = files && (await (await import("./attachments.ts")).readAttachments(files));
      const start = { ...brief, attachments, team: teamOf(team), workspace: resolve(workspace) };
      return runs.host.work({ type: "start", id: randomUUID(), run: id, ...start });
    },
    async resume(run, given) {
      const { team } = optionsOf("resume", given);
      return runs.host.work({
        type: "resume",
        id: randomUUID(),
        run,
        ...(team !== undefined && { team: teamOf(team) }),
      });
    },
    answer: (run, question, text) => reply(run, question, { text }),
    approve: (run, question) => reply(run, question, { approve: true }),
    deny: (run, question, reason) => reply(run, question, { approve: false, ...(reason !== undefined && { reason }) }),
    tell: async (run, text, given) =>
      runs.submit({ type: "tell", id: randomUUID(), run, text, ...optionsOf("tell", given) }),
    cancel: (run) => runs.submit({ type: "cancel", id: randomUUID(), run }),
    async *events(run, given) {
      yield* runs.events(String(run), optionsOf("events", given));
    },
    changes: async (run, given) => (await changes()).changes(String(run), optionsOf("changes", given).step),
    undo: async (run, given) => (await changes()).undo(String(run), optionsOf("undo", given)),
    close: () => runs.close(),
  };
}
