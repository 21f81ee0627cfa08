import { z } from "zod";
import { repeatableId } from "../../packages/core/state/command-ids.ts";
import { commandNameFor, digest } from "../../packages/runtime/rule-env.ts";

const MAX_KEY_CHARS = 255;

export const KeyHeader = z.object({
  "idempotency-key": z
    .string()
    .min(1)
    .max(MAX_KEY_CHARS)
    .optional()
    .describe("The request acts once for one key, however often it is sent."),
});
export type KeyHeader = z.infer<typeof KeyHeader>;

/** The id of the command that a request with a key stands for. */
export const commandIdOf = ({ "idempotency-key": key }: KeyHeader, run: string, asked: object): string | undefined =>
  key && repeatableId(commandNameFor(run, key), digest(JSON.stringify(asked)));
