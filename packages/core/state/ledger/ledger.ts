import { isSameJson } from "../../../../schemas/json.ts";
import type { CallOutcome, Event, LedgerLine, Tool } from "../../../../schemas/types.ts";
import { kept } from "../../kept.ts";
import { actsOutside, isConfined, isGuarded } from "../../team/guarded.ts";
import { isBuiltin } from "../../toolset/builtins.ts";
import { findTool, lookUpTool } from "../../toolset/look-up.ts";
import { isCheck } from "../judges.ts";
import type { Run } from "../run.ts";
import type { Task } from "../task.ts";
import { standInFor } from "../trial.ts";
import { lineOf, withChildren } from "../under-review.ts";
import { isFollowUp } from "../words.ts";
import { joinedAfter } from "./binding.ts";
import { Compensations } from "./compensations.ts";
import { Entry, toolAndKey } from "./entry.ts";
import { LooseEnds } from "./loose-ends.ts";
import { TeamTools } from "./team-tools.ts";

function endTry(entry: Entry, outcome: CallOutcome): void {
  if (outcome !== "not_done") entry.result = outcome;
  entry.isActing = false;
}

/** A try that nobody heard the end of. */
const cutOff = (entry: Entry): void => endTry(entry, entry.isActing ? "unknown" : "not_done");

function outcomeIn({ status, notDone }: Event<"tool.completed">["data"]): CallOutcome {
  if (status === "ok") return "done";
  return status === "failed" && !notDone ? "unknown" : "not_done";
}

/** Every call of a run that could act outside it, and what became of it. It follows from the events alone. */
export class Ledger {
  /** By the seq of their first `tool.started`, and so in order. */
  readonly entries: Map<number, Entry> = new Map();
  readonly looseEnds: LooseEnds = new LooseEnds();
  readonly compensations: Compensations = new Compensations();
  readonly #byTask: Map<Task, Entry[]> = new Map();
  /** Only those that are `idempotent`. */
  readonly #byKey: Map<string, Entry[]> = new Map();
  readonly #byTool: Map<string, Entry[]> = new Map();
  /** By the id of their call. */
  readonly #underWay: Map<string, Entry> = new Map();
  /** The tools that stored playbooks name as checks. */
  readonly #checks: TeamTools = new TeamTools();

  get lines(): LedgerLine[] {
    return [...this.entries.values()].flatMap((entry) => (entry.isGuarded ? entry.line : []));
  }

  /** Those of a task and its children. */
  madeUnder(task: Task): Entry[] {
    if (this.entries.size === 0) return [];
    return withChildren(task).flatMap((each) => this.#byTask.get(each) ?? []);
  }

  underWay(call: string): Entry | undefined {
    return this.#underWay.get(call);
  }

  underKey(tool: Tool, key: string): readonly Entry[] {
    return this.#byKey.get(toolAndKey(tool.name, key)) ?? [];
  }

  /** The calls that have one effect with this one. Two teams may give one name to different tools. */
  twinsOf({ team, tool, key }: Entry): Entry[] {
    return this.underKey(tool, key).filter((other) => other.team === team || isSameJson(other.tool, tool));
  }

  /** Those that agents and steps have made of a tool, and no compensation. */
  madeWith(tool: string): readonly Entry[] {
    return this.#byTool.get(tool) ?? [];
  }

  guards(state: Run, task: Task, tool: Tool): boolean {
    // A model may plan a check of its own, as long as that cannot reach beyond the files.
    const team = state.teamOf(task);
    const isHarmlessCheck = isCheck(task) && isConfined(team, tool);
    return isGuarded(team, tool) && !isHarmlessCheck && !this.#checks.has(team, tool.name);
  }

  /** Call it before the event is applied, which makes a task forget its calls and its plans. */
  noteBefore(state: Run, event: Event, task: Task | undefined): void {
    if (event.type === "tool.started" && task) this.#start(state, event, task);
    if (event.type === "task.equipped")
      for (const { check } of event.data.playbook?.steps ?? []) if (check) this.#checks.add(state.teamOf(task), check);
    if (this.entries.size === 0) return;
    if ("call" in event.data && typeof event.data.call === "string") this.#followCall(event, event.data.call);
    if (event.type === "run.recovered" || event.type === "run.resumed" || event.type === "run.forked")
      this.#loseTries(event.type === "run.forked");
    if (task) this.#followTask(event, task);
  }

  /** Call it once the event has been applied. */
  noteAfter(state: Run, event: Event, task: Task | undefined): void {
    if (this.entries.size === 0) return;
    this.compensations.note(this, event, task);
    if (!task) return;
    const isLost = event.type === "task.failed" || event.type === "task.cancelled" || event.type === "task.skipped";
    const hasNewList =
      event.type === "plan.revised" && !event.data.early && state.plans.get(event.data.plan)?.isOfParts;
    if (isLost || hasNewList) for (const entry of this.madeUnder(task)) this.looseEnds.note(entry);
    const ended = event.type === "plan.ended" && !task.kind.keepsPlan ? state.plans.get(event.data.plan) : undefined;
    if (!ended?.steps.some((step) => step.state === "failed")) return;
    for (const entry of ended.steps.flatMap((step) => this.madeUnder(step))) {
      entry.isOfFailedPlan = entry.outcome === "done";
      this.looseEnds.note(entry);
    }
  }

  #start(state: Run, { seq, data }: Event<"tool.started">, task: Task): void {
    if ((data.effect === "none" || isBuiltin(data.tool)) && task.compensation === undefined) return;
    const entry = this.#underWay.get(data.call) ?? this.#add(state, seq, data, task);
    // On a queue, nothing happens until a worker has claimed the call.
    if (entry) entry.isActing = data.queue === undefined;
  }

