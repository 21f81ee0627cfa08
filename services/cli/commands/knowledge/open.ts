import type { z } from "zod";
import type { KnowledgeService } from "../../../../packages/sdk/knowledge.ts";
import { ArtelError } from "../../../../schemas/errors.ts";
import type { Removal, Tally } from "../../../../schemas/knowledge.ts";
import type { GlobalOptions } from "../../action.ts";
import { openServer } from "../../open-runs.ts";
import { print, printJson } from "../../output.ts";

/** That of `--server`, or else the one in `--data`. */
export async function knowledgeOf({ data, server }: GlobalOptions): Promise<KnowledgeService> {
  if (server) return (await openServer(server, data)).client.knowledge;
  const { openKnowledge } = await import("../../../../packages/sdk/knowledge.ts");
  return openKnowledge({ data });
}

export const loadFiles = (): Promise<typeof import("./files.ts")> => import("./files.ts");

/** Checks options against a schema whose keys are their names. */
export function checkOptions<Schema extends z.ZodType>(schema: Schema, options: unknown): z.output<Schema> {
  const checked = schema.safeParse(options);
  if (checked.success) return checked.data;
  const problems = checked.error.issues.map(({ path, message }) => `--${path.join(".")}: ${message}.`);
  throw new ArtelError("invalid_request", problems.join("\n"), "Nothing was changed.");
}

/** Prints `value` as JSON, or in words for people. */
export const show = ({ json }: GlobalOptions, value: unknown, inWords: () => string): void =>
  json ? printJson(value) : print(inWords());

export const showRemoval = (options: GlobalOptions, removal: Removal): void =>
  show(options, removal, () => `Removed ${removal.removed}.`);

/** For a change of one thing. */
export const verbOf = ({ added, replaced }: Tally): string =>
  added > 0 ? "Added" : replaced > 0 ? "Replaced" : "Nothing to change in";
