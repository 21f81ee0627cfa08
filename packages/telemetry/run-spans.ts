import { damagedLog } from "../../schemas/read-event.ts";
import type { Event, PlannedStep } from "../../schemas/types.ts";
import { nthChildRunId } from "../core/projections/child-runs.ts";
import { Content } from "./content.ts";
import { type Fault, OpenSpans } from "./open-spans.ts";
import type { Span } from "./span.ts";
import { TaskSpans } from "./task-spans.ts";

/**
 * Folds one run's events into spans. It reads no clock and makes up no id, so every process that is given the same
 * events arrives at the same spans, and one can end what another began.
 */
export class RunSpans {
  readonly #spans: OpenSpans;
  readonly #tasks: Map<string, TaskSpans> = new Map();
  readonly #questions: Map<string, { readonly span: Span; readonly to: string; sideTurn?: TaskSpans }> = new Map();
  #last: Event;
  #team: string;
  #childRuns = 0;
  /** The span of the stretch from the start, or from the latest resumption, to the next end. */
  #stretch: Span | undefined;
  /** The root of the trace that it was forked from, until it has a root of its own to link to that. */
  #origin: Span | undefined;

  /** `started` is then applied like any other event. */
  constructor(started: Event | undefined, capturesContent: boolean) {
    if (started?.type !== "run.started") throw damagedLog("it does not begin with run.started");
    this.#spans = new OpenSpans(started, capturesContent ? new Content() : undefined);
    this.#last = started;
    this.#team = started.data.team.name;
  }

  /** Names the trace. */
  get nonce(): string {
    return this.#spans.nonce;
  }

  get hasEnded(): boolean {
    return this.#stretch === undefined || this.#stretch.endMs !== undefined;
  }

  /** The trace's one span without a parent. Later stretches lie under it. */
  get root(): Span | undefined {
    return this.#stretch?.parent ?? this.#stretch;
  }

  openSpan(key: string): Span | undefined {
    return this.#spans.find(key);
  }

  /** Returns the spans that the event ends. */
  apply(event: Event): Span[] {
    this.#last = event;
    this.#spans.content?.apply(event);
    return this.#spans.at(event, () => this.#route(event));
  }

  /** Ends the open spans at the time of the last event, for a trace that no one is going to carry on. */
  cutShort(): Span[] {
    return this.#spans.at(this.#last, () => this.#endAll("unfinished"));
  }

