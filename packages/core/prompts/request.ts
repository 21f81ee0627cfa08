import { splitModelName } from "../../../schemas/names.ts";
import type { Role } from "../../../schemas/team.ts";
import { type Entry, entriesOf, lastEntry } from "../machines/transcript.ts";
import type { RunState } from "../state/run-state.ts";
import type { Task } from "../state/task.ts";
import { offerOf, type ToolOffer } from "../toolset/offers.ts";
import { toolsOf } from "../toolset/rights.ts";
import { briefing } from "./briefing.ts";
import { type Message, plainMessage } from "./messages.ts";
import { stepNote } from "./notes.ts";
import { systemPrompt } from "./system.ts";

/** What a model is sent: a projection of the log, never stored. */
export interface ModelRequest {
  readonly provider: string;
  readonly model: string;
  readonly system: string;
  /** The first is the user's. Several of the user's may follow one another. */
  readonly messages: readonly Message[];
  readonly tools: readonly ToolOffer[];
  readonly maxOutputTokens: number;
  readonly contextTokens: number;
  readonly temperature?: number | undefined;
  readonly effort?: Role["effort"];
  /** Replies before this seq were made to a conversation that has been edited since, which voids their signatures. */
  readonly editedSeq: number;
}

/** `source` is what the message was made from beside its entry. When that changes, it is made again. */
const rendered = new WeakMap<object, { readonly source: unknown; readonly message: Message }>();

function remembered(key: object, source: unknown, render: () => Message): Message {
  const known = rendered.get(key);
  if (known && known.source === source) return known.message;
  const message = render();
  rendered.set(key, { source, message });
  return message;
}

const isCurrentStep = ({ context }: Task, entry: Entry): boolean =>
  entry.kind === "step" && entry.index === context.stepsDone;

export function messageOf(state: RunState, task: Task, entry: Entry): Message {
  const { seq } = entry;
  if (entry.kind === "briefing") {
    const briefed = task.answers?.addressee ?? task;
    return remembered(entry, briefed.step, () => ({ seq, role: "user", text: briefing(state, briefed, entry) }));
  }
  if (entry.kind === "result" && entry.tool === "recall" && entry.seq < task.context.closedThrough) {
    return remembered(entry, true, () => plainMessage({ ...entry, output: "(omitted)" }));
  }
  if (entry.kind !== "step") return remembered(entry, undefined, () => plainMessage(entry));
  // A step that is done shrinks to a line: its instructions would only cost tokens and compete with the current ones.
  const { playbook } = task.context;
  const isCurrent = isCurrentStep(task, entry);
  return remembered(entry, isCurrent, () => ({
    seq,
    role: "user",
    text: isCurrent && playbook ? stepNote(playbook, entry) : `Step ${playbook?.steps[entry.index]?.id}.`,
  }));
}

/** What compaction never takes away. */
export const isPinned = (task: Task, entry: Entry): boolean =>
  entry.kind === "briefing" ||
  isCurrentStep(task, entry) ||
  (entry.kind === "note" && (entry.about === "question" || entry.about === "approved"));

function messagesOf(state: RunState, task: Task): Message[] {
  const { transcript, compaction } = task.context;
  const entries = entriesOf(transcript);
  const render = (entry: Entry): Message => messageOf(state, task, entry);
  if (!compaction) return entries.map(render);
  return [
    ...entries.filter((entry) => entry.seq <= compaction.through && isPinned(task, entry)).map(render),
    remembered(compaction, undefined, () => ({ seq: compaction.through, role: "user", text: compaction.digest })),
    ...entries.filter((entry) => entry.seq > compaction.through).map(render),
  ];
}

export function modelRequest(state: RunState, task: Task, role: Role): ModelRequest {
  const { transcript, compaction, playbook } = task.context;
  const stepSeq =
    playbook && lastEntry(transcript, "result", ({ tool, status }) => tool === "step_done" && status === "ok")?.seq;
  return {
    ...splitModelName(role.model),
    system: systemPrompt(task, role),
    messages: messagesOf(state, task),
    tools: toolsOf(state, task).map((tool) => offerOf(tool, role, state.team)),
    maxOutputTokens: role.maxOutputTokens,
    contextTokens: role.contextTokens,
    temperature: role.temperature,
    effort: role.effort,
    editedSeq: Math.max(compaction?.seq ?? 0, stepSeq ?? 0),
  };
}
