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
/** The id of the command that caused it, so that a command delivered twice takes effect once. */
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
/** A hash of the bytes that were sent to the model service. */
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
  /** The first 50 of the files that changed. */
  paths: z.array(text),
  /** How many files changed in all. */
  count: z.int().min(0),
  /** Why this may not be all that changed. */
  gap: text.optional(),
});
export type FilesChanged = z.infer<typeof FilesChanged>;

/** The `data` of every event type. These comments are published, in `docs/reference` and `schemas/json`. */
export const EVENT_DATA = {
  /** The first event of a run. It holds the brief. */
  "run.started": z.object({
    request: text,
    constraints: z.array(text),
    attachments: z.array(Attachment).optional(),
    context: z.record(text, text).optional(),
    /** The caller's span, as the W3C writes it. */
    traceparent: text.optional(),
    /** The terms of the evaluation that the run is part of. */
    trial: Trial.optional(),
    /** The whole team, with its defaults filled in. */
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
    /** The version of its prompts. Without it, the first. */
    wording: z.int().optional(),
    nonce,
    command,
  }),
  /** The events before this one are a copy from the run `from`. After an import to a server, that is its own id. */
  "run.forked": z.object({
    from: text,
    at: Seq,
    workspace: text,
    fresh,
    made,
    /** Its folder does not hold the files as they were at `at`. */
    hasLaterFiles: z.literal(true).optional(),
    /** The parent's snapshot, if that was still being taken at `at`. */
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
  /** The run has a new team, from `resume -t` or `fork -t`. */
  "run.team_changed": z.object({ team: Team, command }),
  /** A new owner took over while work was in flight. `crashed` says that a service died in a call of this run. */
  "run.recovered": z.object({ crashed: z.literal(true).optional() }),
  /** Its process let go of it in good order, with no call in flight, so its next owner counts no crash. */
  "run.suspended": z.object({}),
  /**
   * A `resume` found the run going. With `retries` it had been cut off, and its failed tasks get another go. Otherwise
   * it sets a fork going, or came under an idempotency key and is recorded so that a repeat cannot undo a later failure.
   */
  "run.nudged": z.object({ command, retries: z.literal(true).optional() }),
  /**
   * A person added to the brief or, with `to`, told one task. An agent hears it in its briefing or in a `task.noted`.
   */
  "run.told": z.object({ text, to: text.optional(), command }),
  /**
   * A person's message, for the task `to` or else for the agent whose result is the run's. The agent is shown it in a
   * `task.noted`. `afterEnd` says that the run had completed.
   */
  "run.said": z.object({
    text,
    to: text.optional(),
    afterEnd: z.literal(true).optional(),
    /** It came from a chat, where the agent's reply is its result. */
    inChat: z.literal(true).optional(),
    command,
  }),
  /** Data from outside, for the steps that wait for this name. It counts from `acceptedAt`. */
  "run.sent": z.object({ name: text, data: Json, acceptedAt: text, command }),
  /** An ended run goes on. Its failed tasks get another go. */
  "run.resumed": z.object({ command }),
  /** A person cancelled the run, and its tasks are being stopped. */
  "run.cancelling": z.object({ command }),
  /** The run has ended with this result. */
  "run.completed": z.object({ output: Json }),
  /** The run will fail with this error, once its calls have been taken back. */
  "run.failing": z.object({ error: Failure, output: Json.optional() }),
  /** The run has ended with this error. */
  "run.failed": z.object({ error: Failure, output: Json.optional() }),
  /** The run has ended, because it was cancelled. */
  "run.cancelled": z.object({}),
  /** After a wait or a stop, the run has looked for what others changed since its checks passed. */
  "run.compared": FilesChanged,
  /**
   * A person took the ended run's changes out of the files: with `last`, only those of the latest follow-up. Each agent
   * that goes on hears of it.
   */
  "run.undone": z.object({ ...FilesChanged.shape, last: z.literal(true).optional(), command: text }),
  /** What the latest undo that still stood had taken out is back. */
  "run.redone": z.object({ ...FilesChanged.shape, command: text }),

  /**
   * A plan begins, which creates a task for each step. The event's `task` is the plan's owner. The run has a plan of
   * its own, named `run`, and a `delegate` call is a plan of one step.
   */
  "plan.started": z.object({
    plan: text,
    /** With `each`, the steps are the items of its owner's list. With `team`, they are those of a child team. */
    mode: z.enum(["full", "wave", "single", "each", "team"]),
    call: text.optional(),
    /** Each has its `taskId`. */
    steps: z.array(PlannedStep),
    /** These items begin before their list is whole, and so before its step has started. */
    early: z.literal(true).optional(),
  }),
  /** The plan's new list of steps. With `early`, they are further items of an eager list, and replace none. */
  "plan.revised": z.object({ plan: text, steps: z.array(PlannedStep), early: z.literal(true).optional() }),
  /** A wave of the plan has ended. */
  "plan.paused": z.object({ plan: text }),
  /** The owner has released the next wave. */
  "plan.continued": z.object({ plan: text, call: text, wave: z.array(text) }),
  /** The owner has stopped the plan. */
  "plan.stopped": z.object({ plan: text, call: text }),
  /** Every step has ended. */
  "plan.ended": z.object({ plan: text }),
  /** A person sent back one of its steps after the plan had ended. */
  "plan.reopened": z.object({ plan: text }),

  /** The task is ready, but its parent already has as many children at work as it may. */
  "task.queued": z.object({}),
  /** The queued task is no longer ready. */
  "task.dequeued": z.object({}),
  /** An attempt begins. */
  "task.started": z.object({
    attempt: Seq,
    role: text.optional(),
    /** The version of each result that it builds on. */
    basis: Basis,
    /**
     * A check or review is made again, and this says who changed what. Its earlier result stands unless it now asks for
     * rework, even if the attempt fails or is cancelled.
     */
    again: text.optional(),
    /** Who will judge the agent, whom it can ask, and for an item the basis of its list. */
    colleagues: Colleagues.optional(),
    /** The agent goes on only to hear a message, and its result stands meanwhile. */
    forMessage: z.literal(true).optional(),
  }),
  /**
   * The agent has replied to the messages that it was shown. One that has no result yet is told `next`, and goes on.
   */
  "task.answered": z.object({ text, next: text.optional() }),
  /** The messages that it was shown have led to new work. Its result no longer stands, and they count as told. */
  "task.followed_up": z.object({
    /** It has yet to hear something that was said before. */
    isBehind: z.literal(true).optional(),
  }),
  /**
   * What the task needs is being fetched: MCP tools, saved scripts, its playbook, memories, included files, skills, a
   * look at its folder, or the diff that it reviews.
   */
  "task.preparing": z.object({ queue }),
  /** What was fetched for the task. It also records a change in an MCP server's tools. */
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
  /** The runtime told the agent something, such as why its result went back. */
  "task.noted": z.object({
    text,
    about: NoteSubject,
    /** The message or plan whose news this is, or the seq of a person's message. */
    source: text.optional(),
  }),
  /** The task has begun to wait. */
  "task.waiting": z.object({ for: WaitReason }),
  /** Its wait, or a backoff, is over. */
  "task.continued": z.object({}),
  /** The task has a result, and its files are being merged or committed. */
  "task.landing": Delivery,
  /** The task's result. The `seq` of this event is the result's version. */
  "task.completed": z.object({ ...Delivery.shape, snapshot }),
  /** The task has failed. `feedback` is that of the rework which the limit did not allow. */
  "task.failed": z.object({ error: Failure, feedback: text.optional() }),
  /**
   * The task will continue its conversation with this feedback. Without `by`, a person sent it back. `counted` says
   * whether it counts towards `limits.reworks`.
   */
  "task.sent_back": z.object({ feedback: text, by: text.optional(), counted: z.boolean(), command }),
  /** What the task built on is stale, so it will start afresh. */
  "task.invalidated": z.object({ because: text }),
  /** The task will not start. Without `because`, the plan dropped its step. */
  "task.skipped": z.object({ because: text.optional() }),
  /** Its `when` does not hold. Its result is null. */
  "task.passed_over": z.object({ basis: Basis, reason: text }),
  /** The task was stopped. */
  "task.cancelled": z.object({}),
  /** The task had failed, or was skipped or cancelled, and gets another go. */
  "task.reopened": z.object({}),

  /** A step waits `until` a time, or `for` the data of a name. */
  "wait.began": z.object({ until: text.optional(), for: text.optional() }),
  /**
   * The event's `task` is a new one, which calls `tool` to take back the call that began at the seq `of`. It ends with
   * `task.completed`, or with `task.cancelled` if a person calls it off.
   */
  "compensation.started": z.object({ of: Seq, tool: text }),

  /**
   * The task has its turn on the folder, or has its worktree. `lacks` names the ignored files and folders that were too
   * large to copy there.
   */
  "workspace.acquired": z.object({
    snapshot,
    snapshotFollows: z.literal(true).optional(),
    lacks: z.array(text).optional(),
  }),
  /**
   * The snapshot of the files as the run found them. It is taken during the first model call, and tools wait for it.
   */
  "workspace.captured": z.object({ snapshot }),
  /** The team's `setup` has run for the task, or is `held` until a person allows commands without a sandbox. */
  "workspace.set_up": z.object({ tool: text, status: z.enum(["ok", "failed", "held"]), output: text }),
  /** A call or a merge changed files. */
  "workspace.changed": FilesChanged,
  /** A picture from a tool, the first time that the run meets it. `tool.completed` names it by its id. */
  "media.stored": Media,
  /** The exchanges up to the seq `through` are replaced by `digest`. */
  "context.compacted": z.object({
    through: Seq,
    digest: text,
    /** The agent's own summary, which is part of the digest. */
    summary: text.optional(),
    /** The tool results that it keeps are shown up to this length. Later ones are shown as usual. */
    resultChars: z.int().min(1).optional(),
  }),
  /** The agent begins a step of its playbook, and is shown these memories. */
  "playbook.step_started": z.object({ step: text, memories: z.array(MemoryHint) }),
  /** That step is closed. */
  "playbook.step_done": z.object({ step: text, call: text }),

  /** A model call is to be made. The request is not stored, since it follows from the events before. */
  "model.requested": z.object({
    model: text,
    /** The most that it could spend, under `limits.reserve`. */
    reserved: z.object({ tokens: z.number(), cost: z.number() }).optional(),
    /** Less than the role's, so that it fits the budget. */
    maxOutputTokens: z.int().min(1).optional(),
    /** It is no turn, but asks for a summary of the conversation up to this seq. */
    summaryOf: Seq.optional(),
    /** The call is to be sent in a batch. */
    inBatch: z.literal(true).optional(),
    queue,
  }),
  /** The task goes on with another of its role's models. */
  "model.switched": z.object({ model: text, reason: text }),
  /** The task waits for a model service that is away. It may try from `retryAt`, and its patience ends at `until`. */
  "model.awaited": z.object({ model: text, reason: text, retryAt: text, until: text }),
  /** The model's reply to the call that was requested at the seq `request`. */
  "model.replied": z.object({
    request: Seq,
    text,
    calls: z.array(ToolCall),
    finish: FinishReason,
    /** Its reasoning. `origin` says to which model and conversation that may be sent back. */
    opaque: Opaque.optional(),
    /** After a web search, up to 200 pages that it found. `usage.searches` counts the searches. */
    sources: z.array(Source).optional(),
    /** The text is what the agent keeps through compaction. It was said to no one. */
    isSummary: z.literal(true).optional(),
    usage: Usage,
    requestHash,
    queuedMs,
  }),
  /** A model call has failed. With `retryAt`, it will be tried again. */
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
  /** The service is being asked about the batch. */
  "batch.checking": z.object({}),
  /** The batch cannot be found, so nobody can tell whether the service has the call. */
  "batch.lost": z.object({ reason: text }),
  /** A reply to an attempt that was stopped. It counts only for cost. */
  "model.discarded": z.object({ usage: Usage }),
  /** The task's conversation was sent only so that the service keeps it cached. It counts for cost. */
  "cache.refreshed": z.object({ usage: Usage }),

  /**
   * An outside agent has a `session`. With `message`, one of that id is about to be sent in it. Its turns are recorded
   * as `model.` events.
   */
  "agent.opened": z.object({ session: text, nonce: text, message: text.optional() }),
  /** The remote task has ended without a result, or cannot be found. Another try makes a new one. */
  "agent.released": z.object({}),
  /** The message has made a remote task. */
  "agent.accepted": z.object({ session: text, remoteTask: text }),
  /** What the outside agent reports of a call of one of its own tools. */
  "agent.acted": z.object({
    id: text,
    title: text,
    status: z.enum(["started", "completed", "failed"]),
    input: text.optional(),
    output: text.optional(),
  }),
  /** What the outside agent reports of its cost. */
  "agent.spent": z.object({ usage: Usage, sessionCost: z.number() }),

  /** A tool step's call, which no model made. With `onFoundFiles`, it is made on a copy of the files as the run found them. */
  "tool.requested": z.object({
    call: ToolCall,
    approved: z.boolean().optional(),
    onFoundFiles: z.literal(true).optional(),
    /** An agent's call that was withdrawn at the event `since` goes back to a person. `reply` is what the agent said instead. */
    putBack: z.object({ since: Seq, reply: text }).optional(),
  }),
  /**
   * A tool call begins, with the tool's effect and the idempotency key. With `args`, the runtime runs `tool` in place
   * of the call, as it does a playbook's check.
   */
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
  /** A tool call has ended. */
  "tool.completed": z.object({
    call: text,
    tool: text,
    /**
     * A `failed` call ran and reported a failure, and a `broken` one could not run. The runtime did not allow a
     * `refused` one, and a person did not allow a `denied` one. `invalid` is a result that went back to the agent.
     */
    status: CallStatus,
    output: Json,
    notDone,
    /** It counts as denied because nobody replied in time. */
    expired: z.literal(true).optional(),
    /** It waited for an approval, and a message has withdrawn that. */
    withdrawn: z.literal(true).optional(),
    /** The hashes of the files that it read or wrote. */
    seen: SeenFiles.optional(),
    /** The instructions of the subfolders that the agent has reached with this call. */
    files: z.array(IncludedFile).optional(),
    /** A snapshot of the files on which a check has passed. */
    snapshot,
    /** The change to a file that `write_file` has replaced. It is for people, and no model is shown it. */
    diff: SmallDiff.optional(),
    /** The ids of the pictures that go with the output. */
    media: z.array(text).optional(),
  }),
  /** This worker of a queue, and no other, may make the call. The event that asked for the call names the `queue`. */
  "call.claimed": z.object({ call: text, worker: text }),
  /**
   * No worker of the queue made the call, or the one that had it was lost. A tool's `call` is made again at `retryAt`,
   * and any other at once.
   */
  "call.undelivered": z.object({ call: text.optional(), reason: text, retryAt: text.optional(), notDone }),
  /** A `once` call was cut off, and may have had its effect. */
  "tool.in_doubt": z.object({ call: text, tool: text, reason: text }),

  /** One agent asks another. The event's `task` is the asker. */
  "message.asked": z.object({ message: text, call: text, to: text, question: text, wait: z.boolean() }),
  /** A side turn begins, to answer. Its `task` is `ADDRESSEE~MESSAGE`, and its model and tool events carry that id. */
  "message.delivered": z.object({ message: text }),
  /** The question has its answer. This or `message.undeliverable` ends every question. */
  "message.answered": z.object({ message: text, answer: text }),
  /** The question will get no answer. */
  "message.undeliverable": z.object({ message: text, reason: text }),

  /** A person is asked a question, or for an approval. */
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
  /** The reply to a question. One that is `expired` is a denial that nobody gave. */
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
  /** The task that asked was stopped, so no reply is needed. */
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
/** One event of a run. See docs/reference/events.md. */
export type Event<Type extends EventType = EventType> = Stamp & Draft<Type>;

/**
 * `artel log RUN` prints a run's events as JSON Lines, and on Kafka each event is one JSON record. Later releases may
 * add types and fields, so a consumer should pass over those that it does not know.
 */
export const Envelope = z.object({
  /** The version of the format. */
  v: z.literal(FORMAT_VERSION),
  /** The run's id. */
  run: text,
  /** Its place in the run. It counts from 1 without gaps. */
  seq: Seq,
  /** When it was recorded. */
  at: z.iso.datetime(),
  /** The author of the command that caused it, if that had one. */
  by: text.optional(),
  /** One of the types of event. */
  type: text,
  /** The task that it is about. Events of the run itself have none. */
  task: text.optional(),
  /** The fields of its type. */
  data: z.unknown(),
});
