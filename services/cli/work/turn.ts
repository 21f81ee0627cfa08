import { RunState } from "../../../packages/core/index.ts";
import type { PersonMessage, Talk } from "../../../packages/core/state/talk.ts";
import { commandNameFor } from "../../../packages/runtime/rule-env.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import type { Event, Summary } from "../../../schemas/types.ts";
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

/** The last message that had no reply yet at that seq. */
const openAt = ({ all, open }: Talk, seq: number): PersonMessage | undefined =>
  all.findLast((each) => {
    const { answeredSeq, followedUpSeq = 0 } = each.bearer ?? {};
    return each.seq <= seq && (open.has(each) || (answeredSeq ?? followedUpSeq) > seq);
  });

/** Only a turn that began with a message needs the log. `key` is what that was sent under, or the seq at which the run was resumed. */
export function turnOf({ id, status, output }: Summary, key?: string | number, log?: readonly Event[]): Turn {
  const result = hasEnded(status) && output !== undefined ? outputText(output) : undefined;
  const talk = log && RunState.from(log).talk;
  const message = typeof key === "string" ? talk?.sentBy(commandNameFor(id, key)) : talk && openAt(talk, key ?? 0);
  if (!talk || !message) return { reply: result, isMereAnswer: false };
  const isMereAnswer = talk.isMereQuestion(message);
  const newResult = status === "completed" && !isMereAnswer ? result : undefined;
  const { reply = newResult, answeredSeq } = message.bearer ?? {};
  return { reply, laterResult: answeredSeq ? newResult : undefined, isMereAnswer };
}
