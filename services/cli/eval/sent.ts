import type { RunState } from "../../../packages/core/index.ts";
import { kindOf } from "../../../packages/core/kinds/index.ts";
import { everyRole, withItsTeams } from "../../../packages/core/team/child-teams.ts";
import { choices, quote } from "../../../packages/core/text.ts";
import type { Case } from "../../../schemas/cases.ts";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Trial } from "../../../schemas/trial.ts";
import type { Team } from "../../../schemas/types.ts";

/** A misspelt name would make every wait time out, and a case about that pass. */
export function refuseUnawaited(cases: readonly Case[], teams: readonly Team[]): void {
  // What a lead waits for is known only once it has planned.
  if (teams.flatMap(everyRole).some(({ delegates }) => delegates.length > 0)) return;
  const names = [...new Set(teams.flatMap(namesOf))];
  for (const given of cases) {
    const name = Object.keys(given.sent).find((each) => !names.includes(each));
    if (name === undefined) continue;
    throw new ArtelError(
      "invalid_request",
      `The case ${quote(given.name)} sends ${quote(name)}, which no step waits for.`,
      names.length > 0 ? choices(name, names) : 'Remove it from "sent".',
    );
  }
}

const namesOf = (top: Team): string[] =>
  withItsTeams(top).flatMap((team) => (team.plan ?? []).flatMap((step) => kindOf(step, team).dataName?.(step) ?? []));

/** The case's own data, and else what the earlier run was sent. That comes too late for the same waits as it did then. */
export function sentIn({ sent: own }: Case, past: RunState | undefined): Pick<Trial, "sent" | "timedOut"> {
  const ofRun = [...(past?.sent ?? [])].map(([name, { data }]) => [name, data]);
  const all: Case["sent"] = { ...past?.context.trial?.sent, ...Object.fromEntries(ofRun), ...own };
  const sent = Object.entries(all).filter(([, data]) => data !== null);
  if (sent.length === 0) return {};
  const late = (past?.steps ?? []).filter(({ kind, step, result, isPassedOver }) => {
    const name = kind.dataName?.(step);
    return name !== undefined && !Object.hasOwn(own, name) && !isPassedOver && result?.output === null;
  });
  return { sent: Object.fromEntries(sent), timedOut: late.map(({ id }) => id) };
}
