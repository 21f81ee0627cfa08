// What grants allow. The gateway enforces it, and the console offers only that.
import { ALL_TEAMS, ANY_VALUE, type Caller, type Grant, Right } from "./access.ts";
import { A2A_CONTEXT_KEY, type Context } from "./context.ts";
import type { Question } from "./question.ts";
import type { RunEntry } from "./summary.ts";

/** Whoever holds `ARTEL_TOKEN`, or reaches a gateway that wants no token. */
export const OPERATOR: Caller = { groups: [], grants: [{ teams: [ALL_TEAMS], may: Right.options, own: false }] };
export const NOBODY: Caller = { sub: "", groups: [], grants: [] };

/** All that decides who may do what to a run. */
export type Ownership = Pick<RunEntry, "team" | "startedBy" | "context">;

const covers = ({ teams }: Grant, team: string): boolean => teams.includes(ALL_TEAMS) || teams.includes(team);

/** The values that a grant fixes. Undefined if the token lacks one of them, and then the grant reaches no run. */
export function fixedBy({ context = {} }: Grant): Context | undefined {
  const fixed: Context = {};
  for (const [key, rule] of Object.entries(context)) {
    if (rule === ANY_VALUE) continue;
    if (rule.value === undefined) return undefined;
    fixed[key] = rule.value;
  }
  return fixed;
}

function reaches(grant: Grant, context: Context): boolean {
  const fixed = fixedBy(grant);
  return fixed !== undefined && Object.entries(fixed).every(([key, value]) => context[key] === value);
}

export const allowsKey = ({ own, context }: Grant, key: string): boolean =>
  key === A2A_CONTEXT_KEY || (context ? Object.hasOwn(context, key) : !own);

/** Whether a run that is started under the grant could have just this context. */
export const allowsContext = (grant: Grant, context: Context): boolean =>
  reaches(grant, context) && Object.keys(context).every((key) => allowsKey(grant, key));

export const mayOnRun = (
  { sub, grants }: Caller,
  right: Right,
  { team, startedBy, context = {} }: Ownership,
): boolean =>
  grants.some(
    (grant) =>
      grant.may.includes(right) &&
      covers(grant, team) &&
      (!grant.own || (sub !== undefined && sub === startedBy)) &&
      reaches(grant, context),
  );

const countFixed = ({ context = {} }: Grant): number =>
  Object.values(context).filter((rule) => rule !== ANY_VALUE).length;

/** Those that fix the most keys come first, so that a second, wider grant does not cost a run its tenant. */
export const grantsToStart = ({ grants }: Caller, team: string): Grant[] =>
  grants
    .filter((grant) => grant.may.includes("start") && covers(grant, team))
    .sort((a, b) => countFixed(b) - countFixed(a));

export const mayStart = (caller: Caller, team: string): boolean => grantsToStart(caller, team).length > 0;

/** For a run that exists, whose context cannot change. */
export const mayGiveRunTo = (caller: Caller, team: string, context: Context = {}): boolean =>
  grantsToStart(caller, team).some((grant) => allowsContext(grant, context));

export const knowsTeam = ({ grants }: Caller, team: string): boolean => grants.some((grant) => covers(grant, team));

export const readsTeam = ({ grants }: Caller, team: string): boolean =>
  grants.some((grant) => grant.may.includes("read") && covers(grant, team));

export const maySomewhere = ({ grants }: Caller, right: Right): boolean =>
  grants.some(({ may }) => may.includes(right));

/** On every run of every team. What all teams share takes this. */
export const mayEverywhere = ({ grants }: Caller, right: Right): boolean =>
  grants.some(({ teams, may, own, context }) => may.includes(right) && teams.includes(ALL_TEAMS) && !own && !context);

/** Whether a question for these groups is one for a member of those. */
export const isFor = (groups: readonly string[], memberOf: readonly string[]): boolean =>
  groups.length === 0 || groups.some((group) => memberOf.includes(group));

export const isAsked = (caller: Caller, { groups = [] }: Pick<Question, "groups">): boolean =>
  caller.sub === undefined || isFor(groups, caller.groups);

export const mayReplyTo = (caller: Caller, run: Ownership, question: Pick<Question, "groups">): boolean =>
  mayOnRun(caller, "reply", run) && isAsked(caller, question);

/** How many of a run's open questions the caller may reply to. */
export function countAskedOf(caller: Caller, run: RunEntry): number {
  const { openQuestions, askedOf = [{ groups: [], count: openQuestions }] } = run;
  return askedOf.reduce((sum, each) => sum + (mayReplyTo(caller, run, each) ? each.count : 0), 0);
}
