import type { Event, EventType } from "../../../schemas/types.ts";
import { resultStep } from "../team/root-steps.ts";
import { asText } from "../text.ts";
import { nameOf } from "./command-ids.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";
import { STOP_EVENTS } from "./updates.ts";
import type { Word } from "./words.ts";

/** What a person has said to one agent. It is open until it has been answered, or has become a follow-up. */
export interface PersonMessage {
  readonly seq: number;
  readonly text: string;
  readonly to: string | undefined;
  /** The step whose result was the run's as it was sent. */
  readonly resultStep: string;
  readonly command: string | undefined;
  readonly inChat: boolean;
  /** When the run had last completed as it was sent, or 0. */
  readonly completedSeq: number;
  /** Messages that an agent deals with at once share a reply, which the last of them bears. */
  bearer?: PersonMessage | undefined;
  /** When its agent was first shown it. */
  heardSeq?: number;
  /** Whether the agent has been shown it in its present attempt. */
  isShown: boolean;
  /** Its turn has failed. A resume tries it again, unless the person has moved on to another message. */
  hasFailed?: boolean;
  followedUpSeq?: number;
  answeredSeq?: number;
  reply?: string;
}

export interface Answer {
  readonly seq: number;
  readonly task: Task;
  readonly question: string;
  readonly text: string;
}

const NEW_WORK: ReadonlySet<EventType> = new Set([
  "task.followed_up",
  "task.sent_back",
  "workspace.changed",
  "run.told",
]);

/** A change of team may leave the run's result to a step that cannot listen. The message then stays where it was. */
export function agentFor({ tasks, root, team }: Run, message: PersonMessage): Task | undefined {
  if (message.to !== undefined) return tasks.get(message.to);
  return [resultStep(team), message.resultStep].map((id) => root?.taskOf(id)).find((task) => task?.kind.listens);
}

const isFor = (message: PersonMessage, state: Run, task: Task): boolean => agentFor(state, message) === task;

const NO_REPLY = "No reply could be given. The work goes on as it was.";

/** A question that cannot be answered must not end a run that waits, or have its calls taken back. */
export function outlastsFailedReply({ waits, ledger, hasEverCompleted }: Run): boolean {
  if ([...waits.values()].flat().some(({ ofStep }) => ofStep)) return true;
  return !hasEverCompleted && ledger.compensations.all(ledger).findNewest() !== undefined;
}

/** People's messages to a run's agents, and the replies. */
export class Talk {
  readonly all: PersonMessage[] = [];
  /** What people have answered to agents' questions. */
  readonly answers: Answer[] = [];
  /** In order. */
  readonly open: Set<PersonMessage> = new Set();
  /** All that has happened since the run completed is that questions were answered, so its verdicts are not made again. */
  isOnlyAnswering = false;
  /** A follow-up's reply is the result that it leads to, which rework may replace. */
  readonly #followUps: Map<Task, PersonMessage> = new Map();
  #completedSeq = 0;
  #newWorkSeq = 0;

  get hasBegun(): boolean {
    return this.all.length + this.answers.length > 0;
  }

  /** The message that the command of this name brought. */
  sentBy(name: string): PersonMessage | undefined {
    return this.all.findLast(({ command }) => command !== undefined && nameOf(command) === name);
  }

  /** The run had completed before it, and nothing has been done to its work since. */
  isMereQuestion({ completedSeq }: PersonMessage): boolean {
    return completedSeq > this.#newWorkSeq;
  }

  openFor(state: Run, task: Task): PersonMessage[] {
    return this.open.size === 0 ? [] : [...this.open].filter((message) => isFor(message, state, task));
  }

  shownTo(state: Run, task: Task): PersonMessage[] {
    return this.openFor(state, task).filter(({ isShown }) => isShown);
  }

  /** In a chat, the request is a message like any other. So one reply serves it and those that were heard with it. */
  isResultReply(state: Run, task: Task): boolean {
    const shown = this.shownTo(state, task);
    return shown.length > 0 && shown.every(({ inChat }) => inChat);
  }

