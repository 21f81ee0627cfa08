// What grants allow. The gateway enforces it, and the console offers only that.
import { ALL_TEAMS, type Caller, type Grant, Right } from "./access.ts";
import type { Question } from "./question.ts";
import type { RunEntry } from "./summary.ts";

/** Whoever holds `ARTEL_TOKEN`, or reaches a gateway that wants no token. */
export const OPERATOR: Caller = { groups: [], grants: [{ teams: [ALL_TEAMS], may: Right.options, own: false }] };
export const NOBODY: Caller = { sub: "", groups: [], grants: [] };

/** All that decides who may do what to a run. */
export type Ownership = Pick<RunEntry, "team" | "startedBy">;

const covers = ({ teams }: Grant, team: string): boolean => teams.includes(ALL_TEAMS) || teams.includes(team);

export const mayOnRun = ({ sub, grants }: Caller, right: Right, { team, startedBy }: Ownership): boolean =>
  grants.some(
    (grant) =>
      grant.may.includes(right) && covers(grant, team) && (!grant.own || (sub !== undefined && sub === startedBy)),
  );

export const mayStart = ({ grants }: Caller, team: string): boolean =>
  grants.some((grant) => grant.may.includes("start") && covers(grant, team));

export const knowsTeam = ({ grants }: Caller, team: string): boolean => grants.some((grant) => covers(grant, team));

export const maySomewhere = ({ grants }: Caller, right: Right): boolean =>
  grants.some(({ may }) => may.includes(right));

/** On every run of every team. What all teams share takes this. */
export const mayEverywhere = ({ grants }: Caller, right: Right): boolean =>
  grants.some(({ teams, may, own }) => may.includes(right) && teams.includes(ALL_TEAMS) && !own);

export const isAsked = (caller: Caller, { groups = [] }: Pick<Question, "groups">): boolean =>
  caller.sub === undefined || groups.length === 0 || groups.some((group) => caller.groups.includes(group));
