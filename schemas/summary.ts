import { z } from "zod";
import { Context } from "./context.ts";
import { Json } from "./json.ts";
import { LedgerLine } from "./ledger.ts";
import { Failure, FailureCode } from "./outcome.ts";
import { Question, Reply, Topic } from "./question.ts";

export const RunStatus = z.enum(["running", "waiting", "completed", "failed", "cancelled"]);
export type RunStatus = z.infer<typeof RunStatus>;

export const hasEnded = (status: RunStatus): boolean => status !== "running" && status !== "waiting";

/** Whoever follows a run stays for a wait that ends within a minute. */
export const endsSoon = (untilMs: number, nowMs: number): boolean => untilMs <= nowMs + 60_000;

/** And for a minute after a batch was sent. */
export const BATCH_STAY_MS = 60_000;

export const TaskStatus = z.enum(["pending", "running", "waiting", "completed", "failed", "skipped", "cancelled"]);
export type TaskStatus = z.infer<typeof TaskStatus>;

export const UsageTotal = z.object({
  modelCalls: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedInputTokens: z.number(),
  /** Dollars, or null where a price is unknown. */
  cost: z.number().nullable(),
  /** Replies that were taken from earlier runs. They are not in `modelCalls`. */
  reusedCalls: z.number().optional(),
  /** Calls that were made in batches. */
  batchedCalls: z.number().optional(),
  /** Dollars that caches, tiers and reuse have saved. */
  saved: z.number().optional(),
});
export type UsageTotal = z.infer<typeof UsageTotal>;

export const TaskSummary = z.object({
  id: z.string(),
  step: z.string().optional(),
  role: z.string().optional(),
  tool: z.string().optional(),
  parent: z.string().optional(),
  /** For a step with `each`: how long its list is. The tasks of the items have it as their `parent`. */
  items: z.number().optional(),
  /** For a step with `team`: that team, and the id of its child run once that has begun. */
  team: z.string().optional(),
  run: z.string().optional(),
  /** For a step with `wait`: what it is to wait for, in words. */
  wait: z.string().optional(),
  /** Its call has been taken back. */
  compensated: z.literal(true).optional(),
  attempts: z.number(),
  status: TaskStatus,
  error: Failure.optional(),
  /** What it has used, with its answers to other agents. For a step with `team`, all that the child run has used. */
  usage: UsageTotal.optional(),
});
export type TaskSummary = z.infer<typeof TaskSummary>;

/** A run as it stands. Commands print it with `--json`, and the library and the HTTP API return it. */
export const Summary = z.object({
  // The defaults are for an older gateway, which leaves those fields out.
  id: z.string(),
  team: z.string(),
  /** For a child run: the run that has it as a step. */
  parent: z.string().optional(),
  /** Who started or forked it, where that is known. */
  startedBy: z.string().optional(),
  /** A `waiting` run waits for a person, a time or data. An interrupted run is `running`. */
  status: RunStatus,
  /**
   * Whether a process is at work on it. It is false for a run that has ended, waits or was interrupted, and in a replay.
   */
  live: z.boolean().default(false),
  /** Whether it has an undo that has not been redone. */
  undone: z.boolean().default(false),
  request: z.string(),
  constraints: z.array(z.string()),
  /** The texts that have been added to the brief, in order. */
  amendments: z.array(z.string()).default([]),
  /** People's messages, each followed by its reply once it has one. */
  messages: z.array(z.object({ from: z.enum(["person", "agent"]), text: z.string() })).optional(),
  /** The names of the files that are part of the brief. */
  attachments: z.array(z.string()).optional(),
  /** For whom the run acts. */
  context: z.record(z.string(), z.string()).default({}),
  /** The branch that `--branch` made for it. */
  branch: z.string().optional(),
  /** The result, as text or JSON. */
  output: Json.optional(),
  /** Why the run has failed. */
  error: Failure.optional(),
  tasks: z.array(TaskSummary),
  /** The assumptions that the current results rest on. */
  assumptions: z.array(z.object({ task: z.string(), text: z.string() })),
  /** The open questions. An approval of a call has its `tool` and `args`. */
  questions: z.array(
    Question.extend({ task: z.string(), topic: Topic, tool: z.string().optional(), args: Json.optional() }),
  ),
  /** The steps that wait for a time or for data. One that waits for a batch has `batchedAt`. */
  waits: z
    .array(
      z.object({
        task: z.string(),
        until: z.string().optional(),
        for: z.string().optional(),
        batchedAt: z.string().optional(),
      }),
    )
    .default([]),
  /** Batches with calls that are paid for, though the run no longer waits for them. `id` is the service's. */
  leftBatches: z.array(z.object({ id: z.string().optional(), sentAt: z.string(), calls: z.number() })).optional(),
  /** The ledger: the calls of guarded tools, in order. */
  effects: z.array(LedgerLine).default([]),
  /** The replies whose author is known. */
  replies: z
    .array(
      z.object({ question: z.string(), task: z.string(), by: z.string(), byName: z.string().optional(), reply: Reply }),
    )
    .optional(),
  /** What the whole run has used. */
  usage: UsageTotal,
});
export type Summary = z.infer<typeof Summary>;

