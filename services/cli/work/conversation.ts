import { takenBackText, unknownCallsText } from "../../../packages/core/repeats/wording.ts";
import { hasEnded } from "../../../schemas/summary.ts";
import { type GlobalOptions, stopSignal } from "../action.ts";
import { EXIT } from "../exit.ts";
import { usageLine } from "../format.ts";
import { note } from "../output.ts";
import { sayOrTell } from "../progress/message.ts";
import { Terminal } from "../progress/screen/terminal.ts";
import { errorText } from "../remedies.ts";
import { assumptionsText, commandLine } from "../summary-text.ts";
import { type Ending, follow, type Job, type Starter } from "./follow.ts";
import { reportEnd } from "./report.ts";
import { turnOf } from "./turn.ts";

function saying(run: string, text: string): Pick<Job, "key" | "work"> {
  const key = crypto.randomUUID();
  const work: Job["work"] = (backend, attendance) =>
    sayOrTell(
      () => backend.say(run, { text, key }, attendance),
      async () => {
        await backend.runs.submit({ type: "tell", id: crypto.randomUUID(), run, text });
        return backend.resume(run, undefined, attendance);
      },
    );
  return { key, work };
}

/** Turns of work at one terminal. A line starts a run, or else is a message for the present one. */
export class Conversation {
  readonly #options: GlobalOptions;
  readonly #terminal: Terminal;
  readonly #stop: AbortSignal;
  readonly #start: Starter;
  #last: { readonly job: Job; readonly ending: Ending } | undefined;
  /** The last warning of calls that may have taken effect, which a mere answer does not repeat. */
  #warning: string | false = false;

  constructor(options: GlobalOptions, terminal: Terminal, stop: AbortSignal, start: Starter) {
    this.#start = start;
    this.#options = options;
    this.#terminal = terminal;
    this.#stop = stop;
  }

  /** Goes on until the person leaves, and returns the exit code. */
  async hold(): Promise<number> {
    while (this.#isAtRest()) {
      const text = await this.#terminal.nextMessage(this.#stop);
      if (text === undefined) break;
      await this.#take(text).catch((error) => note(`error: ${errorText(error)}`));
    }
    await this.#terminal.close();
    if (!this.#last) return EXIT.ok;
    const { ending } = this.#last;
    const { id, status, usage } = ending.summary;
    const isSeen = process.stdout.isTTY && !this.#options.json && this.#isAtRest();
    // What is piped is the run's result, whatever was asked last.
    if (!isSeen) return reportEnd({ ...ending, ...turnOf(ending.summary) }, this.#options, this.#stop.aborted);
    note(`\nRun ${id} is kept: ${usageLine(usage)}.\nGo on with: ${commandLine(this.#options, `say ${id} "TEXT"`)}`);
    return status === "completed" ? EXIT.ok : EXIT.failed;
  }

  /** Says how a turn has ended. */
  async ended(job: Job, ending: Ending): Promise<void> {
    this.#last = { job, ending };
    const { summary, outcome, reply, laterResult, isMereAnswer } = ending;
    const { status } = summary;
    for (const text of [reply, laterResult]) this.#terminal.reply(text ?? "");
    if (!hasEnded(status)) return;
    const warning = unknownCallsText(summary.effects);
    const isNewWarning = warning !== this.#warning;
    this.#warning = warning;
    if (status === "failed") {
      note("");
      await reportEnd({ ...ending, isReplySeen: true }, { ...this.#options, json: false }, false);
      return;
    }
    const onBranch = summary.branch !== undefined && `The work is on the branch ${summary.branch}.`;
    const takenBack = status === "cancelled" && takenBackText(summary.effects);
    const parts = isMereAnswer
      ? [isNewWarning && warning]
      : [outcome, takenBack, onBranch, assumptionsText(summary), warning];
    const report = parts.filter(Boolean).join("\n");
    if (report) note(`\n${report}`);
    if (status === "cancelled") this.#terminal.remark("\nStopped. Your next line goes on from here.");
  }

  /** A run that has not ended was interrupted, was left with a question open, or has come to a long wait. */
  #isAtRest(): boolean {
    return !this.#last || hasEnded(this.#last.ending.summary.status);
  }

  async #take(text: string): Promise<void> {
    const { run } = this.#terminal;
    const job =
      run === undefined
        ? await this.#start(text, !this.#last)
        : { run, module: this.#last?.job.module, ...saying(run, text) };
    await this.ended(job, await follow(this.#options, job, (link) => this.#terminal.watch(link), this.#stop));
  }
}

/** With no request given, the first line is one. */
export function converse(options: GlobalOptions, start: Starter): Promise<number> {
  const terminal = new Terminal(options);
  terminal.remark("Say what you want done. /help lists the commands and keys.");
  return new Conversation(options, terminal, stopSignal(), start).hold();
}
