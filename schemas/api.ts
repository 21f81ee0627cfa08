import { z } from "zod";
import { CAPS } from "./caps.ts";
import { Brief, Feedback, SentData } from "./commands.ts";
import { Context } from "./context.ts";
import { Means } from "./means.ts";
import { Name, RunId } from "./names.ts";
import { Playbook } from "./playbook.ts";
import { RunFilter } from "./summary.ts";

/** Limits on what one HTTP request or answer may carry. */
export const API_CAPS = {
  /** The size of a request's body. */
  bodyBytes: 16 * 1024 * 1024,
  /** Files that one request brings. */
  files: 1000,
  /** The length of a file's path. */
  pathChars: 1024,
  /** Runs on one page of the list. */
  pageEntries: 500,
  /** Entries in a folder's listing. */
  listingEntries: 10_000,
} as const;

/** Text, or any bytes. */
export const FileContent = z.union(
  [z.string(), z.strictObject({ base64: z.base64() })],
  'give the file\'s text, or its bytes as { "base64": "..." }',
);
export type FileContent = z.infer<typeof FileContent>;

/** `POST /v1/runs`. The keys of `files` are paths inside the run's workspace. */
export const StartRequest = z.strictObject({
  /** The name of one of the server's teams. */
  team: Name,
  /** What you want done. */
  request: Brief.shape.request,
  /** What the result must keep to. */
  constraints: Brief.shape.constraints.default([]),
  /** Pictures, PDFs and text files that are part of the brief. */
  attachments: z
    .array(z.strictObject({ name: z.string().min(1).max(CAPS.attachmentNameChars), content: FileContent }))
    .max(CAPS.attachments)
    .optional(),
  /** For whom the run acts. Tools get it, and no model does. */
  context: Context.optional(),
  /** Give one, or an `Idempotency-Key`, if you may have to repeat the request. */
  id: RunId.optional(),
  /** Files to put into the workspace, by their relative paths. Those of a repeated request are dropped. */
  files: z
    .record(z.string(), FileContent)
    .refine((files) => Object.keys(files).length <= API_CAPS.files, `it can hold at most ${API_CAPS.files} files`)
    .optional(),
});
export type StartRequest = z.input<typeof StartRequest>;

/** `POST /v1/runs/ID/resume`. `team` names one of the server's teams, as its file now is. */
export const ResumeRequest = z.strictObject({ team: Name.optional(), evenIfCancelled: z.boolean().optional() });
export type ResumeRequest = z.infer<typeof ResumeRequest>;

/** `POST /v1/runs/ID/rework`. */
export const ReworkRequest = z.strictObject({ step: z.string().min(1), feedback: Feedback });
export type ReworkRequest = z.infer<typeof ReworkRequest>;

/** `POST /v1/runs/ID/tell`. Without `to`, the text amends the brief. */
export const TellRequest = z.strictObject({ text: Feedback, to: z.string().min(1).optional() });
export type TellRequest = z.infer<typeof TellRequest>;

/** `POST /v1/runs/ID/send`. With no data it is `true`. */
export const SendRequest = z.strictObject({ name: z.string().min(1).max(256), data: SentData.default(true) });
export type SendRequest = z.infer<typeof SendRequest>;

/** `POST /v1/runs/ID/fork`. The new run does no work until it is resumed. */
export const ForkRequest = z.strictObject({ at: z.int().min(1), id: RunId.optional(), team: Name.optional() });
export type ForkRequest = z.infer<typeof ForkRequest>;

/** The answer to every POST on runs: the id of the run that it started, forked or addressed. */
export const Accepted = z.object({ id: z.string() });
export type Accepted = z.infer<typeof Accepted>;

/** `POST /v1/runs/import`: the lines of `artel log`, in order. */
export const ImportRequest = z.strictObject({ events: z.array(z.unknown()).min(1) });
export const Imported = Accepted.extend({ warning: z.string().optional() });

const Yes = z.literal("true").transform(() => true as const);

/** The query of `GET /v1/runs`, which answers with a `RunPage`. It also takes `context.KEY=VALUE`. */
export const PageQuery = z.object({
  ...RunFilter.omit({ context: true }).shape,
  /** Only the runs that have an open question. */
  asks: Yes.optional(),
  /** Only the runs that have an open question which the caller may reply to. */
  asksMe: Yes.optional(),
  limit: z.coerce.number().int().min(1).max(API_CAPS.pageEntries).default(50),
  /** The `next` of the page before. */
  cursor: z.string().max(512).optional(),
});

/** A `seq` as a query or a header carries it. */
export const SeqText = z.string().regex(/^\d{1,15}$/, "give the seq of an event, or 0");

/** The query of `GET /v1/runs/ID/log`, which answers with the events so far as JSON Lines. */
export const LogQuery = z.object({ after: SeqText.optional() });

/**
 * The query of `GET /v1/runs/ID/events`. Each event is an unnamed server-sent event whose `id` is its `seq`.
 * Each signal is one named `heartbeat` or `text`, with no `id`. `Last-Event-ID` overrides `after`.
 */
export const StreamQuery = z.object({
  ...LogQuery.shape,
  /** Which signals are sent beside the events. `all` adds `text` and `output` to the heartbeats. */
  signals: z.enum(["none", "heartbeat", "all"]).default("heartbeat"),
});

