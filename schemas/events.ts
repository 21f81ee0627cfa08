import { z } from "zod";
import { Json, JsonObject } from "./json.ts";
import { LedgerLine } from "./ledger.ts";
import { Attachment, Media } from "./media.ts";
import { FinishReason, ModelErrorKind, Opaque, Source, ToolCall, Usage } from "./model.ts";
import { CallStatus, Delivery, Failure } from "./outcome.ts";
import { MemoryHint, Playbook } from "./playbook.ts";
import { Question, Reply, Topic } from "./question.ts";
import { PlannedStep } from "./step.ts";
import { Team } from "./team.ts";
import { Tool, ToolEffect } from "./tool.ts";
import { Trial } from "./trial.ts";
import { ReplyTerms } from "./upkeep.ts";

export const FORMAT_VERSION = 1;

const text = z.string();
const Seq = z.int().min(1);
/** The id of the command behind an event, so that a command delivered twice takes effect once. */
const command = text.optional();
/** Random. It makes call ids, idempotency keys and the trace id unique across runs, forks and data folders. */
const nonce = text;
/** A git object that holds the workspace's files at that moment. Only a run's first is needed; stored runs may have more. */
const snapshot = text.optional();
/** The workspace was made for this run, as on a server, so the team's `setup` runs in it. */
const fresh = z.boolean().optional();
/** Artel chose the workspace and made it, so it may erase it. A folder that a person named is theirs. */
const made = z.boolean().optional();
/** The queue whose workers are to make the call. */
const queue = text.optional();
/** Of the bytes that were sent to the model service. */
const requestHash = text.optional();
/** How long the call waited for a place at its provider, which is no working time. */
const queuedMs = z.number().optional();
/** This try is known to have had no effect. */
const notDone = z.literal(true).optional();

/** For each task whose result was used, that result's version: the `seq` of its `task.completed`. */
export const Basis = z.record(text, Seq);
export type Basis = z.infer<typeof Basis>;

export const WaitReason = z.enum(["children", "answer", "person", "workspace", "budget", "checks", "compensation"]);
export type WaitReason = z.infer<typeof WaitReason>;

export const NoteSubject = z.enum([
  "invalid_output",
  "cut_off",
  "prep_limit",
  "answer",
  "plan",
  "conflict",
  "unmerged",
  "playbook",
  "approach",
  "approved",
  "no_progress",
  "report",
  "told",
  "said",
]);
export type NoteSubject = z.infer<typeof NoteSubject>;

/** Of a skill, `skill` is the name and `text` the description. */
export const IncludedFile = z.object({ path: text, text, skill: text.optional() });
export type IncludedFile = z.infer<typeof IncludedFile>;

/** The first of them, and how many there are. */
const Names = z.object({ names: z.array(text), count: z.int().min(0) });

/** An agent's folder, as it was when the agent began. */
export const Folder = z.object({
  path: text.optional(),
  branch: text.optional(),
  uncommitted: Names.optional(),
  top: Names,
  isOnMac: z.literal(true).optional(),
});
export type Folder = z.infer<typeof Folder>;

/** The first rows of a change, each begun by `+`, `-` or a space, and how many there are in all. */
export const SmallDiff = z.object({ rows: z.array(text), count: z.int() });
export type SmallDiff = z.infer<typeof SmallDiff>;

export const Colleagues = z.object({
  /** The steps that can send its work back. */
  judges: z
    .array(z.object({ step: text, is: z.enum(["check", "reviewer", "person", "verifier"]), command: text.optional() }))
    .optional(),
  /** The tasks that it can ask. */
  askable: z.array(text).optional(),
  /** For an item, the results that its list was made from, if they rest on assumptions. */
  list: Basis.optional(),
});
export type Colleagues = z.infer<typeof Colleagues>;

/** By a file's path in the workspace, a hash of its content as the agent last read or wrote it. */
export const SeenFiles = z.record(text, text);
export type SeenFiles = z.infer<typeof SeenFiles>;

