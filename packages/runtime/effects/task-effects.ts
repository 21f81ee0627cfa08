import { messageOf } from "../../../schemas/errors.ts";
import type { Input } from "../../core/run/decider.ts";
import type { RunState } from "../../core/run/run-state.ts";
import type { Effect } from "../../core/state/effect.ts";
import type { WorkResult } from "../../core/state/outcomes.ts";
import type { Task } from "../../core/state/task.ts";
import { shareOf } from "../../core/state/tenant.ts";
import type { Work } from "../../core/state/work.ts";
import { effectsOf } from "../../core/task/advance.ts";
import { spentBudget } from "../../core/task/budget.ts";
import type { Lease, Ports } from "../ports.ts";
import { acquireWorkspace } from "./acquire.ts";
import { askAgent, stayWithAgent } from "./agent.ts";
import { askInBatch } from "./batch.ts";
import { watchDeadline } from "./deadline.ts";
import { equip } from "./equip.ts";
import { askModel } from "./model.ts";
import { awaitQueue } from "./queue.ts";
import type { Scope, Shared } from "./scope.ts";
import { awaitService } from "./service.ts";
import { runTool } from "./tool.ts";
export interface Mailbox {
  readonly isService: boolean;
  readonly beforeWaking: (() => Promise<void> | undefined) | undefined;
  /** Resolves once the run has the turn on its folder that it wants. */
  folderTurn(): Promise<void> | undefined;
  post(input: Input): void;
  /** Resolves with whether the log has what came of it. */
  record(input: Input): Promise<boolean>;
  /** Resolves once the state has taken in all that was posted. */
  emptied(): Promise<unknown> | undefined;
}

interface Running {
  readonly effect: Effect;
  readonly control: AbortController;
  /** Unlike an abort for a timeout, this one means that nobody waits for the outcome. */
  isDropped: boolean;
  /** Then there is nothing to abort, which would cost an exception's stack trace. */
  hasReturned: boolean;
  done?: Promise<void>;
}

/** These come while the work goes on. */
const INTERIM: readonly WorkResult["type"][] = ["claimed", "accepted", "released", "acted", "spent"];

/** Work that ends by itself, with one outcome. */
type Call = Exclude<Work, { type: "deadline" | "acquire" }>;

/** Its run may have given up its slot meanwhile. */
const endsParking = (work: Call, result: WorkResult | undefined): boolean =>
  result?.type === "available" ||
  (result?.type === "model" && (work.type === "batch" || (work.type === "agent" && work.agent.a2a !== undefined)));

export async function carryOut(work: Call, scope: Scope): Promise<WorkResult | undefined> {
  const { ports, control } = scope;
  switch (work.type) {
    case "model":
      return askModel(work, scope);
    case "batch":
      return askInBatch(work, scope);
    case "agent":
      return askAgent(work, scope);
    case "stay":
      return stayWithAgent(work, scope);
    case "service":
      return awaitService(work, scope);
    case "tool":
      return { type: "tool", ...(await runTool(ports, work.invocation, control)) };
    case "equip":
      return { type: "equipped", equipment: await equip(ports, work.request, control.signal) };
    case "memories":
      return { type: "memories", memories: await ports.tools.memories(work) };
    case "compare":
      return { type: "compared", changed: await ports.workspaces.changedSince(work.place, work.snapshot) };
    case "land":
      return { type: "landed", landing: await ports.workspaces.land(work.claim, control.signal) };
  }
}

/** The effects that are running for one task. */
export class TaskEffects {
  readonly #ports: Ports;
  readonly #state: RunState;
  readonly #task: Task;
  readonly #mailbox: Mailbox;
  readonly #running: Map<string, Running> = new Map();
  /** Work that has not returned yet, aborted or not. */
  readonly #unfinished: Set<Promise<unknown>> = new Set();
  readonly #shared: Shared = { receivedChars: 0 };
  /** Resolves once the task has the workspace, or has given up on it. */
  #lease: Promise<Lease | undefined> | undefined;
  #released: Promise<unknown> = Promise.resolve();
  #stopHeartbeat: (() => void) | undefined;

  constructor(ports: Ports, state: RunState, task: Task, mailbox: Mailbox) {
    this.#ports = ports;
    this.#state = state;
    this.#task = task;
    this.#mailbox = mailbox;
  }