/** `GET /v1/runs/ID/files/PATH` of a folder. A file comes as plain text or as a download. */
export const Listing = z.object({
  path: z.string(),
  entries: z.array(z.object({ name: z.string(), kind: z.enum(["file", "folder"]), bytes: z.number().optional() })),
  /** The folder holds more entries than one listing may. */
  truncated: z.boolean(),
});
export type Listing = z.infer<typeof Listing>;

export const TeamEntry = z.object({
  name: z.string(),
  lead: z.string().optional(),
  /** The ids of a fixed plan's steps. */
  steps: z.array(z.string()),
  roles: z.array(z.object({ name: z.string(), description: z.string(), model: z.string() })),
  /** Those that its roles name as files. Stored ones are under `/v1/playbooks`. */
  playbooks: z.array(Playbook).optional(),
  /** A checksum, which changes with the team. */
  version: z.string().optional(),
});
export type TeamEntry = z.infer<typeof TeamEntry>;

/** `GET /v1/teams`. */
export const TeamList = z.object({
  teams: z.array(TeamEntry),
  /** What is wrong with each team file that cannot be used. */
  problems: z.array(z.string()).optional(),
});
export type TeamList = z.infer<typeof TeamList>;

/** The body of every answer with a status of 400 or more, and the data of a stream's last event, named `failure`. */
export const ApiError = z.object({
  error: z.object({
    /** One of the error codes, or `internal`. */
    code: z.string(),
    /** `problem`, then `remedy`. */
    message: z.string(),
    /** What is wrong. */
    problem: z.string(),
    /** What to do about it. It names no command or flag. */
    remedy: z.string(),
    /**
     * How the remedy is carried out, for your client to put into its own words, such as `[{ "action": "cancel", "run":
     * "r1" }]` or `[{ "setting": "token" }]`.
     */
    means: z.array(Means).optional(),
    /** The part of the request that is at fault, such as `constraints.0`. */
    field: z.string().optional(),
  }),
});
export type ApiError = z.infer<typeof ApiError>;

/** The query of `GET /v1/runs/ID/changes`. */
export const ChangesQuery = z.object({
  /** Only what this step changed. */
  step: z.string().min(1).max(API_CAPS.pathChars).optional(),
  /** Only what had been changed by this event. */
  at: z.coerce.number().int().min(1).optional(),
  /** Only this file. */
  path: z.string().min(1).optional(),
  /** With `path`, also the file that it was moved from. */
  from: z.string().min(1).optional(),
  /**
   * `files` leaves the patch out, and `patch` gives its bytes in place of JSON. For a person to read, `review` gives the
   * files with their renames and counts of lines, and `diff` the bytes of a diff without binary content.
   */
  only: z.enum(["files", "patch", "review", "diff"]).optional(),
});
export type ChangesQuery = z.infer<typeof ChangesQuery>;

const ChangedFile = z.object({ path: z.string(), change: z.enum(["added", "changed", "deleted"]) });
export type ChangedFile = z.infer<typeof ChangedFile>;

/** What a run, or one of its steps, did to the workspace. */
export const Changes = z.object({
  files: z.array(ChangedFile),
  /** For `git apply`. It comes as bytes if it is not UTF-8. */
  patch: FileContent,
  /** What the patch lacks, or has too much of. */
  notes: z.array(z.string()),
});
export type Changes = z.infer<typeof Changes>;

export const ChangeList = Changes.omit({ patch: true });
export type ChangeList = z.infer<typeof ChangeList>;

const ReviewedFile = z.object({
  path: z.string(),
  change: z.enum(["added", "changed", "deleted", "renamed"]),
  /** The name that a renamed file had. */
  from: z.string().optional(),
  /** Git's, such as 100755. The side that has no file has none. */
  oldMode: z.string().optional(),
  newMode: z.string().optional(),
  /** The ids of its content before and after, as `OLD..NEW`. */
  version: z.string(),
  /** A file that is binary, or larger than 16 MB, has none. */
  lines: z.object({ added: z.number(), removed: z.number() }).optional(),
});
export type ReviewedFile = z.infer<typeof ReviewedFile>;

export const ChangeReview = ChangeList.extend({ files: z.array(ReviewedFile) });
export type ChangeReview = z.infer<typeof ChangeReview>;

export const PATCH_TYPE = "text/x-diff";

/** `POST /v1/runs/ID/undo`. `last` takes back only the latest follow-up, and `redo` puts back what an undo replaced. */
export const UndoRequest = z.strictObject({ redo: z.boolean().optional(), last: z.boolean().optional() });
export type UndoRequest = z.infer<typeof UndoRequest>;

/** What an undo did to each file. `files` is empty if there was nothing left to do. */
export const Undone = z.object({ files: z.array(ChangedFile), notes: z.array(z.string()) });
export type Undone = z.infer<typeof Undone>;

/** A message of `useChat`. Only its text can be given to a run. */
export const ChatMessage = z.object({
  id: z.string().min(1).max(255),
  role: z.literal("user", "the last message must be the user's"),
  parts: z.array(z.object({ type: z.literal("text", "a chat takes only text"), text: z.string() })),
});

/** `POST /v1/chat/TEAM`, as `useChat` of the Vercel AI SDK sends it. Only the last message counts. */
export const ChatRequest = z.object({
  id: RunId,
  messages: z.array(z.unknown()).min(1),
  context: Context.optional(),
  trigger: z.string().optional(),
});

/** The query of `GET /v1/chat/TEAM/ID/stream`. With `whole`, the latest reply comes even if it has ended. `any` counts a `say` from outside the chat too. */
export const ChatStreamQuery = z.object({ whole: z.enum(["true", "any"]).optional() });
