import { Command } from "../../schemas/commands.ts";
import { ArtelError, hasCode } from "../../schemas/errors.ts";
import { RunId } from "../../schemas/names.ts";
import { firstIssue } from "../../schemas/read-event.ts";
import { decide, type RunState, stepOfChildRun } from "../core/index.ts";
import { refuseUnseen, refuseWithoutTenant } from "../core/run/commands/start.ts";
import { quote } from "../core/text.ts";
import { systemClock } from "../runtime/clock.ts";
import { ruleEnvOf } from "../runtime/rule-env.ts";

export const busy = (run: string, pid: string): ArtelError =>
  new ArtelError(
    "run_busy",
    `Run ${run} is owned by the live process ${pid}.`,
    "Stop that process first, or watch the run.",
    { means: [{ action: "follow", run }] },
  );

export const notEnded = (run: string): ArtelError =>
  new ArtelError("conflict", `Run ${run} has not ended.`, "Cancel it first.", { means: [{ action: "cancel", run }] });

/** For what can be done only to a whole run. `state` is what was read under that id. */
export function refuseChildRun(state: RunState | undefined, id: string): void {
  const step = state && stepOfChildRun(state, id);
  if (!step) return;
  throw new ArtelError(
    "conflict",
    `Run ${id} is the step ${quote(step.id)} of run ${state.id}, and this can be done only through that run.`,
    `Name run ${state.id} in its place. There, its steps are named ${step.id}.STEP.`,
    { means: [{ action: "show", run: state.id }] },
  );
}

export const keptForChild = (id: string, holder: string): ArtelError =>
  new ArtelError("conflict", `The id ${id} is kept for a child run of ${holder}.`, "Choose another id.");

export const outsideChildRun = (child: string, question: string): ArtelError =>
  new ArtelError(
    "not_found",
    `Run ${child} has no open question ${quote(question)}.`,
    "Its summary lists the open ones.",
  );

export const idTaken = (run: string): ArtelError =>
  new ArtelError("conflict", `Run ${run} exists.`, "Choose another id for the fork.");

export const ofOtherTeam = (run: string, team: string): ArtelError =>
  new ArtelError("conflict", `Run ${run} exists with another team, ${quote(team)}.`, "Choose another id.");

export const badCursor = (): ArtelError =>
  new ArtelError("invalid_request", "That cursor is not one of this list.", "Pass the `next` of the page before.");

export const isDamage = (error: unknown): boolean => hasCode(error, "log_damaged");

/** Whether the command would change the run. Throws what the run would refuse it with. */
export const wouldChange = (state: RunState, command: Command, acceptedMs?: number): boolean =>
  decide(state, command, { ...ruleEnvOf(systemClock), acceptedMs }).length > 0;

export function assertValid(command: Command): void {
  const { error } = Command.safeParse(command, { jitless: true });
  if (error) {
    const problem = `That cannot be accepted: ${firstIssue(error).replace(/^run:/, "id:")}.`;
    throw new ArtelError("invalid_request", problem, "Correct it and try again.");
  }
  if (command.type !== "start") return;
  refuseUnseen(command);
  refuseWithoutTenant(command);
}

export function assertForkId(id: string): void {
  const { error } = RunId.safeParse(id);
  if (error)
    throw new ArtelError("invalid_request", `The fork's id is not valid: ${firstIssue(error)}.`, "Choose another id.");
}
