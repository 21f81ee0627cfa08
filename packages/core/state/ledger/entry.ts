import { inKeyOrder } from "../../../../schemas/json.ts";
import type { CallOutcome, Json, JsonObject, LedgerLine, Tool } from "../../../../schemas/types.ts";
import { checkArguments } from "../../toolset/arguments.ts";
import type { Task } from "../task.ts";
import { lineOf } from "../under-review.ts";

/** The same for equal calls, however their arguments were ordered and spaced. */
export const identityOf = (tool: Tool, args: JsonObject): string => `${tool.name} ${JSON.stringify(args, inKeyOrder)}`;

/** A key means something only to the service behind its tool. */
export const toolAndKey = (tool: string, key: string): string => `${tool} ${key}`;

export const hasLeftItsList = (task: Task): boolean => task.partOf !== undefined && !task.plan?.includes(task);

interface Start {
  /** Of its first `tool.started`. */
  readonly seq: number;
  readonly task: Task;
  /** The child team that made it. Undefined for the run's own. */
  readonly team: string | undefined;
  readonly tool: Tool;
  readonly key: string;
  readonly isGuarded: boolean;
}

/** One call, over all its tries. */
export class Entry {
  readonly seq: number;
  readonly task: Task;
  readonly team: string | undefined;
  readonly tool: Tool;
  readonly key: string;
  readonly isGuarded: boolean;

  /** What its tries that have ended came to. It no longer changes once the call has ended. */
  result: CallOutcome = "not_done";
  /** A try may be acting just now. */
  isActing = false;
  /** 0 while it is under way. */
  endedSeq = 0;
  /** The attempt that made it was sent back or invalidated. */
  isWithdrawn = false;
  /** It was withdrawn only because children were taken up again. The agent that made it has not been told to do it anew. */
  isStillMeant = false;
  /** A later call has succeeded under its key, and stands for both. */
  isSettled = false;
  /** A person has said that it took effect. */
  isConfirmed = false;
  /** A person has approved another call with this one in view. */
  isClosed = false;
  /** It succeeded in a plan that failed, which its owner may well write out again. */
  isOfFailedPlan = false;
  /** What a tool step's call returned. */
  output: Json = null;
  /** Rework has left it behind, so it is to be taken back however the run ends. */
  isStale = false;
  /** The task that has been set to take it back. One that a person calls off is tried again only after a resume. */
  compensation: Task | undefined;
  /** It has been taken back, or has taken another back. */
  isSpent = false;
  /** Its compensation has acted, or may have. */
  mayBeUndone = false;

  readonly #written: string;
  #args: JsonObject | undefined;
  #identity: string | undefined;

  constructor({ seq, task, team, tool, key, isGuarded }: Start, written: string) {
    this.seq = seq;
    this.task = task;
    this.team = team;
    this.tool = tool;
    this.key = key;
    this.isGuarded = isGuarded;
    this.#written = written;
  }

  /** Most replays never look at the arguments. */
  get args(): JsonObject {
    if (!this.#args) {
      const checked = checkArguments(this.tool, this.#written);
      this.#args = "args" in checked ? checked.args : {};
    }
    return this.#args;
  }

  get identity(): string {
    this.#identity ??= identityOf(this.tool, this.args);
    return this.#identity;
  }

  get outcome(): CallOutcome {
    if (this.isConfirmed || (this.isSettled && this.result === "unknown")) return "done";
    return this.isActing ? "unknown" : this.result;
  }

  get isUnderWay(): boolean {
    return this.endedSeq === 0;
  }

  /** Whether the work that made it still counts. A step that failed goes on where it stood, and a child does not. */
  get stands(): boolean {
    return (
      !this.isWithdrawn &&
      !lineOf(this.task).some((task) => (task.parent && task.isLost && !task.plan?.isOfTeam) || hasLeftItsList(task))
    );
  }

  /** It may have acted, and the run may not know that. */
  get isOpen(): boolean {
    if (this.isUnderWay || this.isSettled || this.isClosed || this.isSpent) return false;
    return this.outcome === "unknown" || (this.outcome === "done" && !this.stands);
  }

  /** A later call may be this one again, until one has succeeded under its key. */
  get isLoose(): boolean {
    return this.isOpen || (!this.isSettled && !this.isSpent && (this.isClosed || this.isOfFailedPlan));
  }

  /** Its step names a compensation, and nobody has dealt with what it may have done. */
  get canBeTakenBack(): boolean {
    if (this.compensation || this.isUnderWay || this.isSettled || this.task.compensation === undefined) return false;
    return this.outcome === "done" || (this.outcome === "unknown" && !this.isClosed);
  }

  /** Its service would answer for a call that no longer holds, and do nothing. */
  get hasDeadKey(): boolean {
    return this.isSpent || this.mayBeUndone;
  }

  get isCompensated(): boolean {
    return this.isSpent && this.compensation !== undefined;
  }

  get #takingBack(): Pick<LedgerLine, "compensated" | "uncompensated"> {
    if (this.isCompensated) return { compensated: true };
    if (this.compensation?.state !== "cancelled") return {};
    return { uncompensated: this.mayBeUndone ? "unknown" : "declined" };
  }

  get line(): LedgerLine {
    const { task, tool, args, key, outcome } = this;
    return { task: task.id, tool: tool.name, args, key, outcome, ...this.#takingBack };
  }
}
