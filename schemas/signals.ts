import { z } from "zod";

const source = { run: z.string(), task: z.string() };

/** News of work in progress. Signals are shown to whoever is watching, and never logged. */
export const Signal = z.discriminatedUnion("type", [
  /** A working task's progress. */
  z.object({
    type: z.literal("heartbeat"),
    ...source,
    /** Or the tool, for a tool step. */
    role: z.string(),
    elapsedMs: z.number(),
    /** Of the model call in flight. */
    receivedChars: z.number(),
  }),
  /** A piece of the reply to the model call whose `model.requested` has the seq `request`, after `offset` characters. */
  z.object({
    type: z.literal("text"),
    ...source,
    request: z.number(),
    offset: z.number().optional(),
    /** The run's. An erased run may have had the same id. */
    nonce: z.string().optional(),
    text: z.string(),
  }),
  /** The end of what a running command has written so far. It replaces the task's last one. */
  z.object({ type: z.literal("output"), ...source, text: z.string() }),
]);
export type Signal = z.infer<typeof Signal>;
