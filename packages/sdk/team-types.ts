import type { z } from "zod";
import type { Json } from "../../schemas/json.ts";

/** Takes the literal that `defineTeam` infers its types from, whose lists are read-only. */
export type Frozen<Value> = Value extends object ? { readonly [Key in keyof Value]: Frozen<Value[Key]> } : Value;

type SchemaOf<Definition, Role, Key extends string> = Definition extends { roles: infer Roles }
  ? Role extends keyof Roles
    ? Roles[Role] extends Record<Key, infer Schema>
      ? Schema
      : undefined
    : undefined
  : undefined;

type ValueOf<Schema> = Schema extends z.ZodType ? z.input<Schema> : Json;

type OfOneRun<Definition, Step> = Step extends { role: infer Role }
  ? ValueOf<SchemaOf<Definition, Role, "output">>
  : Json;

type OfStep<Definition, Step> =
  | (Step extends { each: unknown } ? OfOneRun<Definition, Step>[] : OfOneRun<Definition, Step>)
  | (Step extends { when: unknown } ? null : never);

/** The output of a team's runs: that of its lead, of its `result` step, or of its last step. */
export type OutputOf<Definition> = Definition extends { lead: infer Role }
  ? OfOneRun<Definition, { role: Role }>
  : Definition extends { plan: readonly (infer Step)[]; result: infer Id }
    ? OfStep<Definition, Extract<Step, { id: Id }>>
    : Definition extends { plan: readonly [...unknown[], infer Last] }
      ? OfStep<Definition, Last>
      : Json;

type Reference = { readonly $from: string; readonly path?: string } | { readonly $item: string };

type Template<Value> =
  Reference | (Value extends object ? { readonly [Key in keyof Value]: Template<Value[Key]> } : Value);

type CheckedStep<Definition, Step> = Step extends { role: infer Role }
  ? SchemaOf<Definition, Role, "input"> extends z.ZodType
    ? { readonly input?: Template<ValueOf<SchemaOf<Definition, Role, "input">>>; readonly [key: string]: unknown }
    : unknown
  : unknown;

type CheckedSteps<Definition, Steps> = { readonly [At in keyof Steps]: CheckedStep<Definition, Steps[At]> };

/** Holds each step's `input` to its role's zod schema. Any part of it may be a reference. */
export type WithCheckedInputs<Definition> = Definition extends { plan: infer Steps }
  ? { readonly plan: CheckedSteps<Definition, Steps> }
  : unknown;
