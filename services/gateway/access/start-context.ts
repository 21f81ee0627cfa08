import { quote } from "../../../packages/core/text.ts";
import { ANY_VALUE, type Caller, type Grant } from "../../../schemas/access.ts";
import type { Context } from "../../../schemas/context.ts";
import { allowsContext, allowsKey, fixedBy, grantsToStart } from "../../../schemas/rights.ts";
import { forbidden } from "./forbidden.ts";

/** What the caller would need in order to start a run with this context, which the grant does not allow. */
function lackOf(grant: Grant, given: Context): string {
  const rules = Object.entries(grant.context ?? {}).flatMap(([key, rule]) =>
    rule === ANY_VALUE ? [] : { key, ...rule },
  );
  const missing = rules.find(({ value }) => value === undefined);
  if (missing) return `a token whose claim ${quote(missing.claim)} is one text or whole number`;
  const changed = rules.find(({ key, value }) => Object.hasOwn(given, key) && given[key] !== value);
  if (changed)
    return `a token whose claim ${quote(changed.claim)} has the value that you gave for ${quote(changed.key)}`;
  const key = Object.keys(given).find((each) => !allowsKey(grant, each));
  return `a grant that allows the key ${quote(key ?? "")} in a run's context`;
}

/** The context of a run that the caller starts: what they gave, and what their grant fixes. */
export function contextToStart(caller: Caller, team: string, given: Context | undefined): Context | undefined {
  const grants = grantsToStart(caller, team);
  const [closest] = grants;
  if (!closest) throw forbidden(caller, `"start" on the team ${quote(team)}`);
  for (const grant of grants) {
    const context = { ...fixedBy(grant), ...given };
    if (allowsContext(grant, context)) return Object.keys(context).length > 0 ? context : given;
  }
  throw forbidden(caller, lackOf(closest, given ?? {}));
}
