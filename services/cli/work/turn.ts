import { RunState } from "../../../packages/core/index.ts";
import type { PersonMessage } from "../../../packages/core/state/talk.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import type { Event, EventType, Summary } from "../../../schemas/types.ts";
import { outputText } from "../summary-text.ts";

/** What a turn has for the person. */
export interface Turn {
  /** The reply to the message that began it, or else the run's result. */
  readonly reply: string | undefined;
  /** The result of the work that went on after an answer. */
  readonly laterResult?: string | undefined;
  /** The run had completed, and nothing has been done to its work since. */
  readonly isMereAnswer: boolean;
}

/** The message that began a turn. */
export interface Sent {
  readonly text: string;
  /** How many messages people had sent the run before. Others may send the same words, earlier or later. */
  readonly earlier: number;
}

const NEW_WORK: readonly EventType[] = ["task.followed_up", "task.sent_back", "workspace.changed", "run.told"];

/** Messages that an agent deals with at once share a reply, which the last of them bears. */
function trace([first, ...rest]: readonly Event[], { text, earlier }: Sent) {
  if (!first) return undefined;
  const state = new RunState(first);
  const { all, open } = state.talk;
  let own: PersonMessage | undefined;
  let bearer: PersonMessage | undefined;
  let isAnswer = false;
  for (const event of rest) {
    const waiting = own && open.has(own) ? [...open] : [];
    state.apply(event);
    if (event.type === "run.said" && all.length > earlier && event.data.text === text) own ??= all.at(-1);
    const closed = waiting.filter((message) => !open.has(message));
    if (!own || !closed.includes(own)) continue;
    isAnswer = event.type === "task.answered";
    if (isAnswer || event.type === "task.followed_up") bearer = closed.at(-1);
  }
  return own && { seq: own.seq, reply: bearer?.reply, isAnswer };
}

/** Only a turn that began with a message needs the log. */
export function turnOf({ status, output }: Summary, sent?: Sent, log: readonly Event[] = []): Turn {
  const result = hasEnded(status) && output !== undefined ? outputText(output) : undefined;
  const message = sent && trace(log, sent);
  if (!message) return { reply: result, isMereAnswer: false };
  const completion = log.findLastIndex(({ type, seq }) => type === "run.completed" && seq < message.seq);
  const isMereAnswer = completion >= 0 && !log.slice(completion).some(({ type }) => NEW_WORK.includes(type));
  const newResult = status === "completed" && !isMereAnswer ? result : undefined;
  return { reply: message.reply ?? newResult, laterResult: message.isAnswer ? newResult : undefined, isMereAnswer };
}
