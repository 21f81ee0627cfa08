import { z } from "zod";
import { CAPS } from "./caps.ts";
import { Context, Traceparent } from "./context.ts";
import { FilesChanged } from "./events.ts";
import { Json, nestsDeeperThan, TOO_DEEP } from "./json.ts";
import { Attachment } from "./media.ts";
import { RunId } from "./names.ts";
import { Reply } from "./question.ts";
import { Team } from "./team.ts";
import { Trial } from "./trial.ts";

const NOT_BLANK = [/\S/, "it cannot be empty"] as const;
const atMost = (chars: number) => [chars, `it can have at most ${chars} characters`] as const;

export const Brief = z.object({
  request: z
    .string()
    .max(...atMost(CAPS.requestChars))
    .regex(...NOT_BLANK),
  constraints: z
    .array(
      z
        .string()
        .max(...atMost(CAPS.textChars))
        .regex(...NOT_BLANK),
    )
    .max(CAPS.constraints),
  attachments: z.array(Attachment).max(CAPS.attachments).optional(),
});
export type Brief = z.infer<typeof Brief>;

export const Feedback = z
  .string()
  .max(...atMost(CAPS.textChars))
  .regex(...NOT_BLANK);

/** What JSON has no way to write would be stored as something else, or not at all. */
function isWritable(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return !["bigint", "function", "symbol"].includes(typeof value);
  return !(value instanceof Map || value instanceof Set) && Object.values(value).every(isWritable);
}

export const SentData = Json.refine((data): boolean => data !== null, "it cannot be null, which stands for a timeout")
  .refine((data) => !nestsDeeperThan(data, CAPS.dataLevels), { error: `it ${TOO_DEEP}`, abort: true })
  .refine((data) => data !== undefined && isWritable(data), {
    error: "it holds a value that JSON cannot, such as an endless number",
    abort: true,
  })
  .refine(
    (data) => JSON.stringify(data).length <= CAPS.textChars,
    `as JSON it can have at most ${CAPS.textChars} characters`,
  );

export const Author = z.string().min(1).max(256);

const addressed = {
  /** The sender's own random name for the command. One that is delivered twice takes effect once. */
  id: z.string().min(1).max(128),
  run: RunId,
  /** Its author, where the sender knows one. The events that it causes directly name them too. */
  by: Author.optional(),
};

/** A chat outlasts deploys, so it takes its team as that is now, where that fits. */
const PresentTeam = Team.optional();

/** What the outside can ask of a run. */
export const Command = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("start"),
    ...addressed,
    ...Brief.shape,
    context: Context.optional(),
    traceparent: Traceparent.optional(),
    trial: Trial.optional(),
    team: Team,
    workspace: z.string(),
    fresh: z.boolean().optional(),
    branch: z.string().optional(),
    subfolder: z.string().optional(),
    uploads: z.array(z.string()).optional(),
  }),
  z.object({
    type: z.literal("reply"),
    ...addressed,
    /** What people call its author. */
    byName: Author.optional(),
    question: z.string(),
    reply: Reply,
    team: PresentTeam,
  }),
  // A gateway sends these two by itself.
  z.object({ type: z.literal("expire"), ...addressed }),
  z.object({ type: z.literal("notified"), ...addressed, notice: z.string() }),
  z.object({ type: z.literal("cancel"), ...addressed }),
  /** With `evenIfCancelled`, it sets a cancelled run going again. */
  z.object({ type: z.literal("resume"), ...addressed, team: Team.optional(), evenIfCancelled: z.boolean().optional() }),
  z.object({ type: z.literal("rework"), ...addressed, step: z.string(), feedback: Feedback }),
  z.object({ type: z.literal("tell"), ...addressed, text: Feedback, to: z.string().optional() }),
  z.object({
    type: z.literal("say"),
    ...addressed,
    text: Feedback,
    to: z.string().optional(),
    inChat: z.literal(true).optional(),
    team: PresentTeam,
  }),
  z.object({ type: z.literal("send"), ...addressed, name: z.string().max(256), data: SentData }),
  // Whoever has written the files sends this, and takes them back if it is refused.
  z.object({
    type: z.literal("undo"),
    ...addressed,
    redo: z.boolean(),
    last: z.boolean(),
    written: FilesChanged,
    /** The seq of the run's last event when the undo was worked out. */
    seen: z.int().min(1),
  }),
]);
export type Command = z.infer<typeof Command>;
export type CommandOf<Type extends Command["type"]> = Extract<Command, { type: Type }>;

export type Unaddressed<Each = Command> = Each extends Command ? Omit<Each, "id" | "run"> : never;
