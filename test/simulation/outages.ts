import type { Event } from "../../schemas/events.ts";
import { check } from "./check.ts";
import type { Tree } from "./tree.ts";

const SERVICE_PATIENCE_MS = 60 * 60_000;

interface Caller {
  lastFailure?: string | undefined;
  /** The models that it has used or passed over since it started. */
  tried: Set<string>;
  isInBatch?: boolean;
  waitsUntil?: string | undefined;
}

/** Judges what a run does about model services that are away, about its reserved budget, and about crashes. */
export class OutageAuditor {
  readonly #isService: boolean;
  readonly #callers = new Map<string, Caller>();
  readonly #reserved = new Map<string, number>();
  readonly #tree: Tree;
  #spent = 0;
  /** Since a model last replied. The simulation counts them as it deals them. */
  kills = 0;

  constructor(tree: Tree, isService: boolean) {
    this.#tree = tree;
    this.#isService = isService;
  }

  see(event: Event) {
    const at = `event ${event.seq} (${event.type} ${event.task ?? ""})`;
    if (event.type === "plan.started" || event.type === "plan.revised")
      for (const { taskId } of event.data.steps)
        this.#callers.set(taskId, { tried: new Set(), ...this.#callers.get(taskId) });
    if (event.type === "model.replied") this.kills = 0;
    if (event.type === "run.failed") {
      const { code, message } = event.data.error;
      check(code !== "internal_error", "statechart", message);
      check(code !== "crash_loop" || this.kills >= 5, "crash-loop", `${at} comes after only ${this.kills} kills`);
    }
    this.#followBudget(event, at);
    const caller = this.#callers.get(event.task ?? "");
    if (caller) this.#followCaller(caller, event, at);
  }

  #followBudget(event: Event, at: string) {
    const { tokens = Number.POSITIVE_INFINITY, reserve } = this.#tree.team.limits;
    const task = event.task ?? "";
    if ("usage" in event.data && event.data.usage)
      this.#spent += event.data.usage.inputTokens + event.data.usage.outputTokens;
    const endsAll = ["run.recovered", "run.resumed"].includes(event.type);
    if (endsAll) this.#reserved.clear();
    // A side turn's call also ends with its question, whose events name the asker. So only steps are followed.
    if (event.type !== "model.discarded" && !event.type.startsWith("message.")) this.#reserved.delete(task);
    if (event.type !== "model.requested" || !reserve) return;
    const wanted = event.data.reserved?.tokens ?? Number.POSITIVE_INFINITY;
    const all = [...this.#reserved.values()].reduce((sum, each) => sum + each, this.#spent + wanted);
    check(all <= tokens, "reserve", `${at} could bring the run to ${all} tokens`);
    if (this.#callers.has(task)) this.#reserved.set(task, wanted);
  }

  #followCaller(caller: Caller, event: Event, at: string) {
    const role = this.#tree.roleOf(event.task);
    if (!role || role.agent) return;
    const models = [role.model, ...(role.fallback ?? []).map(({ model }) => model)];
    if (event.type === "task.started") Object.assign(caller, { tried: new Set([role.model]), waitsUntil: undefined });
    if (event.type === "model.switched") caller.tried.add(event.data.model);
    if (event.type === "model.requested") caller.isInBatch = event.data.inBatch === true;
    if (event.type === "model.failed") caller.lastFailure = event.data.kind;
    if (event.type === "model.replied") Object.assign(caller, { lastFailure: undefined, waitsUntil: undefined });
    if (event.type === "model.awaited") {
      check(
        (caller.waitsUntil ?? event.data.until) === event.data.until,
        "patience",
        `${at} moves the end of the wait`,
      );
      caller.waitsUntil = event.data.until;
    }
    const givesUp =
      event.type === "task.failed" && event.data.error.code === "model_error" && caller.lastFailure === "transient";
    if (givesUp || event.type === "model.awaited")
      check(
        models.every((model) => caller.tried.has(model)),
        "fallback",
        `${at} leaves a model untried`,
      );
    const isPatient = (role.patienceMs ?? (this.#isService ? SERVICE_PATIENCE_MS : 0)) > 0;
    // Nothing tells when batches work again, so there is nothing to wait for.
    if (givesUp && isPatient && !caller.isInBatch)
      check(caller.waitsUntil && caller.waitsUntil <= event.at, "patience", `${at} gives up early`);
  }
}
