import { describeEvent } from "../../../../packages/core/debugging/describe-event.ts";
import { RunState } from "../../../../packages/core/index.ts";
import { isCheck, isJudge } from "../../../../packages/core/state/judges.ts";
import { shortList } from "../../../../packages/core/text.ts";
import { findTool } from "../../../../packages/core/toolset/look-up.ts";
import type { Event, Signal, ToolCall } from "../../../../schemas/types.ts";
import { lineOf } from "../lines.ts";
import { type Block, beside, bold, dim, gap, green, markdown, prose, red, row, stack, yellow } from "./blocks.ts";
import { callDetail, callTitle, outputEnd } from "./calls.ts";

/** Of a reply that is still coming, no more than a screenful is shown. */
const STREAMED_CHARS = 3000;
/** What these calls say is shown when their task ends. */
const ENDING_CALLS = ["finish", "review", "verify", "give_up"];
const FILE_CALLS = ["edit_file", "write_file"];

export const speech = (text: string): Block => beside("● ", markdown(text));

/** Follows one run. What has happened goes to `keep`, and what is under way is drawn on demand. */
export class RunView {
  /** Its own copy, since the host's runs ahead of the log between calls. */
  state: RunState | undefined;
  /** What the person has entered here is in the transcript already. */
  readonly entered: Set<string> = new Set();
  readonly #keep: (block: Block) => void;
  /** By task. */
  readonly #streams = new Map<string, string>();
  readonly #outputs = new Map<string, string>();
  readonly #shown = new Set<string>();
  #speaker: string | undefined;
  #wasSpeech = false;

  constructor(keep: (block: Block) => void) {
    this.#keep = keep;
  }

  /** Whether an agent's text is in the transcript, whole, since the run was last opened. */
  hasShown(text: string): boolean {
    return this.#shown.has(text.trim());
  }

  opened(history: readonly Event[]): void {
    this.state = history.length > 0 ? RunState.from(history) : undefined;
    this.#shown.clear();
    this.#speaker = undefined;
  }

  committed(event: Event): void {
    const { type, data, task = "" } = event;
    const calls = this.state?.tasks.get(task)?.context.calls ?? [];
    if (this.state) this.state.apply(event);
    else this.state = new RunState(event);

    if (type === "model.requested" || type === "model.replied" || type === "model.failed") this.#streams.delete(task);
    if (type === "tool.started" || type === "tool.completed") this.#outputs.delete(task);
    if (type === "task.cancelled") this.#say(task, this.#streams.get(task) ?? "");

    if (type === "model.replied" && !data.isSummary) this.#say(task, data.text);
    else if (type === "tool.completed") this.#called(event, calls);
    else if (type === "task.completed") this.#ended(event);
    else if (type === "agent.acted" && data.status !== "started")
      this.#act(task, data.status === "completed", data.title);
    else if (type === "workspace.changed" && data.count > 0 && !calls.some(({ name }) => FILE_CALLS.includes(name)))
      this.#add(task, row(`  changed ${shortList(data.paths)}`, dim));
    else this.#tellOf(event);
  }

  signalled(signal: Signal): void {
    const { task } = signal;
    // From a server, a piece can come after the whole reply.
    if (signal.type === "text" && this.state?.tasks.get(task)?.is("thinking"))
      this.#streams.set(task, (this.#streams.get(task) ?? "") + signal.text);
    if (signal.type === "output") this.#outputs.set(task, signal.text);
  }

  /** The end of what each agent is saying, and of what each command is writing. */
  underWay(width: number, rows: number): string[] {
    const blocks = [...(this.state?.busy ?? [])].flatMap((task): Block[] => {
      const heading = task.id === this.#speaker ? [] : [gap, row(task.id, bold)];
      const text = task.is("thinking") && this.#streams.get(task.id)?.trim();
      if (text) return [stack(...(heading.length > 0 ? heading : [gap]), speech(text.slice(-STREAMED_CHARS)))];
      const call = task.context.calls.find(({ running, result }) => running && !result);
      const output = this.#outputs.get(task.id);
      return call && output ? [stack(...heading, row(`… ${callTitle(call)}`), outputEnd(output))] : [];
    });
    const shown = blocks.slice(0, Math.max(0, Math.ceil(rows / 4)));
    return shown.flatMap((block) => block(width).slice(-Math.floor(rows / shown.length)));
  }

  /** Puts the task's name above it, when the one before was another's. */
  #add(task: string, block: Block, isSpeech = false): void {
    if (task !== this.#speaker) this.#keep(stack(gap, row(task, bold)));
    else if (isSpeech || this.#wasSpeech) this.#keep(gap);
    this.#keep(block);
    this.#speaker = task;
    this.#wasSpeech = isSpeech;
  }

  #say(task: string, text: string): void {
    this.#streams.delete(task);
    if (text.trim() === "") return;
    this.#shown.add(text.trim());
    this.#add(task, speech(text.trim()), true);
  }

  #act(task: string, isOk: boolean, title: string, detail: Block = stack()): void {
    this.#add(task, stack(beside(isOk ? `${green("✓")} ` : `${red("✗")} `, row(title)), detail));
  }

  #called({ task: id = "", data }: Event<"tool.completed">, calls: readonly ToolCall[]): void {
    const { state } = this;
    const task = state?.tasks.get(id);
    const call = calls.find((each) => each.id === data.call);
    const isOk = data.status === "ok";
    if (!state || !task || !call || (isOk && ENDING_CALLS.includes(call.name))) return;
    const isCommand = call.name === "bash" || findTool(task.kind.tools(state, task), call.name)?.kind === "command";
    const occasion = task.context.isOnFoundFiles ? " (on the files as the run found them)" : "";
    this.#act(id, isOk, callTitle(call) + occasion, callDetail(call, data, isCommand));
  }

  #ended({ task = "", data: { output, rework } }: Event<"task.completed">): void {
    const ended = this.state?.tasks.get(task);
    // A reviewer's remarks come with the run's end.
    const isSpeaker = ended?.role !== undefined && !isJudge(ended);
    if (isSpeaker && !rework && typeof output === "string" && !this.hasShown(output)) this.#say(task, output);
  }

  #isCheck(id: string | undefined): boolean {
    const task = this.state?.tasks.get(id ?? "");
    return task !== undefined && isCheck(task);
  }

  #tellOf(event: Event): void {
    if (event.type === "run.said" && this.entered.has(event.data.text)) return;
    // The tree shows what is to be done again.
    if (event.type === "task.invalidated") return;
    const description = describeEvent(event);
    if (description?.news !== "notable") return;
    // A check's output stands just above.
    const isByCheck = event.type === "task.sent_back" && this.#isCheck(event.data.by);
    const { detail: _, ...brief } = description;
    this.#keep(prose(lineOf(event, isByCheck ? brief : description), event.task === undefined ? dim : yellow));
  }
}