  /** Those that it is still to act on: all but the questions that it has answered. */
  standingFor(state: Run, task: Task): PersonMessage[] {
    return this.all.filter(
      (message) => (message.followedUpSeq || this.open.has(message)) && isFor(message, state, task),
    );
  }

  /** Call it once the event has been applied. Returns what the run has been told by that. */
  note(state: Run, event: Event, task: Task | undefined): Word[] {
    if (event.type === "run.said") this.#add(state, event);
    if (event.type === "run.completed") this.#completedSeq = event.seq;
    if (this.all.length === 0) return [];
    if (NEW_WORK.has(event.type)) this.#newWorkSeq = event.seq;
    if (event.type === "run.cancelled") this.open.clear();
    if (event.type === "run.completed") this.#followUps.clear();
    const hasChangedFiles = task && state.files.byTask.get(task)?.at(-1)?.seq === event.seq;
    if (hasChangedFiles || endsAnswering(event)) this.isOnlyAnswering = false;
    if (!task) return [];
    if (event.type === "task.followed_up") return this.#followUp(state, task, event.seq);
    if (event.type === "task.noted" && event.data.about === "said") this.#show(event);
    if (event.type === "task.answered") this.#answer(state, task, event.seq, event.data.text);
    if (event.type === "task.completed" && this.isResultReply(state, task))
      this.#answer(state, task, event.seq, asText(event.data.output));
    const followUp = event.type === "task.completed" && this.#followUps.get(task);
    if (followUp) followUp.reply = asText(event.data.output);
    if (event.type === "task.failed" && task.result) this.#fail(state, task);
    if (STOP_EVENTS.includes(event.type)) for (const message of this.openFor(state, task)) message.isShown = false;
    return [];
  }

  #add({ team }: Run, { seq, data: { text, to, afterEnd, inChat, command } }: Event<"run.said">): void {
    const completedSeq = afterEnd || this.isOnlyAnswering ? this.#completedSeq : 0;
    const message = {
      seq,
      text,
      to,
      resultStep: resultStep(team),
      command,
      inChat: inChat === true,
      completedSeq,
      isShown: false,
    };
    for (const earlier of this.open) if (earlier.hasFailed) this.open.delete(earlier);
    this.all.push(message);
    this.open.add(message);
    if (afterEnd) this.isOnlyAnswering = true;
  }

  #show({ seq, data }: Event<"task.noted">): void {
    const message = [...this.open].find((each) => String(each.seq) === data.source);
    if (!message) return;
    message.isShown = true;
    message.hasFailed = false;
    message.heardSeq ??= seq;
  }

  #close(state: Run, task: Task): PersonMessage[] {
    const shown = this.shownTo(state, task);
    for (const message of shown) {
      this.open.delete(message);
      message.bearer = shown.at(-1);
    }
    return shown;
  }

  #answer(state: Run, task: Task, seq: number, text: string): void {
    const last = this.#close(state, task).at(-1);
    if (!last) return;
    last.reply = text;
    last.answeredSeq = seq;
  }

  #fail(state: Run, task: Task): void {
    if (!outlastsFailedReply(state)) {
      for (const message of this.shownTo(state, task)) message.hasFailed = true;
      return;
    }
    for (const message of this.openFor(state, task)) {
      this.open.delete(message);
      message.bearer = message;
      message.reply = NO_REPLY;
    }
  }

  #followUp(state: Run, task: Task, seq: number): Word[] {
    const shown = this.#close(state, task);
    for (const message of shown) message.followedUpSeq = seq;
    const last = shown.at(-1);
    if (last) this.#followUps.set(task, last);
    return shown.map(({ text, to, heardSeq }) => ({ seq, text, sinceSeq: heardSeq, ...(to && { about: [to] }) }));
  }
}

function endsAnswering({ type, data }: Event): boolean {
  if (type === "task.started") return !data.forMessage;
  return ["task.followed_up", "task.sent_back", "run.completed"].includes(type);
}
