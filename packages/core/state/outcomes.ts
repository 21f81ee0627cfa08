import type { FilesChanged, Folder, IncludedFile, SeenFiles, SmallDiff } from "../../../schemas/events.ts";
import type { Json } from "../../../schemas/json.ts";
import type { FinishReason, ModelErrorKind, Opaque, Source, ToolCall, Usage } from "../../../schemas/model.ts";
import type { MemoryHint, Playbook } from "../../../schemas/playbook.ts";
import type { Tool } from "../../../schemas/tool.ts";
import type { EventData, Media } from "../../../schemas/types.ts";
import type { ReplyTerms } from "../../../schemas/upkeep.ts";
import type { EffectId } from "./effect.ts";

export type ReportedUsage = Pick<
  Usage,
  "inputTokens" | "outputTokens" | "cachedInputTokens" | "cacheWriteTokens" | "longWriteTokens" | "searches" | "reused"
>;

export interface ModelReply {
  readonly kind: "reply";
  readonly text: string;
  readonly calls: readonly Omit<ToolCall, "id">[];
  readonly finish: FinishReason;
  readonly opaque?: Opaque | undefined;
  readonly sources?: Source[] | undefined;
  /** The service would go on if it were sent this reply. Unless an adapter does so, it is only cut off. */
  readonly isPaused?: true | undefined;
  /** Left out if the service reported none. */
  readonly usage?: ReportedUsage | undefined;
  readonly requestHash?: string | undefined;
  /** Added by the runtime. */
  readonly queuedMs?: number | undefined;
}

export interface ModelFailure {
  readonly kind: ModelErrorKind;
  /** The cause and the remedy. It is logged, so it must hold no key. */
  readonly message: string;
  readonly status?: number | undefined;
  /** The service is there, and the fault lies with this one request or its reply. */
  readonly isOfRequest?: boolean | undefined;
  readonly retryAfterMs?: number | undefined;
  /** What the service charged for before the call broke. */
  readonly usage?: ReportedUsage | undefined;
  readonly requestHash?: string | undefined;
  /** Added by the runtime. */
  readonly queuedMs?: number | undefined;
}

export type ModelOutcome = ModelReply | ModelFailure;

/** Why a model is taken to be away, and when it will be tried next. */
export interface Away {
  readonly reason: string;
  readonly retryAtMs: number;
}

/** What else has become known by the end of a call. */
export interface ToolNews {
  /** Only the files whose hash is new. */
  readonly seen?: SeenFiles | undefined;
  /** The instructions of the subfolders that the call has reached. */
  readonly files?: readonly IncludedFile[] | undefined;
  /** Of the files on which a check has passed. */
  readonly snapshot?: string | undefined;
  /** Of a file that was replaced. */
  readonly diff?: SmallDiff | undefined;
  /** All of the task's MCP tools, if a server has changed its list. */
  readonly mcpTools?: readonly Tool[] | undefined;
}

export type ToolOutcome = ToolNews & ToolEnding;

type ToolEnding =
  /** `gained` is a tool that the agent has from now on. */
  | { readonly status: "ok"; readonly output: Json; readonly gained?: Tool; readonly pictures?: readonly Media[] }
  /** It ran and reported a failure. Without `notDone`, it may have had its effect all the same. */
  | { readonly status: "failed"; readonly output: string; readonly notDone?: true }
  /** It never started. */
  | { readonly status: "broken"; readonly output: string }
  /** This process lacks the function, and another may have it. */
  | { readonly status: "unavailable"; readonly output: string }
  /** It was cut off, and may have had its effect. */
  | { readonly status: "unknown"; readonly output: string }
  /** It did nothing, and is to be run again, with `token`, if a person approves `text`. */
  | {
      readonly status: "held";
      readonly topic: "call" | "change" | "unconfined";
      readonly text: string;
      readonly token?: string;
      /** Who must approve the call, where the run does not know that. */
      readonly terms?: ReplyTerms;
    };

/** What a task has beside the tools that its team spells out. */
export interface Equipment {
  readonly tools: readonly Tool[];
  /** Why it lacks each of the MCP servers that it can do without. */
  readonly absent?: readonly string[] | undefined;
  readonly playbook?: Playbook | undefined;
  readonly files?: readonly IncludedFile[] | undefined;
  readonly folder?: Folder | undefined;
  /** What the tasks under its review have changed, as a patch. */
  readonly diff?: string | undefined;
}

/** `conflict` goes back to the agent, who resolves it in its own worktree. So does `unmerged`: what no merge would take. */
export type Landing =
  { readonly changed?: FilesChanged | undefined } | { readonly conflict: string } | { readonly unmerged: string };

export type Outcome = { readonly effect: EffectId } & WorkResult;

/** What became of a piece of work, as plain data. */
export type WorkResult =
  | { readonly type: "model"; readonly result: ModelOutcome; readonly changed?: FilesChanged | undefined }
  /** Of an outside agent. The next four come while it works. */
  | { readonly type: "opened"; readonly session: string; readonly message?: string | undefined }
  | { readonly type: "accepted"; readonly session: string; readonly remoteTask: string }
  | { readonly type: "released" }
  | { readonly type: "acted"; readonly action: EventData<"agent.acted"> }
  | { readonly type: "spent"; readonly dollars: number }
  | { readonly type: "tool"; readonly result: ToolOutcome; readonly changed?: FilesChanged | undefined }
  /** The call's batch is about to be sent. This comes while the work goes on. */
  | { readonly type: "batching"; readonly ticket: string; readonly size: number }
  /** The service has the batch, or may have it, and no answer yet. */
  | { readonly type: "batched"; readonly batch: string | undefined; readonly problem?: string }
  | { readonly type: "batchLost"; readonly reason: string }
  /** The budget ran out while the call waited in line for its provider. */
  | { readonly type: "unsent" }
  /** The call was not sent. */
  | ({ readonly type: "away" } & Away)
  /** This model is worth a try. */
  | { readonly type: "available"; readonly model: string }
  | { readonly type: "claimed"; readonly worker: string }
  /** No worker of its queue could make the call or, if it `wasTaken`, the one that had it was lost. */
  | { readonly type: "undelivered"; readonly reason: string; readonly wasTaken: boolean }
  | { readonly type: "due" }
  | { readonly type: "compared"; readonly changed: FilesChanged }
  | { readonly type: "equipped"; readonly equipment: Equipment }
  | { readonly type: "memories"; readonly memories: readonly MemoryHint[] }
  /** The team's `setup` has run, on the way to the workspace. */
  | { readonly type: "setUp"; readonly tool: string; readonly result: ToolOutcome }
  | {
      readonly type: "acquired";
      readonly snapshot?: string | undefined;
      readonly snapshotFollows?: boolean | undefined;
      readonly lacks?: readonly string[] | undefined;
    }
  | { readonly type: "captured"; readonly snapshot?: string | undefined }
  | { readonly type: "landed"; readonly landing: Landing }
  /** A preparation, a claim on the workspace or a landing went wrong. */
  | { readonly type: "broke"; readonly message: string };
