import { isJsonObject, isSameJson, own } from "../../../schemas/json.ts";
import { modelsOf } from "../../../schemas/team.ts";
import type { Json, JsonObject, Step, Team } from "../../../schemas/types.ts";
import { quote } from "../text.ts";
import type { Validate } from "../toolset/arguments.ts";
import { follow } from "../toolset/pointer.ts";
import type { Problem } from "./check-steps.ts";
import { misfits } from "./misfits.ts";
import { plainSchema } from "./plain-schema.ts";
import { dataReferencesOf, isReference, needsOf, REQUEST, referencesIn, sourceOf, TEAM_INPUT } from "./references.ts";
import { rootSteps } from "./root-steps.ts";
import { keysOf, lookInto, type Part, shapeOf } from "./shapes.ts";

const WHOLE_ITEM = { $item: "" };
const TEXT = { type: "string" };

/** The tasks that a run of the team makes for certain. A team that `counts` has is not counted again. */
export function fewestTasks(team: Team, top: Team = team, counts: Map<Team, number> = new Map()): number {
  const known = counts.get(team);
  if (known !== undefined) return known;
  // A team that came in a command may include itself.
  counts.set(team, 0);
  let count = team.verify === undefined ? 0 : 1;
  for (const { each, when, team: name = "" } of team.plan ?? [{ id: "lead" }]) {
    const child = when ? undefined : own(top.teams ?? {}, name);
    const below = child ? fewestTasks(child, top, counts) : 0;
    const items = Array.isArray(each) ? each.length : 0;
    count += 1 + (each ? items * (1 + below) : below);
  }
  counts.set(team, count);
  return count;
}

/** A parent's cost limit counts its children's calls. */
export function* checkChildPrices({ limits, prices, teams = {} }: Team): Generator<Problem> {
  if (limits.cost === undefined) return;
  for (const child of Object.values(teams))
    for (const model of new Set(Object.values(child.roles).flatMap(modelsOf)))
      if (!own(child.prices, model) && !own(prices, model))
        yield {
          path: ["limits", "cost"],
          message: `A cost limit wants a price for every model, and none is known for one of the team "${child.name}". Add "${model}" to "prices".`,
        };
}

/** What a reference of the step stands for, or why it can stand for nothing. */
function lookUp(team: Team, step: Step, reference: JsonObject, more = ""): Part | { problem: string } | undefined {
  const isItem = reference.$from === undefined;
  const from = isItem ? sourceOf(step) : reference.$from;
  const list = step.each && "path" in step.each ? (step.each.path ?? "") : "";
  const pointer = (isItem ? `${list}/0${reference.$item}` : String(reference.path ?? "")) + more;
  if (from === REQUEST && pointer === "") return { schema: TEXT, root: TEXT };
  const source = team.plan?.find(({ id }) => id === from);
  if (!source) return undefined;
  const { schema, ...shape } = shapeOf(source, team);
  return lookInto({ ...shape, schema: schema && plainSchema(schema) }, source.id, pointer);
}

/** Why the step's input has nothing at a pointer. */
function whyAbsent(team: Team, step: Step, input: Json, pointer: string): string | undefined {
  const lacks = "the input has nothing there.";
  if (typeof input === "string") return follow(input, pointer) === undefined ? lacks : undefined;
  const tokens = pointer.split("/");
  let value: Json | undefined = input;
  for (const [depth, key] of keysOf(pointer).entries()) {
    if (isReference(value)) {
      const found = lookUp(team, step, value, `/${tokens.slice(depth + 1).join("/")}`);
      return found && "problem" in found ? `it cannot be there. ${found.problem}` : undefined;
    }
    value = Array.isArray(value) ? value[Number(key)] : isJsonObject(value) ? own(value, key) : undefined;
    if (value === undefined) return lacks;
  }
  return undefined;
}

interface Taker {
  readonly team: Team;
  readonly step: Step;
  /** It names `$input`, and so gets the request where there is no input. */
  readonly isExplicit: boolean;
}

/** The steps of the child, and of the teams that it hands its input on to, that run for certain. */
function certainSteps(child: Team, top: Team): Taker[] {
  const teams = new Set([child]);
  const steps: Taker[] = [];
  for (const team of teams)
    for (const step of rootSteps(team).filter(({ when, verifies }) => !when && !verifies)) {
      const isExplicit = !step.each && isSameJson(step.input ?? null, { $from: TEAM_INPUT });
      const next = isExplicit && own(top.teams ?? {}, step.team ?? "");
      if (next) teams.add(next);
      steps.push({ team, step, isExplicit });
    }
  return steps;
}

const begins = (step: Step): boolean => step.input === undefined && !step.each && needsOf(step).length === 0;

/** An input that the child would get, and where the parts of it are written in the step. */
interface Given {
  readonly input: Json | undefined;
  at(inner: Problem["path"]): Problem["path"];
}

function inputsOf({ input, each }: Step): Given[] {
  if (input !== undefined) return [{ input, at: (inner) => ["input", ...inner] }];
  if (Array.isArray(each))
    return each.map((item, index) => ({ input: item, at: (inner) => ["each", index, ...inner] }));
  return [{ input: each && WHOLE_ITEM, at: () => [each ? "each" : "team"] }];
}

function* checkInput(team: Team, step: Step, { input, at }: Given, validate: Validate): Generator<Problem> {
  const child = own(team.teams ?? {}, step.team ?? "");
  if (!child) return;
  const sourceOf = (reference: JsonObject): Part | undefined => {
    const found = lookUp(team, step, reference);
    return found && "schema" in found ? found : undefined;
  };
  for (const { team: taker, step: inner, isExplicit } of certainSteps(child, team)) {
    const schema = isExplicit || begins(inner) ? own(taker.roles, inner.role ?? "")?.input : undefined;
    const given = input !== undefined ? input : isExplicit || taker !== child ? { $from: REQUEST } : {};
    const lead = `The role "${inner.role}" of the team "${taker.name}"`;
    for (const { path, message } of schema ? misfits(given, schema, { validate, sourceOf }) : [])
      yield {
        path: at(path),
        message:
          input === undefined
            ? `${lead} has an "input" schema. Give step "${step.id}" an "input" that fits it.`
            : `${lead} cannot take this input: ${message}`,
      };
    // A list may be empty, so that nothing reads the rest.
    const needed = inner.each ? referencesIn(inner.each as Json) : dataReferencesOf(inner);
    for (const { from, path = "" } of input === undefined ? [] : needed) {
      const why = from === TEAM_INPUT && whyAbsent(team, step, input ?? null, String(path));
      if (why)
        yield {
          path: at([]),
          message: `Step "${inner.id}" of the team "${taker.name}" reads ${quote(String(path))}, and ${why}`,
        };
    }
  }
}

/** The inputs that the teams which get them can never work with. */
export function* checkChildInputs(team: Team, validate: Validate): Generator<Problem> {
  for (const [index, step] of (team.plan ?? []).entries()) {
    const problems = inputsOf(step).flatMap((given) => [...checkInput(team, step, given, validate)]);
    for (const { path, message } of new Map(problems.map((each) => [each.message, each])).values())
      yield { path: ["plan", index, ...path], message };
  }
}
