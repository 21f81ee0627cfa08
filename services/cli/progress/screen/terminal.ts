import { statusOf } from "../../../../packages/core/index.ts";
import { usageTotal } from "../../../../packages/core/state/spending.ts";
import type { Event, Reply, Signal, Unaddressed } from "../../../../schemas/types.ts";
import { QUOTE_MARGIN, usageLine } from "../../format.ts";
import { note, noteQuestion } from "../../output.ts";
import { errorText } from "../../remedies.ts";
import { resumeLine } from "../lines.ts";
import { sayOrTell } from "../message.ts";
import { GRACE_MS, type Prompted, promptedOf, promptText, readReply } from "../typed-reply.ts";
import type { Watcher, WatchOptions } from "../watch.ts";
import { beside, bold, cyan, dim, gap, prose, row, stack, yellow } from "./blocks.ts";
import { RunView, speech } from "./run-view.ts";
import { Screen } from "./screen.ts";
import { COMMAND_NAMES, type CommandPlace, isCommand, runCommand } from "./slash-commands.ts";
import { FRAME_MS, treeRows } from "./tree.ts";

/** The person's place at a run. It decides whether what they enter is a command, a reply or a message. */
export class Terminal {
  /** The person has pressed Escape, and so means to go on with the run. */
  wasStopped = false;
  readonly #screen: Screen;
  readonly #where: CommandPlace["options"];
  /** On a server, a question stays open for a moment after its reply was accepted. */
  readonly #replied = new Set<string>();
  /** Messages that no run has been sent yet. */
  readonly #unsent: string[] = [];
  #view: RunView;
  /** Set from the start of a turn of work to its end. */
  #turn:
    | { readonly link: WatchOptions; isLive: boolean; isStopping: boolean; hasCancelled: boolean; hasSent: boolean }
    | undefined;
  #asked: Prompted | undefined;
  /** What was entered is dealt with in order. */
  #entries: Promise<void> = Promise.resolve();
  #hasLeft = false;
  #wake = (): void => {};

