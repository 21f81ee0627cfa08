import type { Reply } from "../../../schemas/question.ts";
import type { Context, Json, JsonObject, Role, SeenFiles, Team, Tool, WorkspaceMode } from "../../../schemas/types.ts";
import type { SentBatch } from "./batches.ts";
import type { MediaPart, ModelRequest } from "./model-request.ts";
import type { Origin } from "./origin.ts";
import type { ToolOutcome } from "./outcomes.ts";
import type { UndoMark } from "./undo.ts";

/** Who an effect is for, and where it works. */
export interface Place {
  readonly run: string;
  /** Unlike the run's id, it is unique across forks and data folders. */
  readonly nonce: string;
  readonly task: string;
  readonly role: string | undefined;
  readonly team: Team;
  /** The run's workspace: an absolute path. */
  readonly workspace: string;
  /** The isolated tasks whose worktrees it works inside, outermost first. The last may be the task itself. */
  readonly isolation: readonly string[];
  /** Whether the workspace was made for this run. */
  readonly isFresh?: boolean | undefined;
  /** The person's word on the servers that the team's `mcpOffer` asks about, once it is given. */
  readonly serversAllowed?: boolean | undefined;
}

export interface Claim extends Place {
  readonly mode: WorkspaceMode;
  readonly attempt: number;
  /** A task has had the workspace before, so no snapshot is wanted of the files as the run found them. */
  readonly isFollower?: boolean | undefined;
  /** The seq that asked for the landing. */
  readonly seq: number;
  /** One line that says what the task is, for the body of its commit. */
  readonly title: string;
  /** What its result says was done, if it says so. */
  readonly subject?: string | undefined;
  readonly lastUndo?: UndoMark | undefined;
  /** It has yet to be told which of its files will not be merged. */
  readonly warnsOfUnmerged?: boolean | undefined;
}

export interface ToolInvocation extends Place {
  readonly tool: Tool;
  /** Of its `tool.started`. The team's `setup` has none. */
  readonly seq?: number | undefined;
  /** Already checked against the tool's parameters, unless it is a function tool. */
  readonly args: JsonObject;
  readonly idempotencyKey: string;
  /** In a trial, its outcome. The call is then not made. */
  readonly standIn?: ToolOutcome | undefined;
  /** The id of the call. The team's `setup` has none. */
  readonly call?: string | undefined;
  readonly context?: Context | undefined;
  /** That of the run's caller, until the wiring puts the call's own in its place. */
  readonly traceparent?: string | undefined;
  readonly timeoutMs: number;
  /** Whether a person has allowed this run's commands to run without a sandbox. */
  readonly mayRunUnconfined: boolean;
  /** Set once a person has approved this call, with the groups that it was put to. */
  readonly approval?: { readonly groups: readonly string[] | undefined } | undefined;
  /** Set once a person has approved the change that the tool held back. */
  readonly approvedChange: { readonly token: string | undefined } | undefined;
  /** It was held for want of ports on localhost, and a person has allowed them. */
  readonly mayUsePorts?: boolean;
  readonly playbook: { readonly name: string; readonly step: string } | undefined;
  readonly seen?: SeenFiles | undefined;
  /** Set if the agent is to hear of the instructions in the subfolders that it reaches. */
  readonly instructed?: Pick<InstructionsRequest, "known" | "uploads"> | undefined;
  /** The MCP tools that the task has now. */
  readonly mcpTools?: readonly Tool[] | undefined;
  /** The runtime adds it to a command. It is given the end of the output so far. */
  readonly onOutput?: ((text: string) => void) | undefined;
  /** Its success is a verdict on the files, so a snapshot of them is wanted with it. */
  readonly isCheck?: boolean | undefined;
  /** Set if it is to be made on a copy of the files as the run found them. The team's `setup` runs there first. */
  readonly onFoundFiles?:
    | {
        readonly snapshot: string | undefined;
        readonly origins: readonly Origin[];
        readonly setups: readonly ToolInvocation[];
      }
    | undefined;
}

/** Asks for the files of `include` or, after a call, for the instructions of the subfolders that it has `touched`. */
export interface InstructionsRequest extends Place {
  readonly include?: readonly string[] | undefined;
  /** The paths of the files that the call has read or changed. */
  readonly touched?: readonly string[] | undefined;
  /** The paths of the instructions that the agent has. */
  readonly known?: readonly string[] | undefined;
  readonly uploads?: readonly string[] | undefined;
}