  /** Starts what is wanted and missing, and aborts the rest. */
  reconcile(wanted: readonly Effect[], isAtWork = wanted.length > 0): void {
    for (const [key, running] of this.#running) {
      if (wanted.some((effect) => effect.key === key)) continue;
      this.#running.delete(key);
      running.isDropped = true;
      if (running.effect.kind === "model") this.#shared.inLine = undefined;
      if (!running.hasReturned) running.control.abort();
    }
    for (const effect of wanted) if (!this.#running.has(effect.key)) this.#start(effect);
    this.#keepHeartbeat(isAtWork);
  }

  /** Whether to reconcile with these would start only what changes nothing, and cut nothing short. */
  isHarmless(wanted: readonly Effect[]): boolean {
    for (const [key, { hasReturned }] of this.#running)
      if (!hasReturned && !wanted.some((effect) => effect.key === key)) return false;
    return wanted.every(({ key, isHarmless }) => isHarmless || this.#running.has(key));
  }

  /** Each resolves when its call has ended. */
  get onceCalls(): Promise<void>[] {
    return [...this.#running.values()].flatMap(({ effect, done }) => (effect.isOnce && done) || []);
  }

  /** Aborts all but the calls that cannot be made again, and the workspace that they need. Says if there are any. */
  keepOnceCalls(): boolean {
    const kept = effectsOf(this.#state, this.#task).filter(({ key }) => this.#running.has(key));
    const isHere = ({ isOnce, queue }: Effect): boolean => !!isOnce && !(queue && this.#ports.queues);
    const isAny = kept.some(isHere);
    this.reconcile(isAny ? kept.filter((effect) => isHere(effect) || effect.kind === "acquire") : []);
    return isAny;
  }

  /** Resolves once all that was aborted has ended, and the workspace has been let go. */
  async windDown(): Promise<void> {
    await Promise.all([...this.#unfinished, this.#released]);
  }

  #start(effect: Effect): void {
    // It is read from the state now: by the time the workspace is granted, the state may be ahead.
    const { queues } = this.#ports;
    const terms = queues && effect.queue;
    const work = terms ? undefined : effect.work(this.#mailbox);
    const running: Running = { effect, control: new AbortController(), isDropped: false, hasReturned: false };
    this.#running.set(effect.key, running);
    const steps: (() => void)[] = [];
    const { startedSeq } = this.#task.context;
    const scope: Scope = {
      ports: this.#ports,
      control: running.control,
      shared: this.#shared,
      tenant: shareOf(this.#state)?.name,
      isDropped: () => running.isDropped,
      isCalledOff: () => !this.#task.isActive || this.#task.context.startedSeq !== startedSeq,
      report: (result) => {
        running.hasReturned = work?.type !== "acquire" && !INTERIM.includes(result.type);
        const post = (): void => {
          if (!running.isDropped || result.type === "model") this.#mailbox.post({ ...result, effect });
        };
        // A worker acts once the log has its claim, and after a restart the workspace has first to be taken again.
        if (result.type === "claimed" && this.#lease) void this.#lease.then((lease) => lease && post());
        else post();
      },
      record: async (result) => {
        if (result.type === "model") await this.#mailbox.beforeWaking?.();
        return !running.isDropped && this.#mailbox.record({ ...result, effect });
      },
      afterwards: (step) => steps.push(step),
      isBudgetSpent: async () => {
        await this.#mailbox.emptied();
        return spentBudget(this.#state, this.#task) !== undefined;
      },
    };
    if (!work) {
      const call = { run: this.#state.id, task: effect.task, key: effect.key };
      if (queues && terms) awaitQueue(queues, { ...call, queue: terms.name }, terms, scope);
    } else if (work.type === "deadline") watchDeadline(work.dueMs, scope);
    else if (work.type === "acquire") this.#keep(() => acquireWorkspace(work, scope), running.control.signal);
    else {
      const done = this.#perform(work, scope, effect).then((result) => {
        this.#unfinished.delete(done);
        if (result) scope.report(result);
        for (const step of steps) step();
      });
      this.#unfinished.add(done);
      running.done = done;
    }
  }

  async #perform(work: Call, scope: Scope, { readsFolder }: Effect): Promise<WorkResult | undefined> {
    try {
      // An outside agent must have stopped writing before its files are taken.
      if (work.type === "land" && this.#unfinished.size > 0) await Promise.all(this.#unfinished);
      const granting = this.#lease;
      const lease = granting && (await granting);
      if (granting && !lease) return undefined;
      // A model touches no file, so only its call need not wait until the log has the snapshot.
      if (lease?.capturing && work.type !== "model") await lease.capturing.then(() => this.#mailbox.emptied());
      if (readsFolder) await this.#mailbox.folderTurn();
      const result = scope.control.signal.aborted ? undefined : await carryOut(work, scope);
      if (endsParking(work, result) && !scope.isDropped()) await this.#mailbox.beforeWaking?.();
      return result;
    } catch (error) {
      return { type: "broke", message: messageOf(error) };
    }
  }

  /** Keeps the workspace until `signal` aborts. */
  #keep(acquire: () => Promise<Lease | undefined>, signal: AbortSignal): void {
    const granted = this.#released.then(acquire);
    this.#lease = granted;
    signal.addEventListener("abort", () => {
      this.#lease = undefined;
      // The next task must not get the folder while this one's processes are still dying.
      const dying = [...this.#unfinished];
      this.#released = granted.then(async (lease) => {
        await Promise.all(dying);
        // The work is recorded by now, and the operating system frees a lock that could not be given back.
        await lease?.release().catch(() => {});
      });
    });
  }

  #keepHeartbeat(isWorking: boolean): void {
    if (!isWorking) {
      this.#stopHeartbeat?.();
      this.#stopHeartbeat = undefined;
      return;
    }
    const { clock, observer } = this.#ports;
    this.#stopHeartbeat ??= clock.after(this.#state.team.heartbeatMs, () => {
      const { id, kind, step, context } = this.#task;
      const elapsedMs = context.workedMs + (context.waitingFor ? 0 : clock.now() - context.workingSinceMs);
      const role = kind.doer(step);
      observer.signalled?.({
        type: "heartbeat",
        run: this.#state.id,
        task: id,
        role,
        elapsedMs,
        receivedChars: this.#shared.receivedChars,
      });
      this.#stopHeartbeat = undefined;
      this.#keepHeartbeat(true);
    });
  }
}