  #add(state: Run, seq: number, data: Event<"tool.started">["data"], task: Task): Entry | undefined {
    const call = task.context.calls.find(({ id }) => id === data.call);
    const tool = findTool(task.kind.tools(state, task), data.tool) ?? lookUpTool(data.tool, state.teamOf(task))[0];
    if (!call || !tool) return undefined;
    const isReal = actsOutside(tool) && !standInFor({ state, task, call }, tool, {});
    // Whatever its tool, a call that may be taken back must be followed.
    if (!isReal && task.compensation === undefined) return undefined;
    const team = task.teamStep && state.teamOf(task).name;
    const start = { seq, task, team, tool, key: data.key, isGuarded: isReal && this.guards(state, task, tool) };
    const entry = new Entry(start, data.args ? JSON.stringify(data.args) : call.arguments);
    this.entries.set(seq, entry);
    this.#underWay.set(data.call, entry);
    kept(this.#byTask, task, (): Entry[] => []).push(entry);
    if (!task.takesBack) kept(this.#byTool, tool.name, (): Entry[] => []).push(entry);
    if (tool.effect === "idempotent")
      kept(this.#byKey, toolAndKey(tool.name, entry.key), (): Entry[] => []).push(entry);
    return entry;
  }

  #followCall(event: Event, call: string): void {
    const entry = this.#underWay.get(call);
    if (!entry) return;
    switch (event.type) {
      case "call.claimed":
        entry.isActing = true;
        break;
      case "call.undelivered":
      case "tool.retrying":
        if (event.data.notDone) endTry(entry, "not_done");
        else cutOff(entry);
        break;
      case "tool.held":
        this.#end(call, entry, "not_done", event.seq);
        // It is entered anew if it is allowed to start.
        if (entry.result === "not_done") this.entries.delete(entry.seq);
        break;
      case "tool.in_doubt":
        this.#end(call, entry, "unknown", event.seq);
        break;
      case "tool.completed":
        if (entry.task.tool !== undefined && event.data.status === "ok") entry.output = event.data.output;
        this.#end(call, entry, outcomeIn(event.data), event.seq);
        break;
      case "playbook.step_done":
        this.#end(call, entry, "done", event.seq);
        break;
    }
  }

  #end(call: string, entry: Entry, outcome: CallOutcome, seq: number): void {
    endTry(entry, outcome);
    entry.endedSeq = seq;
    this.#underWay.delete(call);
    const settled = outcome === "done" ? this.twinsOf(entry) : [];
    for (const earlier of settled) if (earlier !== entry && earlier.isLoose) earlier.isSettled = true;
    this.looseEnds.note(entry);
  }

  /** What is safe to repeat is made again with no event of its own, so whatever that try says, this one may have acted. */
  #loseTries(isFork: boolean): void {
    for (const [id, entry] of this.#underWay) {
      const running = entry.task.context.calls.find((call) => call.id === id)?.running;
      // A call on a queue outlives the run's owner, and passes to no fork.
      const isLost = running?.queue === undefined ? entry.isActing : isFork;
      if (isLost) entry.result = "unknown";
    }
  }

  #followTask(event: Event, task: Task): void {
    switch (event.type) {
      case "tool.requested":
        // A tool step is this one call, so whatever it did before is being done again.
        if (!event.data.putBack) this.#withdraw(this.madeUnder(task));
        break;
      case "task.invalidated":
        this.#stop(task, event.seq, true);
        break;
      case "task.sent_back":
        this.#stop(task, event.seq, !isFollowUp(event));
        break;
      case "task.failed":
        this.#stop(task, event.seq, event.data.feedback !== undefined);
        break;
      case "task.cancelled":
        this.#stop(task, event.seq, false);
        break;
      case "plan.reopened":
        this.#withdrawBuiltOn(task, event.data.plan);
        break;
    }
  }

  #stop(task: Task, seq: number, isWithdrawn: boolean): void {
    for (const { id } of task.context.calls) {
      const entry = this.#underWay.get(id);
      if (entry) this.#end(id, entry, entry.isActing ? "unknown" : "not_done", seq);
    }
    // Items and a child team's steps outlast their owner, and are sent back one by one.
    if (task.kind.keepsPlan) return;
    // Nobody will hear what the children did that it was still waiting for.
    const unheard = task.everyPlan.filter(({ id }) => task.context.plans.includes(id)).flatMap(({ steps }) => steps);
    for (const each of isWithdrawn ? [task] : unheard) this.#withdraw(this.madeUnder(each));
  }

  /** Children are taken up again, and their parent may since have done their work itself, or had others do it. */
  #withdrawBuiltOn(owner: Task, plan: string): void {
    if (owner.kind.keepsPlan) return;
    const endedSeq = owner.everyPlan.find(({ id }) => id === plan)?.context.endedSeq ?? 0;
    const isLater = ({ task, seq }: Entry): boolean => {
      const child = lineOf(task).find(({ parent }) => parent === owner);
      return child ? joinedAfter(child, endedSeq) : seq > endedSeq;
    };
    const later = this.madeUnder(owner).filter(isLater);
    const meant = later.filter((entry) => entry.task === owner && (entry.isStillMeant || !entry.isWithdrawn));
    this.#withdraw(later);
    for (const entry of meant) entry.isStillMeant = true;
  }

  #withdraw(entries: readonly Entry[]): void {
    for (const entry of entries) {
      entry.isWithdrawn = true;
      entry.isStillMeant = false;
      this.looseEnds.note(entry);
    }
  }
}