export interface EquipmentRequest extends Place, Pick<InstructionsRequest, "include" | "uploads"> {
  /** As written in the team file: `server.tool` and `server.*` are to be looked up, and `save_script` brings scripts. */
  readonly tools: readonly string[];
  readonly playbook: Role["playbook"];
  /** It is to be told of its folder. The path of a `copy` is not known yet. */
  readonly describes?: "folder" | "copy" | undefined;
  /** The tasks whose changes it is to be shown. */
  readonly reviewed?: readonly string[] | undefined;
  /** The checks and reviewers whose changes it is shown too. */
  readonly judges?: readonly string[] | undefined;
  readonly origins?: readonly Origin[] | undefined;
  readonly context?: Context | undefined;
  readonly timeoutMs: number;
}

export interface MemoriesRequest {
  readonly playbook: string;
  readonly step: string;
  readonly team: Team;
  readonly context: Context;
}

/** How much trouble with its service a call can bear. */
export interface Tolerance {
  /** Its task can wait or use another model, so it need not be sent to one that is away. */
  readonly canStandAside: boolean;
  /** The number of this try, once its task's retries are spent. */
  readonly lastTry: number | undefined;
}

export interface ModelWork {
  readonly tolerance: Tolerance;
  readonly run: string;
  readonly nonce: string;
  readonly task: string;
  /** Of its `model.requested`. */
  readonly seq: number;
  readonly team: Team;
  readonly request: ModelRequest;
  readonly timeoutMs: number;
  readonly stallMs: number;
  readonly reuse: Reuse | undefined;
}

export interface BatchWork {
  readonly run: string;
  /** Unique to the call. */
  readonly id: string;
  readonly team: Team;
  readonly request: ModelRequest;
  readonly reuse: Reuse | undefined;
  /** Set once the service may have the call. It is then only asked about. */
  readonly sent: SentBatch | undefined;
}

/** Which earlier replies may stand for a call. */
export interface Reuse {
  /** Only requests with the same scope count as equal. */
  readonly scope: Json;
  readonly maxAgeMs: number;
}

/** How far a message to a remote agent has come. */
export interface Sending {
  readonly message?: string | undefined;
  readonly task?: string | undefined;
  readonly isAccepted?: boolean;
  /** What a person has replied to the remote task's question. */
  readonly reply?: Reply;
}

/** One turn of an outside agent. */
export interface AgentWork extends Place, Pick<ModelWork, "seq" | "timeoutMs" | "stallMs"> {
  readonly agent: NonNullable<Role["agent"]>;
  /** The task itself, or the side turn in which it answers a question. */
  readonly speaker: string;
  readonly session: string | undefined;
  readonly sending: Sending;
  /** Its last message must be JSON. */
  readonly wantsJson?: boolean | undefined;
  readonly tools: ModelRequest["tools"];
  readonly prompt: string;
  readonly media: readonly MediaPart[];
  /** In place of the prompt, if the agent is still waiting for its call. */
  readonly answer?: { readonly isOk: boolean; readonly text: string } | undefined;
  /** What a person has just decided, for an agent that has to ask again. */
  readonly permission?: { readonly asked: string; readonly isOk: boolean } | undefined;
}

/** What an effect asks for. It is JSON, so any process that has the adapters can carry it out. */
export type Work =
  | ({ readonly type: "model" } & ModelWork)
  | ({ readonly type: "batch" } & BatchWork)
  | ({ readonly type: "agent" } & AgentWork)
  /** Has no outcome, and lasts for as long as the agent's process is wanted. */
  | { readonly type: "stay"; readonly nonce: string; readonly task: string; readonly speaker: string }
  /** Without an invocation, the team has changed since the call started, and no longer gives the task that tool. */
  | { readonly type: "tool"; readonly invocation: ToolInvocation | undefined }
  /** Listens until one of the models is worth a try. */
  | {
      readonly type: "service";
      readonly team: Team;
      readonly models: readonly string[];
      /** Its failed tries so far. */
      readonly failures: number;
      /** A queue's workers call the service, so this process knows nothing of it. */
      readonly isElsewhere: boolean;
      readonly notBeforeMs: number;
    }
  | { readonly type: "compare"; readonly place: Place; readonly snapshot: string }
  | { readonly type: "deadline"; readonly dueMs: number }
  | { readonly type: "equip"; readonly request: EquipmentRequest }
  | ({ readonly type: "memories" } & MemoriesRequest)
  /** Has an outcome once the workspace is granted, and then lasts for as long as the task has it. */
  | { readonly type: "acquire"; readonly claim: Claim; readonly setups: readonly ToolInvocation[] }
  | { readonly type: "land"; readonly claim: Claim };
