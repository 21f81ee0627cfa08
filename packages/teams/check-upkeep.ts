import { createRequire } from "node:module";
import type * as Croner from "croner";
import { messageOf } from "../../schemas/errors.ts";
import type { Team } from "../../schemas/types.ts";
import type { Trigger } from "../../schemas/upkeep.ts";
import type { Problem } from "../core/index.ts";

/** Loaded on need, since few teams have a schedule. */
const croner = (): typeof Croner => createRequire(import.meta.url)("croner");

/** In UTC unless it names a zone, so that all services agree. */
export const scheduleOf = ({ cron = "", timezone = "UTC" }: Trigger): Croner.Cron =>
  new (croner().Cron)(cron, { timezone, mode: "5-or-6-parts" });

function scheduleProblem(trigger: Trigger): string | undefined {
  try {
    if (![5, 6].includes(trigger.cron?.trim().split(/\s+/).length ?? 0) && !trigger.cron?.startsWith("@"))
      return 'It needs five fields, such as "0 9 * * 1", or six with the seconds first.';
    return scheduleOf(trigger).nextRun() ? undefined : "It names no time that will come.";
  } catch (error) {
    return messageOf(error).replace(/^Cron\w+: /, "");
  }
}

export function* checkUpkeep({ triggers = [], notify = [] }: Team): Generator<Problem> {
  for (const [index, trigger] of triggers.entries()) {
    const { cron, topic, request, timezone } = trigger;
    const isWhole = topic ? !cron && !request && !timezone : cron && request;
    const problem = isWhole && cron ? scheduleProblem(trigger) : undefined;
    if (!isWhole)
      yield { path: ["triggers", index], message: 'A trigger has either "cron" and "request", or only "topic".' };
    if (problem)
      yield {
        path: ["triggers", index, "cron"],
        message: `This schedule, or its timezone, cannot be used. ${problem}`,
      };
  }
  for (const [index, { url, secretEnv, topic }] of notify.entries())
    if (!(topic ? !url && !secretEnv : url && secretEnv))
      yield { path: ["notify", index], message: 'It needs either "url" and "secretEnv", or "topic".' };
}