  constructor(where: CommandPlace["options"]) {
    this.#where = where;
    this.#view = this.#newView();
    this.#screen = new Screen({
      live: (width, rows) => this.#live(width, rows),
      entered: (text) => this.#entered(text),
      escaped: () => this.#stopTurn(),
      left: () => {
        this.#hasLeft = true;
        this.#asked = undefined;
        this.#wake();
      },
    });
  }

  /** The run that a message would go to. */
  get run(): string | undefined {
    return this.#view.state?.id;
  }

  get hasMessage(): boolean {
    return this.#unsent.length > 0;
  }

  hasShown(text: string): boolean {
    return this.#view.hasShown(text);
  }

  /** Shows a reply, unless it has been seen coming. */
  reply(text: string): void {
    if (text.trim() && !this.hasShown(text)) this.#screen.add(stack(gap, speech(text)));
  }

  remark(text: string): void {
    this.#screen.add(prose(text, dim));
  }

  /** The next message, or nothing once the person has left or `stop` has aborted. */
  async nextMessage(stop: AbortSignal): Promise<string | undefined> {
    const wake = (): void => this.#wake();
    stop.addEventListener("abort", wake);
    while (!this.hasMessage && !this.#hasLeft && !stop.aborted) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    stop.removeEventListener("abort", wake);
    return stop.aborted ? undefined : this.#unsent.shift();
  }

  /** Follows one turn of work. */
  watch(link: WatchOptions): Watcher {
    const turn = { link, isLive: false, isStopping: false, hasCancelled: false, hasSent: false };
    const timer = setInterval(() => this.#tick(), FRAME_MS);
    this.#turn = turn;
    return {
      canAsk: process.stdin.isTTY === true,
      opened: (history: readonly Event[]) => {
        const line = this.run === undefined && resumeLine(history);
        if (line) this.remark(line);
        this.#view.opened(history);
        turn.isLive ||= this.#view.state?.hasEnded === false;
      },
      committed: (events: readonly Event[]) => {
        for (const event of events) this.#view.committed(event);
        turn.isLive = this.#view.state?.hasEnded === false;
        this.#screen.refresh();
      },
      signalled: (signal: Signal) => this.#view.signalled(signal),
      hasSent: async () => {
        await this.#entries;
        const { hasSent } = turn;
        turn.hasSent = false;
        return hasSent;
      },
      close: () => {
        clearInterval(timer);
        this.#turn = undefined;
        this.#asked = undefined;
        this.#screen.refresh();
      },
    };
  }

  async close(): Promise<void> {
    await this.#entries;
    for (const text of [...this.#unsent, this.#screen.draft]) if (text.trim()) note(`Not sent: ${text}`);
    this.#screen.close();
  }

  #newView(): RunView {
    this.#replied.clear();
    return new RunView((block) => this.#screen.add(block));
  }

  #inOrder(deal: () => Promise<void>): void {
    this.#entries = this.#entries.then(deal).catch((error) => note(errorText(error)));
  }

  #entered(text: string): void {
    const asked = this.#asked;
    this.#screen.add(stack(gap, beside(`${cyan(">")} `, prose(text, bold))));
    this.#inOrder(async () => {
      if (isCommand(text)) return runCommand(text, this.#place());
      if (asked) return this.#answer(asked, text);
      this.#view.entered.add(text);
      this.#unsent.push(text);
      this.#wake();
    });
  }

  #place(): CommandPlace {
    return {
      options: this.#where,
      state: this.#view.state,
      link: this.#turn?.link,
      forgetRun: () => {
        this.#view = this.#newView();
      },
    };
  }

  async #submit(command: Unaddressed): Promise<void> {
    await this.#turn?.link.submit({ ...command, id: crypto.randomUUID(), run: this.run ?? "" });
  }

  async #answer(question: Prompted, typed: string): Promise<void> {
    const reply: Reply | string = readReply(question, typed);
    if (typeof reply === "string") return note(reply);
    // Before the reply closes the question, which would pass for its withdrawal.
    this.#asked = undefined;
    this.#replied.add(question.id);
    await this.#submit({ type: "reply", question: question.id, reply }).catch((error) => {
      this.#replied.delete(question.id);
      this.#asked = question;
      throw error;
    });
  }

  #stopTurn(): void {
    if (!this.#turn) return;
    this.#turn.isStopping = true;
    this.wasStopped = true;
    this.#tick();
  }

  #openQuestions(): string[] {
    return (this.#view.state?.openQuestions ?? []).map(({ id }) => id).filter((id) => !this.#replied.has(id));
  }

  /** What was asked for while the run was still starting is sent here too. */
  #tick(): void {
    const turn = this.#turn;
    this.#screen.refresh();
    if (!turn?.isLive) return;
    if (turn.isStopping && !turn.hasCancelled) {
      turn.hasCancelled = true;
      this.#asked = undefined;
      this.#inOrder(() => this.#submit({ type: "cancel" }));
      return;
    }
    // A run that is ending hears no message, but may ask about a compensation.
    const isEnding = this.#view.state?.isEnding;
    if (turn.isStopping && !isEnding) return;
    for (const text of isEnding ? [] : this.#unsent.splice(0)) {
      turn.hasSent = true;
      const send = (type: "say" | "tell") => () => this.#submit({ type, text });
      this.#inOrder(() => sayOrTell(send("say"), send("tell")).catch((error) => note(`Not sent. ${errorText(error)}`)));
    }
    this.#putQuestion(turn.link);
  }

  #putQuestion({ onUnattended }: WatchOptions): void {
    const { state } = this.#view;
    const open = this.#openQuestions();
    if (this.#asked && !open.includes(this.#asked.id)) {
      note(`${this.#asked.id} is withdrawn: it was answered elsewhere, or is no longer needed.`);
      this.#asked = undefined;
      this.#screen.shelveDraft(GRACE_MS);
    }
    const next = state?.questions.get(open[0] ?? "");
    if (next) this.#screen.seekKeyboard();
    if (!state || !next || this.#asked) return;
    if (this.#hasLeft && statusOf(state) === "waiting") onUnattended();
    // A question waits for the line that is being typed, whose keys must not answer it.
    if (!this.#screen.isListening || this.#screen.draft !== "") return;
    this.#asked = promptedOf(next);
    noteQuestion(promptText(this.#asked), QUOTE_MARGIN);
  }

  #hint(): string {
    if (!this.#screen.hasKeyboard) return "";
    if (/^\/\w*$/.test(this.#screen.draft)) return COMMAND_NAMES.join(" ");
    if (!this.#turn) return "/help";
    return this.#turn.isStopping ? "stopping" : "Esc stops";
  }

  #live(width: number, rows: number): { above: string[]; below: string[] } {
    const { state } = this.#view;
    const maxRows = Math.max(1, Math.floor(rows / 2) - 1);
    const tree = this.#turn && state ? treeRows(state, { nowMs: Date.now(), maxRows }) : [];
    const totals = [state && usageLine(usageTotal(state.spending)), this.#hint()].filter(Boolean).join(" · ");
    const below = stack(...tree, row(totals, dim))(width);
    const waiting = this.#asked
      ? `Your reply to ${this.#asked.asker} (${this.#asked.id}):`
      : this.#screen.draft && this.#openQuestions().length > 0 && "A question waits until you send or clear this.";
    const label = waiting ? row(waiting, yellow)(width) : [];
    const underWay = this.#turn ? this.#view.underWay(width, rows - below.length - label.length - 1) : [];
    return { above: [...underWay, "", ...label], below };
  }
}
