import { createActor } from "xstate";
import type { EventType } from "../../../schemas/events.ts";
import { damagedLog } from "../../../schemas/read-event.ts";
import type { Team } from "../../../schemas/team.ts";
import type { Event, Step } from "../../../schemas/types.ts";
import { kindOf, STEP_KINDS } from "../kinds/index.ts";
import { openCallsFor } from "../repeats/briefed.ts";
import { illegal } from "../state/deliver.ts";
import type { StepKind } from "../state/kind.ts";
import { noteNotices } from "../state/notices.ts";
import { originOf } from "../state/origin.ts";
import { Run } from "../state/run.ts";
import { type RunActor, type RunContext, type RunModes, runMachine } from "../state/run-chart.ts";
import type { Task } from "../state/task.ts";
import { wordIn } from "../state/words.ts";
import { comparisonFor, endsAbsence } from "../verdicts/comparison.ts";
import { awaitedNames } from "./commands/send.ts";
import { route } from "./routing.ts";

/** After one of these, the crashes before it were not this run's doing, or are a person's to judge. */
const PROGRESS: ReadonlySet<EventType> = new Set<EventType>([
  "model.replied",
  "model.failed",
  "tool.completed",
  "tool.retrying",
  "task.equipped",
  "task.completed",
  "playbook.step_done",
  "run.resumed",
  "run.forked",
]);

/** Each of these is legal only where it changes the run's phase. */
const CHANGES_PHASE: ReadonlySet<EventType> = new Set<EventType>([
  "run.started",
  "run.cancelling",
  "run.completed",
  "run.failing",
  "run.failed",
  "run.cancelled",
  "run.resumed",
]);

/** A run that is built from its events, one by one. */
export class RunState extends Run {
  readonly id: string;
  readonly kinds: readonly StepKind[] = STEP_KINDS;
  seq = 1;
  updatedAt: string;
  modes: RunModes;
  context: RunContext;
  readonly #actor: RunActor;

  constructor(started: Event) {
    super();
    if (started.type !== "run.started" || started.seq !== 1) throw damagedLog("it does not begin with run.started");
    this.id = started.run;
    this.updatedAt = started.at;
    this.#actor = createActor(runMachine, { input: started }).start();
    this.modes = this.#actor.getSnapshot().value;
    this.context = this.#actor.getSnapshot().context;
    for (const { media } of started.data.attachments ?? []) if (media) this.media.set(media.id, media);
    if (started.data.command) this.commands.add(started.data.command, 1);
  }

  static from(events: Iterable<Event>): RunState {
    let state: RunState | undefined;
    for (const event of events) {
      if (state) state.apply(event);
      else state = new RunState(event);
    }
    if (!state) throw damagedLog("it has no events");
    return state;
  }

  kindOf(step: Step, team: Team = this.team): StepKind {
    return kindOf(step, team);
  }

  apply(event: Event): void {
    if (event.run !== this.id) throw damagedLog(`event ${event.seq} belongs to run ${event.run}, not ${this.id}`);
    if (event.seq !== this.seq + 1) throw damagedLog(`in run ${this.id}, event ${event.seq} follows event ${this.seq}`);
    const task = this.tasks.get(event.task ?? "");
    this.#noteBefore(event, task);
    this.#sendToRun(event);
    route(this, event);
    this.#noteAfter(event, task);
    this.seq = event.seq;
    this.updatedAt = event.at;
  }

  /** These need the actors as they were before the event. */
  #noteBefore(event: Event, task: Task | undefined): void {
    this.ledger.noteBefore(this, event, task);
    this.decisions.note(this, event, task);
    this.files.note(this, event, task);
    if (event.type === "run.team_changed") for (const name of awaitedNames(this)) this.formerNames.add(name);
    if (!this.hasEnded || event.type === "run.forked") this.endedAt = event.at;
    if (event.type !== "run.forked") return;
    this.origins = [...this.origins, originOf(this)];
    this.forkedSeq = event.seq;
    this.inherited = this.spending;
    this.outlay = undefined;
  }

  /** A task's events concern the run's chart only while they can end a mode, and sending them all would cost time. */
  #sendToRun(event: Event): void {
    const { phase, activity, handOver } = this.modes;
    const topic = event.type === "person.replied" ? this.questions.get(event.data.question)?.topic : undefined;
    const isForRun = topic === "unconfined" || topic === "servers";
    const isUsual = activity === "awake" && handOver === "none";
    if (isUsual && !isForRun && !event.type.startsWith("run.")) return;
    this.#actor.send(isForRun ? { ...event, topic } : event);
    this.modes = this.#actor.getSnapshot().value;
    this.context = this.#actor.getSnapshot().context;
    const needsRunning = event.type === "run.nudged" && event.data.retries;
    if ((needsRunning && phase !== "running") || (isForRun && this.hasEnded)) throw illegal(event, phase);
    if (CHANGES_PHASE.has(event.type) && this.phase === phase) throw illegal(event, phase);
  }

  #noteAfter(event: Event, task: Task | undefined): void {
    this.ledger.noteAfter(this, event, task);
    if (event.type === "run.compared") this.comparison = undefined;
    else if (endsAbsence(event, task)) this.comparison = comparisonFor(this, event.seq);
    if (event.type === "task.started" && task && this.ledger.entries.size > 0)
      this.openAtStart.set(event.seq, openCallsFor(this, task));
    if (!this.context.trial) noteNotices(this.notices, this.team, event);
    else if (event.type === "tool.started") this.trialCalls.note(event, task);
    if (event.type === "person.replied") this.replies.push(event);
    if (event.type === "run.failed" && event.data.error.code === "unmet_requirements") this.unmetSeq = event.seq;
    if (event.type === "run.completed") this.hasEverCompleted = true;
    if (event.type === "run.said" && event.data.afterEnd) this.tasksBeforeMessage = this.taskCount;
    if (event.type === "run.undone" || event.type === "run.redone") this.undos.push(event);
    if (event.type === "workspace.changed") this.writeSeqs.push(event.seq);
    if (event.type === "media.stored") this.media.set(event.data.id, event.data);
    if (event.type === "workspace.acquired" && !event.data.snapshotFollows) this.hasSnapshot = true;
    if (event.type === "workspace.captured" || (event.type === "run.forked" && event.data.snapshot))
      this.hasSnapshot = true;
    if (event.type === "run.recovered" && event.data.crashed) this.crashes++;
    if (PROGRESS.has(event.type)) this.crashes = 0;
    if ("command" in event.data && event.data.command) this.commands.add(event.data.command, event.seq);
    const word = wordIn(event, this.context.wording);
    if (word) this.words.push(word);
    for (const followUp of this.talk.note(this, event, task)) this.words.push(followUp);
  }
}
