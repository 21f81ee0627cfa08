import type { z } from "zod";
import type { Json } from "../../schemas/json.ts";

declare const OUTPUT: unique symbol;
declare const INPUT: unique symbol;

/** A checked team, to pass to `openArtel`, or to a step of another team. */
export interface Team<Name extends string = string, Output = Json, Input = unknown> {
  readonly name: Name;
  /** Only for the compiler. */
  readonly [OUTPUT]?: Output;
  /** Only for the compiler. */
  readonly [INPUT]?: Input;
}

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
  : Step extends { team: Team<string, infer Output> }
    ? Output
    : Step extends { wait: string }
      ? null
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

/** A team's `input` goes to each role whose step needs no other, and has no input or item of its own. */
type Begins<Step> = Step extends
  | { input: unknown }
  | { each: unknown }
  | { when: unknown }
  | { needs: readonly [unknown, ...unknown[]] }
  | { reviews: readonly [unknown, ...unknown[]] }
  ? never
  : Extract<Step, { role: unknown }>;

type TakenBy<Definition, Step> = Step extends { role: infer Role }
  ? SchemaOf<Definition, Role, "input"> extends z.ZodType
    ? ValueOf<SchemaOf<Definition, Role, "input">>
    : unknown
  : Step extends { team: Team<string, unknown, infer Input> }
    ? Input
    : unknown;

type TakenByAll<Definition, Steps> = Steps extends readonly [infer First, ...infer Rest]
  ? ([Begins<First>] extends [never] ? unknown : TakenBy<Definition, First>) & TakenByAll<Definition, Rest>
  : unknown;

/** What a team takes as another's step: what fits the zod schemas of the roles that begin its work. */
export type InputOf<Definition> = Definition extends { lead: infer Role }
  ? TakenBy<Definition, { role: Role }>
  : Definition extends { plan: infer Steps }
    ? TakenByAll<Definition, Steps>
    : unknown;

type Reference = { readonly $from: string; readonly path?: string } | { readonly $item: string };

type Template<Value> =
  Reference | (Value extends object ? { readonly [Key in keyof Value]: Template<Value[Key]> } : Value);

type CheckedStep<Definition, Step> =
  unknown extends TakenBy<Definition, Step>
    ? unknown
    : { readonly input?: Template<TakenBy<Definition, Step>>; readonly [key: string]: unknown };

type CheckedSteps<Definition, Steps> = { readonly [At in keyof Steps]: CheckedStep<Definition, Steps[At]> };

/** Holds each step's `input` to the zod schema of its role or its team. Any part of it may be a reference. */
export type WithCheckedInputs<Definition> = Definition extends { plan: infer Steps }
  ? { readonly plan: CheckedSteps<Definition, Steps> }
  : unknown;
