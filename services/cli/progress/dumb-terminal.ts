import { RunState, statusOf } from "../../../packages/core/index.ts";
import type { Reply } from "../../../schemas/types.ts";
import { note } from "../output.ts";
import { ask, discardTyping } from "./prompt.ts";
import { promptedOf } from "./typed-reply.ts";
import type { Watcher, WatchOptions } from "./watch.ts";

/** Adds prompts to plain lines, for a terminal that cannot redraw. */
export function withPrompts(lines: Watcher, { submit, onUnattended }: WatchOptions): Watcher {
  /** On a server, a question stays open for a moment after its reply was accepted. */
  const replied = new Set<string>();
  let state: RunState | undefined;
  let prompt: { readonly question: string; readonly withdrawal: AbortController } | undefined;
  let isAttended = true;
  let isClosed = false;

  async function putQuestions(): Promise<void> {
    const open = state?.openQuestions ?? [];
    if (prompt && !open.some(({ id }) => id === prompt?.question)) prompt.withdrawal.abort();
    const next = open.find(({ id }) => !replied.has(id));
    if (!state || !next || prompt || isClosed) return;
    if (!isAttended) return statusOf(state) === "waiting" ? onUnattended() : undefined;
    const { id: run } = state;
    const { id: question } = next;
    const withdrawal = new AbortController();
    prompt = { question, withdrawal };
    const send = (reply: Reply): Promise<void> =>
      submit({ type: "reply", id: crypto.randomUUID(), run, question, reply });
    const hasReplied = await ask(promptedOf(next), send, withdrawal.signal);
    if (hasReplied) replied.add(question);
    else if (!withdrawal.signal.aborted) isAttended = false;
    else if (!isClosed) {
      note(`${question} is withdrawn: it was answered elsewhere, or is no longer needed.`);
      await discardTyping();
    }
    prompt = undefined;
    return putQuestions();
  }

  return {
    canAsk: true,
    opened(history) {
      lines.opened(history);
      state = history.length > 0 ? RunState.from(history) : undefined;
      setImmediate(putQuestions);
    },
    committed(events) {
      lines.committed(events);
      for (const event of events) {
        if (state) state.apply(event);
        else state = new RunState(event);
      }
      setImmediate(putQuestions);
    },
    signalled(signal) {
      if (!prompt) lines.signalled(signal);
    },
    close() {
      isClosed = true;
      prompt?.withdrawal.abort();
      return lines.close();
    },
  };
}
