// The filters are kept in the address, so Back, a reload and a link all give the same list.
import type { ReactNode } from "react";
import { FailureCode } from "../../../schemas/outcome.ts";
import { type RunEntry, type RunFilter, RunStatus } from "../../../schemas/summary.ts";
import type { Context } from "../../../schemas/types.ts";
import { loadTeams } from "../api/gateway.ts";
import { useResource } from "../api/use-resource.ts";
import { amendQuery, type Route } from "../route.ts";
import { Field } from "../ui/field.tsx";
import { TeamAndWords } from "./team-and-words.tsx";

const MINUTE_MS = 60_000;

/** A key with no value yet fits no run, so a filter that is half typed never finds more than is meant. */
export function contextIn(text: string): Context {
  const pairs = text.split(",").filter((pair) => pair.trim() !== "");
  return Object.fromEntries(
    pairs.map((pair) => {
      const [key = "", ...value] = pair.split("=");
      return [key.trim(), value.join("=").trim()];
    }),
  );
}

export function filterIn({ team, status, q, since, until, error, context = "" }: Route["query"]): RunFilter {
  // The gateway checks the values, and says what is wrong with one.
  return { team, status, q, since, until, error, context: contextIn(context) } as RunFilter;
}

export const picksSome = ({ context = {}, q = "", ...others }: RunFilter): boolean =>
  q.trim() !== "" || Object.keys(context).length > 0 || Object.values(others).some(Boolean);

const setTo =
  (name: string) =>
  ({ target }: { readonly target: { readonly value: string } }): void =>
    amendQuery({ [name]: target.value || undefined });

function localTime(at = ""): string {
  const time = new Date(at);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * MINUTE_MS);
  return shifted.toJSON()?.slice(0, "2030-01-31T09:00".length) ?? "";
}

function TimeField({ label, name, at }: { label: string; name: string; at: string | undefined }): ReactNode {
  return (
    <Field label={label}>
      {(control) => (
        <input
          {...control}
          type="datetime-local"
          max="9999-12-31T23:59"
          value={localTime(at)}
          onChange={({ target }) => amendQuery({ [name]: new Date(target.value).toJSON() ?? undefined })}
        />
      )}
    </Field>
  );
}

/** A cursor of the inbox belongs to its filter, so it is dropped. */
export function ContextFilter({ query }: { readonly query: Route["query"] }): ReactNode {
  return (
    <Field label="Context">
      {(control) => (
        <input
          {...control}
          placeholder="tenant=acme, order=17"
          value={query.context ?? ""}
          onChange={({ target }) => amendQuery({ context: target.value || undefined, after: undefined })}
        />
      )}
    </Field>
  );
}

interface RunFiltersProps {
  readonly query: Route["query"];
  readonly runs: readonly RunEntry[];
}

export function RunFilters({ query, runs }: RunFiltersProps): ReactNode {
  const served = useResource(loadTeams).value?.teams ?? [];
  // A run may be of a team that this server does not have.
  const teams = new Set([
    ...served.map(({ name }) => name),
    ...runs.map(({ team }) => team),
    ...(query.team ? [query.team] : []),
  ]);
  return (
    <>
      <div className="row wrap filters">
        <fieldset className="segments" aria-label="Status">
          {[undefined, ...RunStatus.options].map((status) => (
            <button
              key={status ?? "all"}
              type="button"
              aria-pressed={status === query.status}
              onClick={() => amendQuery({ status })}
            >
              {status ?? "all"}
            </button>
          ))}
        </fieldset>
        <TeamAndWords query={query} teams={teams} label="Filter runs" onChange={amendQuery} />
      </div>
      <div className="more-filters">
        <TimeField label="Started since" name="since" at={query.since} />
        <TimeField label="Started before" name="until" at={query.until} />
        <Field label="Error">
          {(control) => (
            <select {...control} value={query.error ?? ""} onChange={setTo("error")}>
              <option value="">Any, or none</option>
              {FailureCode.options.toSorted().map((code) => (
                <option key={code}>{code}</option>
              ))}
            </select>
          )}
        </Field>
        <ContextFilter query={query} />
      </div>
    </>
  );
}
