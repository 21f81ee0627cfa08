import type { Basis, EventData, IncludedFile, SeenFiles } from "../../../schemas/events.ts";
import type { ToolCall } from "../../../schemas/model.ts";
import type { Delivery, Failure } from "../../../schemas/outcome.ts";
import type { Reply, Topic } from "../../../schemas/question.ts";
import type { Tool } from "../../../schemas/tool.ts";
import type { WaitReason } from "../../../schemas/types.ts";
import type { SentBatch } from "./batches.ts";
import { type CallResult, extend, type Transcript } from "./transcript.ts";

/** A call of the current turn. */
export interface Call extends Pick<ToolCall, "id" | "name" | "arguments"> {
  /** Set while the tool runs or, with `retryAtMs`, waits for its next try. */
  readonly running:
    | (Pick<EventData<"tool.started">, "tool" | "effect" | "key" | "args" | "queue"> & {
        readonly claimedBy?: string | undefined;
        readonly seq: number;
        readonly retryAtMs?: number;
      })
    | undefined;
  /** The approval that the tool itself asked for. */
  readonly held: EventData<"tool.held"> | undefined;
  /** The seq at which a person allowed it as the repeat of a call in doubt, or 0. */
  readonly approvedSeq: number;
  /** The run has made it, in place of one whose approval a message withdrew. */
  readonly putBack: EventData<"tool.requested">["putBack"];
  readonly retries: number;
  /** How often no worker has made it, why, and since when. */
  readonly undelivered: { readonly times: number; readonly reason: string; readonly sinceMs: number } | undefined;
  readonly plan: string | undefined;
  readonly message: { readonly id: string; readonly wait: boolean } | undefined;
  readonly result: CallResult | undefined;
}

/** With every field there from the start, all calls have one shape, and copying one is several times as fast. */
export const openCall = (
  { id, name, arguments: args }: ToolCall,
  approvedSeq = 0,
  putBack?: Call["putBack"],
): Call => ({
  id,
  name,
  arguments: args,
  running: undefined,
  held: undefined,
  approvedSeq,
  putBack,
  retries: 0,
  undelivered: undefined,
  plan: undefined,
  message: undefined,
  result: undefined,
});

export interface Asked {
  readonly id: string;
  readonly seq: number;
  readonly topic: Topic;
  readonly call: string | undefined;
  readonly mayRepeat?: true | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly reply?: Reply;
}

/** Lasts until the task is invalidated. */
export interface Conversation {
  readonly transcript: Transcript;
  /** MCP tools and saved scripts. Undefined until they have been looked up. */
  readonly equipment: readonly Tool[] | undefined;
  /** The seq at which it was last prepared. */
  readonly equippedSeq: number;
  /** It has been shown all that people had said by this seq. */
  readonly heardSeq: number;
  readonly included: readonly IncludedFile[];
  /** The instructions that its calls have brought. */
  readonly fromSubfolders: readonly IncludedFile[];
  readonly seen: SeenFiles;
}

/** Lasts until the task stops, for whatever reason. */
export interface Attempt {
  readonly calls: readonly Call[];
  /** Failed tries of the current call. */
  readonly failures: number;
  readonly retryAtMs: number;
  /** The model that it has gone on with, in place of its role's first choice. */
  readonly model: string | undefined;
  /** The queue that its latest model call or preparation went to. */
  readonly queue: string | undefined;
  /** The fallbacks that have refused it for good. */
  readonly unusable: readonly string[];
  /** Its wait for a model service. It stays until a call succeeds, since patience is counted from the first wait. */
  readonly outage: EventData<"model.awaited"> | undefined;
  /** Set if its latest model call is for a batch. */
  readonly batch: Partial<SentBatch> | undefined;
  /** A wait for a model has an event of its own. */
  readonly waitingFor: WaitReason | "model" | "batch" | undefined;
  /** The seq that asked for the workspace, while the task wants or holds it. */
  readonly lease: number | undefined;
  readonly hasWorkspace: boolean;
  readonly questions: readonly Asked[];
  /** Its plans that are still open, or whose end it has yet to hear of. */
  readonly plans: readonly string[];
  /** Its questions to other agents whose outcome it has yet to hear. */
  readonly messages: readonly string[];
  readonly delivery: Delivery | undefined;
  /** If it is making its verdict again: who has changed which files. */
  readonly again: string | undefined;
  /** It has gone on only to hear a message, and has done nothing yet that makes that a follow-up. */
  readonly isOnlyTalking: boolean;
  /** Its call is made on the files as the run found them. */
  readonly isOnFoundFiles: boolean;
}

export interface TaskContext extends Conversation, Attempt {
  readonly attempts: number;
  /** Counts invalidations: children of an earlier conversation are stale. */
  readonly generation: number;
  readonly basis: Basis;
  readonly startedSeq: number;
  /** The seq that began its present conversation. */
  readonly openedSeq: number;
  /** The seq that asked for the model call, preparation or landing in flight, or that stopped the task. */
  readonly enteredSeq: number;
  /** Working time is `workedMs`, plus the time since `workingSinceMs` unless the task waits. */
  readonly workedMs: number;
  readonly workingSinceMs: number;
  readonly reworks: number;
  /** When it began to make its verdict again, each time in its present conversation. */
  readonly repeatSeqs: readonly number[];
  /** Why it was sent back. Kept until it delivers again, even through an invalidation. */
  readonly feedback: string | undefined;
  readonly sentBackSeq: number;
  readonly error: Failure | undefined;
  readonly skippedBecause: string | undefined;
}

export const NEW_CONVERSATION: Conversation = {
  transcript: undefined,
  equipment: undefined,
  equippedSeq: 0,
  heardSeq: 0,
  included: [],
  fromSubfolders: [],
  seen: {},
};

export const NO_WORK: Attempt = {
  calls: [],
  failures: 0,
  retryAtMs: 0,
  model: undefined,
  queue: undefined,
  unusable: [],
  outage: undefined,
  waitingFor: undefined,
  batch: undefined,
  lease: undefined,
  hasWorkspace: false,
  questions: [],
  plans: [],
  messages: [],
  delivery: undefined,
  again: undefined,
  isOnlyTalking: false,
  isOnFoundFiles: false,
};

export const NEW_TASK: TaskContext = {
  ...NEW_CONVERSATION,
  ...NO_WORK,
  attempts: 0,
  generation: 0,
  basis: {},
  startedSeq: 0,
  openedSeq: 0,
  enteredSeq: 0,
  workedMs: 0,
  workingSinceMs: 0,
  reworks: 0,
  repeatSeqs: [],
  feedback: undefined,
  sentBackSeq: 0,
  error: undefined,
  skippedBecause: undefined,
};

/** Model services refuse a conversation in which a call has no result, so the unfinished ones get `fallback`. */
export function withResults(
  transcript: Transcript,
  calls: readonly Call[],
  seq: number,
  fallback: CallResult,
): Transcript {
  const answered = calls.reduce((before, { id, name, result }) => {
    const { status, output, media } = result ?? fallback;
    return extend(before, { kind: "result", seq, call: id, tool: name, status, output, media });
  }, transcript);
  const files = calls.flatMap(({ result }) => result?.files ?? []);
  return files.length > 0 ? extend(answered, { kind: "instructions", seq, files }) : answered;
}

export const isLastOpenCall = ({ calls }: TaskContext): boolean => calls.filter((call) => !call.result).length === 1;
