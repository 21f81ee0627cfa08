import type { ReactNode } from "react";
import { ANY_VALUE, type Caller } from "../../../schemas/access.ts";
import { CAPS } from "../../../schemas/caps.ts";
import { fixedBy, grantsToStart } from "../../../schemas/rights.ts";
import type { Context } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { Field } from "../ui/field.tsx";

/** The keys that the caller's grants name for this team, each with the values to choose from, or none if it is free. */
function choicesOf(caller: Caller, team: string): Map<string, string[] | undefined> {
  const rules = grantsToStart(caller, team)
    .filter((grant) => fixedBy(grant) !== undefined)
    .flatMap(({ context = {} }) => Object.entries(context));
  const choices = new Map<string, string[] | undefined>();
  for (const [key, rule] of rules) {
    const values = choices.has(key) ? choices.get(key) : [];
    const isFree = rule === ANY_VALUE || values === undefined;
    choices.set(key, isFree ? undefined : [...new Set([...values, rule.value ?? ""])]);
  }
  return choices;
}

const fieldName = (key: string): string => `context.${key}`;

/** What was typed or chosen. The gateway adds the values that are fixed. */
export function contextIn(field: (name: string) => string, caller: Caller, team: string): Context {
  const pairs = [...choicesOf(caller, team).keys()].map((key) => [key, field(fieldName(key)).trim()]);
  return Object.fromEntries(pairs.filter(([, value]) => value !== ""));
}

function ContextField({ name, values }: { readonly name: string; readonly values: string[] | undefined }): ReactNode {
  if (values === undefined)
    return (
      <Field label={name} hint="Optional. Part of the run's context, which tools get and no model does.">
        {(control) => (
          <input {...control} name={fieldName(name)} maxLength={CAPS.contextValueChars} autoComplete="off" />
        )}
      </Field>
    );
  return (
    <Field label={name} hint="From your sign-in.">
      {(control) =>
        values.length === 1 ? (
          <input {...control} value={values[0]} readOnly />
        ) : (
          <select {...control} name={fieldName(name)}>
            {values.map((value) => (
              <option key={value}>{value}</option>
            ))}
          </select>
        )
      }
    </Field>
  );
}

export function ContextFields({ team }: { readonly team: string }): ReactNode {
  return [...choicesOf(useCaller(), team)].map(([key, values]) => (
    <ContextField key={key} name={key} values={values} />
  ));
}