  #route(event: Event): unknown {
    const spans = this.#spans;
    switch (event.type) {
      case "run.started":
      case "run.resumed":
        return this.#beginStretch();
      case "run.forked":
        return this.#fork(event);
      case "run.team_changed":
        this.#team = event.data.team.name;
        return this.hasEnded || spans.mark(this.#stretch);
      case "run.sent":
        return spans.mark(this.#stretch, { "artel.wait.name": event.data.name });
      case "compensation.started":
        return this.#compensate(event);
      case "run.failing":
      case "run.cancelling":
        return spans.mark(this.#stretch);
      case "run.recovered":
        for (const task of this.#tasks.values()) task.recover();
        return spans.mark(this.#stretch);
      case "run.completed":
        spans.quote(this.#stretch);
        return this.#endAll("completed");
      case "run.failed":
        return this.#endAll("failed", event.data.error);
      case "run.cancelled":
        return this.#endAll("cancelled");
      case "plan.started":
        if (event.data.mode === "team") this.#noteChildRun(event);
        return this.#place(event.data.steps, this.#tasks.get(event.task ?? ""));
      case "plan.revised":
        return this.#place(event.data.steps, this.#tasks.get(event.task ?? ""));
      case "task.sent_back":
        return this.#sendBack(event, "rework", event.data.by);
      case "task.invalidated":
        return this.#sendBack(event, "invalidation", event.data.because);
      case "message.asked":
        return this.#ask(event);
      case "message.delivered":
        return this.#deliver(event);
      case "message.answered":
        return this.#closeQuestion(event.data.message, "answered");
      case "message.undeliverable":
        return this.#closeQuestion(event.data.message, "failed", { code: "undeliverable", message: event.data.reason });
      default:
        return this.#tasks.get(event.task ?? "")?.apply(event);
    }
  }

  #beginStretch(): void {
    const attributes = { "gen_ai.operation.name": "invoke_workflow", "gen_ai.agent.name": this.#team };
    const name = `invoke_workflow ${this.#team}`;
    this.#stretch = this.#spans.open({ kind: "run", name, parent: this.root, attributes });
    this.#spans.quote(this.#stretch);
    this.#linkToOrigin();
    for (const task of this.#tasks.values()) task.resume();
  }

  #endAll(outcome: string, fault?: Fault): void {
    for (const task of this.#tasks.values()) task.stop(outcome === "unfinished" ? outcome : "suspended");
    for (const { span } of this.#questions.values()) this.#spans.end(span, "stopped");
    this.#spans.end(this.#stretch, outcome, fault);
  }

  #fork({ data }: Event<"run.forked">): void {
    if (this.root) this.#origin = { ...this.root };
    if (this.hasEnded) this.#stretch = undefined;
    this.#spans.fork(data.nonce, this.#stretch);
    this.#linkToOrigin();
  }

  /** A fork of a run that had ended has no span until it is resumed. */
  #linkToOrigin(): void {
    if (!this.#origin || !this.#stretch) return;
    this.#stretch.links.push({ to: this.#origin, relation: "forked_from" });
    this.#origin = undefined;
  }

  #place(steps: readonly PlannedStep[], owner: TaskSpans | undefined): void {
    for (const written of steps) {
      const step = owner?.kind.stepOfPart?.(owner.step, written) ?? written;
      const task =
        this.#tasks.get(step.taskId) ?? new TaskSpans(step, this.#spans, () => owner?.current ?? this.#stretch);
      task.step = step;
      this.#tasks.set(step.taskId, task);
    }
  }

  #noteChildRun({ run, task = "" }: Event): void {
    this.#childRuns++;
    this.#tasks.get(task)?.noteChildRun(nthChildRunId(run, this.#childRuns));
  }

  /** The step's own span may have ended long ago, so this one lies under the run's, and links to that. */
  #compensate({ task: taskId = "", data: { of, tool } }: Event<"compensation.started">): void {
    const task = new TaskSpans({ id: taskId, taskId, tool, needs: [] }, this.#spans, () => this.#stretch);
    task.takesBack = this.#tasks.get(taskId.slice(0, -`~c${of}`.length));
    this.#tasks.set(taskId, task);
    task.begin();
  }

  #sendBack(event: Event, relation: string, by: string | undefined): void {
    const task = this.#tasks.get(event.task ?? "");
    task?.apply(event);
    if (task) task.rerun = { relation, cause: this.#tasks.get(by ?? "")?.attempt };
  }

  #ask({ task, data: { message, to } }: Event<"message.asked">): void {
    const role = this.#tasks.get(to)?.role;
    const parent = this.#tasks.get(task ?? "")?.current;
    const attributes = { "artel.message": message };
    const span = this.#spans.open({ kind: "question", name: `ask ${role ?? "unknown"}`, parent, attributes });
    this.#spans.quote(span);
    this.#questions.set(message, { span, to });
  }

  #deliver({ task: taskId = "", data }: Event<"message.delivered">): void {
    const question = this.#questions.get(data.message);
    const addressee = this.#tasks.get(question?.to ?? "");
    if (!question || !addressee) return;
    const parent = (): Span | undefined => (question.span.nonce === this.nonce ? question.span : this.#stretch);
    question.sideTurn = new TaskSpans({ ...addressee.step, taskId }, this.#spans, parent);
    this.#tasks.set(taskId, question.sideTurn);
    const answer = question.sideTurn.begin();
    answer.links.push({ to: question.span, relation: "question" });
    if (addressee.attempt) answer.links.push({ to: addressee.attempt, relation: "addressee" });
    question.span.links.push({ to: answer, relation: "answer" });
  }

  #closeQuestion(message: string, outcome: string, fault?: Fault): void {
    const question = this.#questions.get(message);
    this.#questions.delete(message);
    question?.sideTurn?.stop(fault ? "failed" : "completed", fault);
    this.#spans.quote(question?.span);
    this.#spans.end(question?.span, outcome, fault);
  }
}

/** The nonce that `spans` will have once `history` has been applied. */
export const nonceOf = (spans: RunSpans, history: readonly Event[]): string =>
  history.findLast((event) => event.type === "run.forked")?.data.nonce ?? spans.nonce;
