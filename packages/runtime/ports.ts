import type {
  Event,
  EventData,
  FilesChanged,
  Folder,
  IncludedFile,
  MemoryHint,
  RunEntry,
  RunStatus,
  Signal,
  Team,
  Tool,
} from "../../schemas/types.ts";
import type {
  AgentWork,
  Claim,
  Equipment,
  EquipmentRequest,
  InstructionsRequest,
  Landing,
  MemoriesRequest,
  ModelOutcome,
  ModelReply,
  ModelRequest,
  Place,
  RunState,
  ToolInvocation,
  ToolOutcome,
  WorkResult,
} from "../core/index.ts";
import type { BranchCommit } from "../core/projections/branch-commit.ts";
import type { SentBatch } from "../core/state/batches.ts";
import type { BatchWork, ModelWork } from "../core/state/work.ts";

export interface Clock {
  now(): number;
  random(): number;
  /** Returns the function that calls it off. */
  after(delayMs: number, fire: () => void): () => void;
}

export interface Batch {
  /** In order, and next in the run's sequence. May be empty when only `commands` are to be marked as taken. */
  readonly events: readonly Event[];
  /** The run as it stands after these events, for the list of runs. */
  readonly entry: RunEntry;
  /** When the run is next to be sent `expire`, for a store whose owner sees to that. */
  readonly expiryMs?: number;
  /** The ids of the commands that this batch settles, accepted or refused. */
  readonly commands: readonly string[];
  /** It brings a whole run from elsewhere, which is left alone until a command comes for it. */
  readonly isCopy?: boolean;
}

/** The right to write one run's log. */
export interface Journal {
  readonly history: readonly Event[];
  /** What `history` comes to, if that is at hand and nobody else has it. */
  readonly state?: RunState | undefined;
  /**
   * Resolves once all of the batch is durable. One append is open at a time. After a rejection the journal is dead:
   * the batch is stored whole or not at all, and only opening the run again tells which.
   * A log may call `onWritten` before that, once only a power cut could still lose the batch.
   */
  append(batch: Batch, onWritten?: () => void): Promise<void>;
  /**
   * Up to when the run has been given every reply and all data that was accepted. `taken` has the ids of this batch's commands so far,
   * and `acceptedMs` is of the one at hand.
   */
  readonly heardUntilMs?: ((taken: readonly string[], acceptedMs: number | undefined) => number) | undefined;
}

export interface ModelCall {
  readonly run?: string;
  readonly request: ModelRequest;
  readonly team: Team;
  readonly signal: AbortSignal;
  /** Call it whenever bytes arrive, with the part of the reply's text that they hold. It resets the `stall` timer. */
  readonly onProgress: (text: string, receivedChars: number) => void;
}

/** One call in a batch. */
export type BatchCall = Pick<BatchWork, "id" | "team" | "request">;

export type BatchNews = Extract<WorkResult, { type: "model" | "batched" | "batchLost" }>;

export interface BatchService {
  /** Calls for which this is the same can be sent together. Throws if the model cannot be called from this process. */
  kindOf(call: BatchCall): string;
  /** It is tried once, and never rejects. A failure means that the service has surely not taken the calls. */
  send(ticket: string, calls: readonly BatchCall[]): Promise<BatchNews>;
  /** Never rejects. */
  check(call: BatchCall, sent: SentBatch, nowMs: number): Promise<BatchNews>;
  /** The log has that call's outcome. Once it has all of a batch's, the service need keep them no longer. */
  recorded(call: BatchCall): Promise<void>;
}

/** A reply that has been paid for, as another run can use it. */
export interface PaidReply {
  /** Stands for the request. */
  readonly key: string;
  readonly at: string;
  /** When its role would no longer reuse it. */
  readonly until: string;
  readonly reply: Pick<EventData<"model.replied">, "text" | "calls" | "finish" | "opaque" | "sources" | "usage">;
  /** Its task failed, or a person sent it back, at `at`. Then no earlier reply to the request is given either. */
  readonly isRejected?: boolean;
}

/** The replies of completed runs, for roles with `reuse`. They are erased with their run. */
export interface Replies {
  /** The newest. */
  findReply(key: string): Promise<PaidReply | undefined>;
  keepReplies(nonce: string, replies: readonly PaidReply[], now: string): Promise<void>;
  forgetReplies(nonce: string): Promise<void>;
}

export interface Models {
  readonly batches?: BatchService;
  /** How many calls the provider takes at once. Calls with the same `line` share that limit. */
  capacity(team: Team, provider: string): { readonly line: string; readonly limit: number };
  /** Undefined unless the service is known to cache this model's requests. */
  cacheOf?(
    team: Team,
    model: Pick<ModelRequest, "provider" | "model">,
  ): { readonly lifeMs: number; readonly refreshes: boolean } | undefined;
  /** Never rejects, and returns promptly once aborted. Timeouts and retries are the runtime's. */
  call(call: ModelCall): Promise<ModelOutcome>;
}

export interface AgentProgram {
  readonly invocation: ToolInvocation;
  /** Where the task works. */
  readonly folder: string;
}

export interface AgentCall {
  readonly work: AgentWork;
  /** Of an agent that is a command. */
  readonly program?: AgentProgram;
  readonly signal: AbortSignal;
  /** Whether its task no longer wants the work. If not, an abort means only that this process is stopping. */
  isCalledOff(): boolean;
  /** Call it at each sign of life, with any text that the agent has said. It resets the `stall` timer. */
  onProgress(text: string): void;
  report(news: Extract<WorkResult, { type: "accepted" | "released" | "acted" | "spent" }>): void;
}

/** `opened` asks for the log to have a session, or a message's id, before anything is said. */
export type AgentEnding =
  ModelOutcome | { readonly kind: "opened"; readonly session: string; readonly message?: string };

