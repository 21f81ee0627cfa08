import { z } from "zod";
import { CURRENT_MODELS } from "./model-names.ts";

/** Safe as a folder name, a Kafka key and a URL segment. */
export const RunId = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,127}$/,
    "use up to 128 letters, digits, '_', '.' or '-', starting with a letter or digit",
  );

/** Of a run that is there. A child run has its holder's id and more, so it may be longer than a new run's. */
export const AnyRunId = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,127}(\.child-\d{1,9})?$/,
    "use up to 128 letters, digits, '_', '.' or '-', starting with a letter or digit",
  );

/** Of a team, role, step or playbook. */
export const Name = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,127}$/u, "use up to 128 letters, digits, '_', '.' or '-'");

/** What every model service accepts as the name of a function. */
export const ToolName = z.string().regex(/^[\w-]{1,64}$/, "use up to 64 ASCII letters, digits, '_' or '-'");

export const ModelName = z
  .string()
  .regex(/^[^/\s]+\/\S.*$/, `write it as PROVIDER/MODEL, such as ${CURRENT_MODELS.openai}`);

export function splitModelName(name: string): { provider: string; model: string } {
  const slash = name.indexOf("/");
  return { provider: name.slice(0, slash), model: name.slice(slash + 1) };
}

/** It ends the names of Kafka topics. */
export const QueueName = z.string().regex(/^[A-Za-z0-9][\w-]{0,39}$/, "use up to 40 ASCII letters, digits, '_' or '-'");

export const HeaderName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, "a header's name is one word, such as x-team");
