import { z } from "zod";
import { Json } from "./json.ts";

/** The terms of a run that only tries a team out. They are in its first event, so they bind its resumes and forks. */
export const Trial = z.object({
  /** By tool: what each of its calls gets in place of being made. */
  given: z.record(z.string(), Json),
  /** The calls of an earlier run, in their order. `args` is JSON with its keys sorted. */
  recorded: z.array(z.object({ tool: z.string(), args: z.string(), isOk: z.boolean(), output: Json })),
  /** The tools, and the roles of outside agents, that may really act. */
  live: z.array(z.string()),
  /** By name: the data that a wait gets. Waits take no time. */
  sent: z.record(z.string(), Json).optional(),
  /** The tasks whose waits timed out in an earlier run, though their data came later. */
  timedOut: z.array(z.string()).optional(),
  /** The day that agents are told it is. */
  date: z.string().optional(),
});
export type Trial = z.infer<typeof Trial>;