/** What a run has spent lately, for its tenant's budget. */
const Outlay = z.object({
  perMs: z.number(),
  periods: z.array(z.object({ untilMs: z.number(), tokens: z.number(), cost: z.number() })),
});
export type Outlay = z.infer<typeof Outlay>;

/** The runs that take turns as one, and how many of them may work at once. */
export const Share = z.object({ name: z.string(), limit: z.number().optional() });
export type Share = z.infer<typeof Share>;

/** One line of the list of runs. */
export const RunEntry = z.object({
  id: z.string(),
  team: z.string(),
  /** For a child run: the run that has it as a step. */
  parent: z.string().optional(),
  status: RunStatus,
  /** Why it has failed. */
  error: FailureCode.optional(),
  /** It is a fork that nobody has set going. */
  dormant: z.literal(true).optional(),
  /** How much of its work on files an undo has taken out. */
  undone: z.enum(["all", "part"]).optional(),
  tenant: z.string().optional(),
  /** A run that is at work has none here, nor has the entry of an earlier release. */
  usage: UsageTotal.optional(),
  /** The part of that which a fork has from its parent. */
  inherited: UsageTotal.optional(),
  /** The start of the request. */
  title: z.string(),
  context: z.record(z.string(), z.string()).optional(),
  startedAt: z.string(),
  startedBy: z.string().optional(),
  updatedAt: z.string(),
  /** Of its last event. */
  seq: z.number(),
  /** Those of its child runs are counted here, and not again in their entries. */
  openQuestions: z.number(),
  /** How many of them are for which groups. It is left out if anybody may reply to them all. */
  askedOf: z.array(z.object({ groups: z.array(z.string()), count: z.number() })).optional(),
  /** Of a waiting run's steps: the first names that they wait for, and the earliest time. */
  awaits: z.object({ for: z.array(z.string()), until: z.string().optional() }).optional(),
  /** When a wait ends, a question expires, a notification is to be sent, or the run is to be deleted. */
  dueAt: z.string().optional(),
  /** As in the summary. A store keeps whether the run has work for a process, and its reader adds whether one is there. */
  live: z.boolean().optional(),
  /** A store finds the runs of a folder by it. Lists leave it out. */
  workspace: z.string().optional(),
  /** The teams that may work as its child runs. A store finds it by them. Lists leave it out. */
  childTeams: z.array(z.string()).optional(),
  /** These two are for a run with a tenant. Lists leave them out. */
  share: Share.optional(),
  outlay: Outlay.optional(),
});
export type RunEntry = z.infer<typeof RunEntry>;

/** Newest first. `next` is the cursor of the following page. */
export const RunPage = z.object({
  runs: z.array(RunEntry.omit({ workspace: true, childTeams: true, share: true, outlay: true })),
  next: z.string().optional(),
});
export type RunPage = z.infer<typeof RunPage>;

const TIME_ADVICE = "write a date, or a time with its zone, such as 2030-01-31 or 2030-01-31T09:00:00Z";

/** A date begins at midnight in UTC. */
const Time = z
  .string()
  .refine(
    (text) => [z.iso.date(), z.iso.datetime({ offset: true })].some((form) => z.validate(form, text)),
    TIME_ADVICE,
  );

/** Picks runs from the list. Every word of `q` must begin a word of the run's id or request. */
export const RunFilter = z.object({
  team: z.string().max(256).optional(),
  status: RunStatus.optional(),
  context: Context.optional(),
  /**
   * Words of the id, or of the first 10,000 characters of the request. Each is taken as the beginning of a word, unless
   * over 500 runs have it whole.
   */
  q: z.string().max(256).optional(),
  /** Only the runs that have an open question. */
  asks: z.literal(true).optional(),
  /** Only the runs that started then or later. */
  since: Time.optional(),
  /** Only the runs that started before then. */
  until: Time.optional(),
  /** Only the runs that have failed with this code. */
  error: FailureCode.optional(),
});
export type RunFilter = z.infer<typeof RunFilter>;

export const startedWithin = ({ startedAt }: Pick<RunEntry, "startedAt">, { since, until }: RunFilter): boolean =>
  !(since && Date.parse(startedAt) < Date.parse(since)) && !(until && Date.parse(startedAt) >= Date.parse(until));

/** Whether a resume of many runs takes this one. A person or a clock has stopped some on purpose, so a filter must name those. */
export function isForBulkResume({ id, status, error, dormant, parent }: RunEntry, filter: RunFilter): boolean {
  if (parent !== undefined || status === "completed") return false;
  if (dormant) return filter.q === id;
  if (status === "cancelled") return filter.status === status;
  return (error !== "denied" && error !== "expired") || filter.error === error;
}
