import { z } from "zod";
import { Brief, SentData } from "../../schemas/commands.ts";
import { Context } from "../../schemas/context.ts";
import { ArtelError } from "../../schemas/errors.ts";
import { QueueName, RunId } from "../../schemas/names.ts";
import { RunFilter } from "../../schemas/summary.ts";
import type { Clock } from "../runtime/index.ts";
import { keyOf, parseWorded } from "../teams/shape.ts";
import type { Team } from "./program-team.ts";

const optional = <Shape extends z.ZodRawShape>(shape: Shape) => z.strictObject(shape).partial();

const TeamName = z.custom<string>(
  (name) => typeof name === "string",
  "give the name of a team that openArtel was given",
);

const Start = z.strictObject({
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
  context: Context.optional(),
  id: RunId.optional(),
  workspace: z.string().min(1).optional(),
});

/** Plain JavaScript has no compiler to catch a misspelt option, and `constraint` would silently leave the brief. */
export const OPTIONS = {
  openArtel: optional({
    data: z.string().min(1),
    teams: z.array(z.custom<Team>()),
    clock: z.custom<Clock>(),
    server: z.string(),
    token: z.string(),
  }),
  run: Start,
  start: Start,
  wait: optional({ signal: z.instanceof(AbortSignal) }),
  stream: optional({ signal: z.instanceof(AbortSignal) }),
  list: z.strictObject(RunFilter.shape),
  fork: z.strictObject({ at: z.int().min(1), id: RunId.optional(), team: TeamName.optional() }),
  startWorker: z.strictObject({
    kafka: z.array(z.string()).min(1),
    prefix: z.string().default("artel"),
    teams: z.array(z.custom<Team>()).optional(),
    queue: QueueName.optional(),
    data: z.string().min(1).optional(),
    workspaces: z.string().min(1).default("workspaces"),
  }),
  resume: optional({ team: TeamName }),
  approve: optional({ always: z.boolean() }),
  say: optional({ to: z.string().min(1) }),
  send: z.strictObject({ name: z.string(), data: SentData }),
  tell: optional({ to: z.string().min(1) }),
  changes: optional({ step: z.string().min(1) }),
  patch: optional({ step: z.string().min(1) }),
  undo: optional({ redo: z.boolean(), last: z.boolean() }),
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
