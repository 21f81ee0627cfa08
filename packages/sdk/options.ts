import { z } from "zod";
import { Brief } from "../../schemas/commands.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { RunId } from "../../schemas/names.ts";
import type { Clock } from "../runtime/index.ts";
import { keyOf, parseWorded } from "../teams/shape.ts";
import type { Team } from "./program-team.ts";

const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

const TeamName = z.custom<string>(
  (name) => typeof name === "string",
  "give the name of a team that openArtel was given",
);

/** Plain JavaScript has no compiler to catch a misspelt option, and `constraint` would silently leave the brief. */
const OPTIONS = {
  openArtel: optional({ data: z.string().min(1), teams: z.array(z.custom<Team>()), clock: z.custom<Clock>() }),
  run: z.strictObject({
    team: TeamName,
    request: Brief.shape.request,
    constraints: Brief.shape.constraints.default([]),
    attachments: z
      .array(
        z.union([
          z.string().min(1),
          z.strictObject({ name: z.string().min(1), content: z.union([z.string(), z.instanceof(Uint8Array)]) }),
        ]),
      )
      .optional(),
    id: RunId.optional(),
    workspace: z.string().min(1).default("."),
  }),
  resume: optional({ team: TeamName }),
  tell: optional({ to: z.string().min(1) }),
  changes: optional({ step: z.string().min(1) }),
  undo: optional({ redo: z.boolean() }),
  replay: optional({ until: z.int().min(1) }),
  events: optional({ after: z.int().min(0), follow: z.boolean(), signal: z.instanceof(AbortSignal) }),
};

/** The options of a method of the library, checked. */
export function optionsOf<Method extends keyof typeof OPTIONS>(
  method: Method,
  given: unknown,
): z.output<(typeof OPTIONS)[Method]> {
  const checked = parseWorded(OPTIONS[method], given ?? {});
  if ("value" in checked) return checked.value as z.output<(typeof OPTIONS)[Method]>;
  const lines = checked.problems.map(({ path, message }) => `${keyOf([method, ...path])}: ${message}`);
  throw new ArtelError("invalid_request", lines.join("\n"), "Correct the call.");
}