export type Stay = Pick<AgentWork, "nonce" | "task" | "speaker">;

export interface Agents {
  /** Never rejects, and returns promptly once aborted. */
  turn(call: AgentCall): Promise<AgentEnding>;
  /** The task has ended, or waits. */
  leave(stay: Stay): Promise<void>;
}

/** A tool as this process was given it, which may be newer than what a run has recorded. */
export interface Definition {
  readonly tool: Tool;
  /** Its `approval.when`, if that is a function. It never rejects. */
  readonly wantsApproval?: ((invocation: ToolInvocation) => Promise<boolean>) | undefined;
}

export interface Tools {
  definitionOf?(team: Team, name: string): Definition | undefined | Promise<Definition | undefined>;
  /** `folder` is where the task works. Once aborted, it ends what it started and returns the output so far. */
  run(invocation: ToolInvocation, folder: string, signal: AbortSignal): Promise<ToolOutcome>;
  /** Rejects with a message that names what is missing. */
  equip(request: EquipmentRequest, signal: AbortSignal): Promise<Equipment>;
  /** Rejects if a file that the role names cannot be read. */
  instructions(request: InstructionsRequest, folder: string, signal: AbortSignal): Promise<IncludedFile[]>;
  memories(request: MemoriesRequest): Promise<readonly MemoryHint[]>;
  /** This process has stopped hosting the run. */
  release(nonce: string): Promise<void>;
}

export interface Lease {
  readonly snapshot?: string | undefined;
  /** In place of that, a snapshot that is still being taken. Nothing may change a file until then. It never rejects. */
  readonly capturing?: Promise<string | undefined> | undefined;
  /** The ignored files and folders that were too large to copy into the task's worktree. */
  readonly lacks?: readonly string[] | undefined;
  release(): Promise<void>;
}

/** Runs the team's `setup` in a folder. Rejects unless it succeeds. */
export type SetUp = (folder: string) => Promise<void>;

export interface Tracked {
  readonly result: ToolOutcome;
  readonly changed?: FilesChanged | undefined;
}

/** Any of these may be called again after a crash, at any point of the last call. */
export interface Workspaces {
  /** The folder that a task's tools work in, made if it is missing. */
  folder(place: Place): Promise<string>;
  /** Resolves when the task may work. If aborted before that, it rejects and keeps nothing. */
  acquire(claim: Claim, signal: AbortSignal, setUp?: SetUp): Promise<Lease>;
  /** Keeps other runs out of the run's workspace until `signal` aborts. Resolves once it is the run's turn. */
  keepFolder(run: Pick<Place, "nonce" | "workspace" | "team">, signal: AbortSignal): Promise<void>;
  /** The workspace's files as they are now, where others than the run may change them. It never rejects. */
  snapshot(place: Place): Promise<string | undefined>;
  changedSince(place: Place, snapshot: string): Promise<FilesChanged>;
  /** Makes a call in a copy of the files as the run found them. Rejects if there can be none. */
  onFoundFiles(invocation: ToolInvocation, call: (folder: string) => Promise<ToolOutcome>): Promise<ToolOutcome>;
  /** Runs a tool call, and records what it does to the files. */
  track(invocation: ToolInvocation, call: () => Promise<ToolOutcome>): Promise<Tracked>;
  /** What the request's `reviewed` tasks have changed, as a patch to read. It never rejects: it says what it lacks. */
  diff(request: EquipmentRequest): Promise<string>;
  /** What an agent is told of its folder. It never rejects. */
  describe(request: EquipmentRequest): Promise<Folder | undefined>;
  /** Merges or commits a task's files, while it has its lease. */
  land(claim: Claim, signal: AbortSignal): Promise<Landing>;
  /** The run has ended. One that failed may yet be resumed, and one that completed on a branch has a `commit` to make. */
  tidy(run: Pick<Place, "nonce" | "workspace" | "team">, status: RunStatus, commit?: BranchCommit): Promise<void>;
}

/** Watches runs. It is called in the loop, so it must be quick, and must not keep `state` to read later. */
export interface Observer {
  /** The events are durable, and `state` is the state after the last of them. */
  committed?(events: readonly Event[], state: RunState): void;
  signalled?(signal: Signal): void;
  /** Whether calls run inside its spans just now, so that none may start before it has been told. */
  isTracing?(): boolean;
  /** This process has taken the run over, with `history` already in its log. */
  opened?(history: readonly Event[]): void;
  /** This process has stopped hosting the run. */
  closed?(run: string): void;
}

/** An effect of a run, as the workers of a queue know it. */
export interface QueuedCall {
  readonly queue: string;
  readonly run: string;
  readonly task: string;
  readonly key: string;
}

/** From a worker of a queue: that it has the call, which is also its claim, or with `result` what became of it. */
export interface QueueNews {
  readonly worker: string;
  readonly receivedChars?: number | undefined;
  readonly result?: WorkResult | undefined;
}

/** A request reaches its queue no later than its event. News may be lost or doubled, and is sent until it is recorded. */
export interface Queues {
  /** Returns the function that stops listening. */
  listen(call: QueuedCall, hear: (news: QueueNews) => void): () => void;
}

export interface Ports {
  readonly replies?: Replies | undefined;
  /** Gives a trial a reply that has been paid for already. */
  readonly paidReply?: ((call: Pick<ModelWork, "run" | "request">) => ModelReply | undefined) | undefined;
  readonly queues?: Queues | undefined;
  readonly clock: Clock;
  readonly models: Models;
  readonly agents: Agents;
  readonly tools: Tools;
  readonly workspaces: Workspaces;
  readonly observer: Observer;
}