/** What one call or one merge did to the files. Their versions lie in the store, under the seq that asked for it. */
export const FilesChanged = z.object({
  /** The first of them. */
  paths: z.array(text),
  count: z.int().min(0),
  /** Why this is not all that it may have changed. */
  gap: text.optional(),
});
export type FilesChanged = z.infer<typeof FilesChanged>;

/** The `data` of every event type. `docs/events.md` says what each one means. */
export const EVENT_DATA = {
  "run.started": z.object({
    request: text,
    constraints: z.array(text),
    attachments: z.array(Attachment).optional(),
    context: z.record(text, text).optional(),
    traceparent: text.optional(),
    trial: Trial.optional(),
    team: Team,
    workspace: text,
    fresh,
    made,
    /** The workspace is a worktree of this branch, which gets a commit each time that the run completes. */
    branch: text.optional(),
    /** Where in the workspace the person was when they made the request. */
    subfolder: text.optional(),
    /** The paths of the files that the request brought, which are never read as instructions. */
    uploads: z.array(text).optional(),
    /** Which wording its prompts have. Without it, the first. */
    wording: z.int().optional(),
    nonce,
    command,
  }),
  "run.forked": z.object({
    from: text,
    at: Seq,
    workspace: text,
    fresh,
    made,
    /** Its folder does not hold the files as they were at `at`. */
    hasLaterFiles: z.literal(true).optional(),
    /** Its parent's, if that was still being taken at `at`. */
    snapshot,
    /** The guarded calls that its parent made, or saw end, after `at`. */
    parentCalls: z.array(LedgerLine).optional(),
    /** Its parent can pay under these keys too, so a call that has one repeats nothing. Each is `TOOL KEY`. */
    sharedKeys: z.array(text).optional(),
    /** The calls under these keys have been taken back by its parent, or may have been. Each is `TOOL KEY`. */
    deadKeys: z.array(text).optional(),
    /** In place of `parentCalls`, format 3 names only their tools. */
    pastEffects: z.array(z.object({ tool: text })).optional(),
    /** It is being cancelled, and has calls that may have to be taken back. So it too waits to be set going. */
    mayCompensate: z.literal(true).optional(),
    nonce,
    command,
  }),
  "run.team_changed": z.object({ team: Team, command }),
  /** `crashed`: a service died with a call of this run in flight. */
  "run.recovered": z.object({ crashed: z.literal(true).optional() }),
  /** Its process let go of it in good order, and none of its calls is being made. */
  "run.suspended": z.object({}),
  /**
   * A `resume` found the run going. With `retries` it had been cut off, and its failed tasks get another go. Otherwise
   * it sets a fork going, or came under an idempotency key and is recorded so that a repeat cannot undo a later failure.
   */
  "run.nudged": z.object({ command, retries: z.literal(true).optional() }),
  /** Without `to`, it amends the brief. */
  "run.told": z.object({ text, to: text.optional(), command }),
  /** A message. Without `to` it is for the agent whose result is the run's. `afterEnd`: the run had completed. */
  "run.said": z.object({ text, to: text.optional(), afterEnd: z.literal(true).optional(), command }),
  /** Data from outside, for the steps that wait for this name. */
  "run.sent": z.object({ name: text, data: Json, acceptedAt: text, command }),
  "run.resumed": z.object({ command }),
  "run.cancelling": z.object({ command }),
  "run.completed": z.object({ output: Json }),
  /** It will fail so, once its calls have been taken back. */
  "run.failing": z.object({ error: Failure, output: Json.optional() }),
  "run.failed": z.object({ error: Failure, output: Json.optional() }),
  "run.cancelled": z.object({}),
  /** After a wait, it has looked for what others changed since its checks passed. */
  "run.compared": FilesChanged,
  /** A person took its changes out of the files: with `last`, only those of the latest follow-up. */
  "run.undone": z.object({ ...FilesChanged.shape, last: z.literal(true).optional(), command: text }),
  /** What the latest undo that still stood had taken out is back. */
  "run.redone": z.object({ ...FilesChanged.shape, command: text }),

  // The envelope's `task` is the plan's owner. The run's own plan has none.
  "plan.started": z.object({
    plan: text,
    mode: z.enum(["full", "wave", "single", "each", "team"]),
    call: text.optional(),
    steps: z.array(PlannedStep),
    /** These items begin before their list is whole, and so before its step has started. */
    early: z.literal(true).optional(),
  }),
  /** With `early`, the steps are further such items, and replace none. */
  "plan.revised": z.object({ plan: text, steps: z.array(PlannedStep), early: z.literal(true).optional() }),
  "plan.paused": z.object({ plan: text }),
  "plan.continued": z.object({ plan: text, call: text, wave: z.array(text) }),
  "plan.stopped": z.object({ plan: text, call: text }),
  "plan.ended": z.object({ plan: text }),
  "plan.reopened": z.object({ plan: text }),

  "task.queued": z.object({}),
  "task.dequeued": z.object({}),
  /** With `again`, a check or review is made again, and keeps its result unless it now finds fault. It says who changed what. */
  "task.started": z.object({
    attempt: Seq,
    role: text.optional(),
    basis: Basis,
    again: text.optional(),
    colleagues: Colleagues.optional(),
    /** It has its result, and goes on only to hear a message. */
    forMessage: z.literal(true).optional(),
  }),
  /** Its reply to the messages that it has been shown. One that has no result yet is then told `next`. */
  "task.answered": z.object({ text, next: text.optional() }),
  /** The messages that it has been shown have led to new work, and so count as if they had been told. */
  "task.followed_up": z.object({
    /** It has yet to hear something that was said before. */
    isBehind: z.literal(true).optional(),
  }),
  "task.preparing": z.object({ queue }),
  "task.equipped": z.object({
    tools: z.array(Tool),
    /** `tools` has all of its MCP tools, so any other is gone. */
    listsAllMcp: z.literal(true).optional(),
    /** Why it lacks each of the MCP servers that it can do without. */
    absent: z.array(text).optional(),
    playbook: Playbook.optional(),
    files: z.array(IncludedFile).optional(),
    folder: Folder.optional(),
    /** What the tasks under its review have changed, as a patch. */
    diff: text.optional(),
  }),
  "task.noted": z.object({
    text,
    about: NoteSubject,
    /** The message or plan whose news this is, or the seq of a person's message. */
    source: text.optional(),
  }),
  "task.waiting": z.object({ for: WaitReason }),
  "task.continued": z.object({}),
  "task.landing": Delivery,
  "task.completed": z.object({ ...Delivery.shape, snapshot }),
  /** With `feedback`, it is the rework that the limit did not allow. */
  "task.failed": z.object({ error: Failure, feedback: text.optional() }),
  /** Without `by`, a person sent it back. `counted` says whether it counts towards `limits.reworks`. */
  "task.sent_back": z.object({ feedback: text, by: text.optional(), counted: z.boolean(), command }),
  "task.invalidated": z.object({ because: text }),
  /** Without `because`, the plan dropped the step. */
  "task.skipped": z.object({ because: text.optional() }),
  /** Its `when` does not hold. Its result is null. */
  "task.passed_over": z.object({ basis: Basis, reason: text }),
  "task.cancelled": z.object({}),
  "task.reopened": z.object({}),

  /** A step waits until then, or for the data of that name. */
  "wait.began": z.object({ until: text.optional(), for: text.optional() }),
  /** The envelope's `task` is a new one. It calls `tool` to take back the call that began at the seq `of`. */
  "compensation.started": z.object({ of: Seq, tool: text }),

  /** `lacks` names the ignored files and folders that were too large to copy into its worktree. */
  "workspace.acquired": z.object({
    snapshot,
    snapshotFollows: z.literal(true).optional(),
    lacks: z.array(text).optional(),
  }),
  /** The snapshot that was taken while the task's model was called. None of its tools has run yet. */
  "workspace.captured": z.object({ snapshot }),
  /** The team's `setup` has run for the task, or is `held` until a person allows commands without a sandbox. */
  "workspace.set_up": z.object({ tool: text, status: z.enum(["ok", "failed", "held"]), output: text }),
  "workspace.changed": FilesChanged,
  /** A picture from a tool, the first time that the run meets it. */
  "media.stored": Media,
  "context.compacted": z.object({
    through: Seq,
    digest: text,
    /** The agent's own, which is part of the digest. */
    summary: text.optional(),
    /** The tool results that it keeps are shown up to this length. Later ones are shown as usual. */
    resultChars: z.int().min(1).optional(),
  }),
  "playbook.step_started": z.object({ step: text, memories: z.array(MemoryHint) }),
  "playbook.step_done": z.object({ step: text, call: text }),

  "model.requested": z.object({
    model: text,
    /** The most that it could spend, under `limits.reserve`. */
    reserved: z.object({ tokens: z.number(), cost: z.number() }).optional(),
    /** Less than the role's, so that it fits the budget. */
    maxOutputTokens: z.int().min(1).optional(),
    /** It is no turn, but asks for a summary of the conversation up to this seq. */
    summaryOf: Seq.optional(),
    inBatch: z.literal(true).optional(),
    queue,
  }),
  /** The task goes on with another of its role's models. */
  "model.switched": z.object({ model: text, reason: text }),
  /** The task waits for a model service that is away. Its patience ends at `until`. */
  "model.awaited": z.object({ model: text, reason: text, retryAt: text, until: text }),
  "model.replied": z.object({
    request: Seq,
    text,
    calls: z.array(ToolCall),
    finish: FinishReason,
    opaque: Opaque.optional(),
    sources: z.array(Source).optional(),
    /** The text is what the agent keeps through compaction. It was said to no one. */
    isSummary: z.literal(true).optional(),
    usage: Usage,
    requestHash,
    queuedMs,
  }),
  "model.failed": z.object({
    request: Seq,
    kind: ModelErrorKind,
    message: text,
    status: z.number().optional(),
    retryAt: text.optional(),
    usage: Usage.optional(),
    requestHash,
    queuedMs,
  }),
  /** The call is about to be sent, with at most `size` calls in all. From now on the service may have it. */
  "batch.sending": z.object({ ticket: text, size: z.number() }),
  /** The service has yet to answer. Without `batch`, its id for them was lost. `problem` is why it could not be asked. */
  "batch.awaited": z.object({ batch: text.optional(), pollAt: text, problem: text.optional() }),
  "batch.checking": z.object({}),
  /** Nobody can tell whether the service has the call. */
  "batch.lost": z.object({ reason: text }),
  /** A reply to a superseded attempt: paid for, and otherwise dropped. */
  "model.discarded": z.object({ usage: Usage }),
  /** The task's conversation was sent with no reply wanted, so that the service keeps it cached. */
  "cache.refreshed": z.object({ usage: Usage }),

  /** An outside agent has a `session`. With `message`, one of that id is about to be sent in it. */
  "agent.opened": z.object({ session: text, nonce: text, message: text.optional() }),
  /** The remote task has ended without a result, or cannot be found. Another try makes a new one. */
  "agent.released": z.object({}),
  "agent.accepted": z.object({ session: text, remoteTask: text }),
  /** What it says of a call of one of its own tools. */
  "agent.acted": z.object({
    id: text,
    title: text,
    status: z.enum(["started", "completed", "failed"]),
    input: text.optional(),
    output: text.optional(),
  }),
  "agent.spent": z.object({ usage: Usage, sessionCost: z.number() }),

  /** A tool step's call, which no model made. With `onFoundFiles`, it is made on a copy of the files as the run found them. */
  "tool.requested": z.object({
    call: ToolCall,
    approved: z.boolean().optional(),
    onFoundFiles: z.literal(true).optional(),
  }),
  /** With `args`, the runtime runs `tool` in place of the call, as it does a playbook's check. */
  "tool.started": z.object({
    call: text,
    tool: text,
    effect: ToolEffect,
    key: text,
    args: JsonObject.optional(),
    queue,
  }),
  /** The tool did nothing, and wants a person's approval first. `terms` replace those that the run has for the tool. */
  "tool.held": z.object({ call: text, topic: Topic, text, token: text.optional(), terms: ReplyTerms.optional() }),
  /** A try failed or timed out, and the call will be made again under the same key. */
  "tool.retrying": z.object({ call: text, tool: text, reason: text, retryAt: text, notDone }),
  "tool.completed": z.object({
    call: text,
    tool: text,
    status: CallStatus,
    output: Json,
    notDone,
    /** It counts as denied because nobody replied in time. */
    expired: z.literal(true).optional(),
    seen: SeenFiles.optional(),
    /** The instructions of the subfolders that the agent has reached with this call. */
    files: z.array(IncludedFile).optional(),
    /** Of the files on which a check has passed. */
    snapshot,
    /** Of a file that `write_file` has replaced. It is for people, and no model is shown it. */
    diff: SmallDiff.optional(),
    /** The ids of the pictures that go with the output. */
    media: z.array(text).optional(),
  }),
  /** This worker of a queue, and no other, may make the call. */
  "call.claimed": z.object({ call: text, worker: text }),
  /** No worker made it, or the one that did was lost. A tool's `call` is made again at `retryAt`, and any other at once. */
  "call.undelivered": z.object({ call: text.optional(), reason: text, retryAt: text.optional(), notDone }),
  "tool.in_doubt": z.object({ call: text, tool: text, reason: text }),

  // The envelope's `task` is the asker, but for `message.delivered`, where it is the side turn that will answer.
  "message.asked": z.object({ message: text, call: text, to: text, question: text, wait: z.boolean() }),
  "message.delivered": z.object({ message: text }),
  "message.answered": z.object({ message: text, answer: text }),
  "message.undeliverable": z.object({ message: text, reason: text }),

  "person.asked": z.object({
    ...Question.omit({ expiresAt: true }).shape,
    topic: Topic,
    call: text.optional(),
    tool: text.optional(),
    /** The open calls that it shows, each by the seq of its first `tool.started`. An approval closes them. */
    earlier: z.array(Seq).optional(),
    /** The step with `each` for all of whose items it is asked. */
    list: text.optional(),
    expiresMs: z.int().min(0).max(1e13).optional(),
  }),
  "person.replied": z.object({
    question: text,
    reply: Reply,
    command,
    expired: z.boolean().optional(),
    /** What the sign-in of its author called them then. Only `by` says who it was. */
    byName: text.optional(),
  }),
  /** A receiver of the team's `notify` has taken a notification. It may follow the run's end. */
  "run.notified": z.object({ notice: text }),
  "person.released": z.object({ question: text }),
} as const;

export type EventType = keyof typeof EVENT_DATA;
export type EventData<Type extends EventType> = z.infer<(typeof EVENT_DATA)[Type]>;

/** An event that has been decided, and has yet to get its place in the log. */
export type Draft<Type extends EventType = EventType> = {
  [Each in Type]: { readonly type: Each; readonly task?: string; readonly data: EventData<Each> };
}[Type];

export interface Stamp {
  readonly v: typeof FORMAT_VERSION;
  readonly run: string;
  readonly seq: number;
  readonly at: string;
  /** The author of the command that caused it. */
  readonly by?: string;
}
export type Event<Type extends EventType = EventType> = Stamp & Draft<Type>;

export const Envelope = z.object({
  v: z.literal(FORMAT_VERSION),
  run: text,
  seq: Seq,
  at: z.iso.datetime(),
  by: text.optional(),
  type: text,
  task: text.optional(),
  data: z.unknown(),
});
