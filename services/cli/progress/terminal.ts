import { RunState, statusOf } from "../../../packages/core/index.ts";
import type { Event, Reply, Signal } from "../../../schemas/types.ts";
import { note } from "../output.ts";
import { errorText } from "../remedies.ts";
import { eventLine, heartbeatLine, notableLine, resumeLine } from "./lines.ts";
import { ask, discardTyping } from "./prompt.ts";
import { Screen } from "./screen.ts";
import { FRAME_MS, treeRows } from "./tree.ts";
import { Typing } from "./typing.ts";
import type { Watcher, WatchOptions } from "./watch.ts";

/** News waits while a prompt is open, which may be for days. The log has all of it. */
const MAX_UNSHOWN_LINES = 200;

/** A live tree of the run's tasks, which gives way to a prompt whenever a person is asked. */
export class TerminalWatcher implements Watcher {
  readonly canAsk: boolean = process.stdin.isTTY === true;
  readonly #options: WatchOptions;
  readonly #canRedraw = process.env.TERM !== "dumb";
  readonly #screen = new Screen();
  readonly #timer = setInterval(() => this.#refresh(), FRAME_MS);
  readonly #received = new Map<string, number>();
  /** On a server, a question stays open for a moment after its reply was accepted. */
  readonly #replied = new Set<string>();
  readonly #typing = new Typing((text) => void this.#tell(text));
  /** Its own copy, since the host's runs ahead of the log between calls. */
  #state: RunState | undefined;
  #unshown: string[] = [];
  #prompt: { readonly question: string; readonly withdrawal: AbortController } | undefined;
  #isAttended = this.canAsk;
  #isClosed = false;

  constructor(options: WatchOptions) {
    this.#options = options;
  }

  opened(history: readonly Event[]): void {
    if (history.length > 0) this.#state = RunState.from(history);
    this.#showSoon(resumeLine(history));
  }

  committed(events: readonly Event[]): void {
    for (const event of events) {
      if (this.#state) this.#state.apply(event);
      else this.#state = new RunState(event);
      if (event.type === "model.requested" || event.type === "model.replied") this.#received.delete(event.task ?? "");
      this.#showSoon(this.#canRedraw ? notableLine(event) : eventLine(event));
    }
    if (this.#prompt && !this.#isOpen(this.#prompt.question)) this.#prompt.withdrawal.abort();
  }

  signalled(signal: Signal): void {
    const sofar = this.#received.get(signal.task) ?? 0;
    this.#received.set(
      signal.task,
      signal.type === "text" ? sofar + signal.text.length : Math.max(sofar, signal.receivedChars),
    );
    if (signal.type === "heartbeat" && !this.#canRedraw && !this.#prompt) this.#showSoon(heartbeatLine(signal));
  }

  close(): void {
    clearInterval(this.#timer);
    this.#isClosed = true;
    this.#prompt?.withdrawal.abort();
    const unsent = this.#typing.line?.trim();
    if (unsent) this.#showSoon(`Not sent, since the run stopped first: ${unsent}`);
    this.#typing.close();
    this.#draw(true);
  }

  #showSoon(line: string | undefined): void {
    if (line === undefined) return;
    this.#unshown.push(line);
    if (this.#unshown.length > MAX_UNSHOWN_LINES && this.#prompt) this.#unshown.shift();
  }

  #isOpen(question: string): boolean {
    return this.#state?.phase === "running" && this.#state.questions.has(question);
  }

  #draw(withTree: boolean): void {
    const view = { nowMs: Date.now(), maxRows: this.#screen.maxRows - 1, received: this.#received };
    const rows = withTree && this.#canRedraw && this.#state ? treeRows(this.#state, view) : [];
    const { line } = this.#typing;
    if (line) rows.push({ text: `tell: ${line.slice(-this.#screen.maxColumns + 10)}` });
    else if (line === "") rows.push({ text: "Type a line to add to the brief.", colour: "dim" });
    this.#screen.draw(this.#unshown, rows);
    this.#unshown = [];
  }

  #refresh(): void {
    const state = this.#state;
    if (this.#prompt || !state) return;
    const next = [...state.questions.keys()].find((id) => this.#isOpen(id) && !this.#replied.has(id));
    // A question waits for the line that is being typed, whose keys must not answer it.
    if (next !== undefined && this.#isAttended && !this.#typing.line) {
      void this.#ask(state, next);
      return;
    }
    if (this.#isAttended && this.#canRedraw) this.#typing.listen();
    this.#draw(true);
    if (next !== undefined && this.canAsk && !this.#isAttended && statusOf(state) === "waiting")
      this.#options.onUnattended();
  }

  async #tell(text: string): Promise<void> {
    const run = this.#state?.id ?? "";
    await this.#options.submit({ type: "tell", id: crypto.randomUUID(), run, text }).catch((error) => {
      const line = `Not sent: ${text}\n${errorText(error)}`;
      if (this.#isClosed) note(line);
      else this.#showSoon(line);
    });
  }

  async #ask(state: RunState, question: string): Promise<void> {
    const open = state.questions.get(question);
    if (!open) return;
    const withdrawal = new AbortController();
    this.#prompt = { question, withdrawal };
    this.#typing.pause();
    this.#draw(false);
    const isReview = open.topic === "step" && !!open.task.step.reviews?.length;
    const submit = (reply: Reply): Promise<void> =>
      this.#options.submit({ type: "reply", id: crypto.randomUUID(), run: state.id, question, reply });

    const hasReplied = await ask({ ...open, asker: open.task.id, isReview }, submit, withdrawal.signal);
    if (hasReplied) this.#replied.add(question);
    else if (!withdrawal.signal.aborted) this.#isAttended = false;
    else if (!this.#isClosed) {
      note(`${question} is withdrawn: it was answered elsewhere, or is no longer needed.`);
      await discardTyping();
    }
    this.#prompt = undefined;
  }
}
