import { ArtelError, hasCode, messageOf } from "../../schemas/errors.ts";
import { nestsDeeperThan } from "../../schemas/json.ts";
import { RunId } from "../../schemas/names.ts";
import { firstIssue, readEvent } from "../../schemas/read-event.ts";
import type { Event, Team } from "../../schemas/types.ts";
import { whyUnrunnable } from "../core/checks/check-team.ts";
import { forkRun, RunState, statusOf } from "../core/index.ts";
import { waitsOf } from "../core/state/wait.ts";
import { hasCompensations } from "../core/task/compensating.ts";
import { guardedTools } from "../core/team/guarded.ts";
import { systemClock } from "../runtime/clock.ts";
import { ruleEnvOf } from "../runtime/rule-env.ts";

/** Below what a command on Kafka may have, so that both logs take the same files. */
const MAX_NESTING_LEVELS = 500;

const reasonOf = (error: unknown): string => (error instanceof ArtelError ? error.problem : `${messageOf(error)}.`);

/** The fault lies in what was given, and not in the log that takes it. */
export function notImportable(error: unknown): ArtelError {
  const problem = `Nothing was imported. ${reasonOf(error)}`;
  if (hasCode(error, "log_too_new")) return new ArtelError("invalid_request", problem, "Upgrade Artel to import it.");
  return new ArtelError("invalid_request", problem, "Export the whole run again, with no filter.", {
    means: [{ action: "export" }],
  });
}

export const alreadyThere = (run: string): ArtelError =>
  new ArtelError("conflict", `Nothing was imported: run ${run} exists.`, "To replace it, delete it first.");

/** Checks that the values are the events of one run, from its start and without a gap. */
export function readImport(values: readonly unknown[]): { events: Event[]; state: RunState } {
  try {
    if (nestsDeeperThan(values, MAX_NESTING_LEVELS)) throw new Error(`It nests over ${MAX_NESTING_LEVELS} levels deep`);
    const events = values.map((value, index) => readEvent(value, () => `event ${index + 1}`));
    const state = RunState.from(events);
    const { error } = RunId.safeParse(state.id);
    if (error) throw new Error(`The run's id is not valid: ${firstIssue(error)}`);
    const problem = whyUnrunnable(state.team);
    if (problem) throw new Error(`Its team cannot run (${problem})`);
    return { events, state };
  } catch (error) {
    throw notImportable(error);
  }
}

export function importWarning(state: RunState): string | undefined {
  if (state.hasEnded) return undefined;
  const stop = hasCompensations(state)
    ? "to cancel it as it is would take back the calls that this one relies on. Resume it with a team that has no `compensate`, and then cancel it. Check"
    : "cancel it, and check";
  return `Run ${state.id} has not ended at event ${state.seq}, where this log stops. The original can still act: ${stop} that it did nothing after that event, before you go on with this one.`;
}

/**
 * A copy that could act by itself might repeat what its original does, or take that back, so it is a fork. One that
 * waits only for a person is not.
 */
export function asCopy(events: readonly Event[], state: RunState): readonly Event[] {
  const mayGoOn = statusOf(state) === "running" || waitsOf(state).some(({ ofStep }) => ofStep);
  const mayRepeat = mayGoOn && guardedTools(state.team).length > 0;
  if (state.isDormant || !(mayRepeat || hasCompensations(state))) return events;
  const request = { from: state.id, id: state.id, at: state.seq, command: `import ${state.seq}` };
  return forkRun(events, request, ruleEnvOf(systemClock)).events;
}

/**
 * The log as a server keeps it. The team and the workspace are replaced in every event, since a fork from an earlier
 * point would bring the log's own back. It ends as a fork does, and so rests until someone sets it going.
 */
export function rehome(events: readonly Event[], team: Team, workspace: string): Event[] {
  const replaced = events.map((event): Event => {
    if (event.type === "run.started") return { ...event, data: { ...event.data, team, workspace, uploads: undefined } };
    if (event.type === "run.team_changed") return { ...event, data: { ...event.data, team } };
    return event.type === "run.forked" ? { ...event, data: { ...event.data, workspace } } : event;
  });
  const { run: id, seq: at } = events.at(-1) as Event;
  const request = { from: id, id, at, team, workspace, isRestored: true, isMade: true, command: `import ${at}` };
  // Only beside the log's own team can it be told what the new one lacks.
  forkRun(events, request, ruleEnvOf(systemClock));
  try {
    return forkRun(replaced, request, ruleEnvOf(systemClock)).events;
  } catch (error) {
    const problem = `This server's team "${team.name}" does not fit the events of run ${id}. ${reasonOf(error)}`;
    throw new ArtelError("invalid_team", problem, "Give the server the team that the run had.");
  }
}
