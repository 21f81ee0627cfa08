import { CAPS } from "../../../../../schemas/caps.ts";
import { own } from "../../../../../schemas/json.ts";
import { splitModelName } from "../../../../../schemas/names.ts";
import type { Role } from "../../../../../schemas/types.ts";
import { stepNote } from "../../../prompts/notes.ts";
import type { RunState } from "../../../run/run-state.ts";
import { type Entry, entriesOf, lastEntry } from "../../../task/transcript.ts";
import { WEB_SEARCH, wantsWebSearch } from "../../../toolset/web-search.ts";
import type { Agent } from "../context.ts";
import { owesApproach } from "../rights.ts";
import { briefing } from "./briefing.ts";
import { attachedParts, resultParts } from "./media.ts";
import { type Message, plainMessage, textContent } from "./messages.ts";
import { offerOf, type ToolOffer } from "./offers.ts";
import { systemPrompt } from "./system.ts";

/** What a model is sent: a projection of the log, never stored. */
export interface ModelRequest {
  readonly provider: string;
  readonly model: string;
  readonly system: string;
  /** The first is the user's. Several of the user's may follow one another. */
  readonly messages: readonly Message[];
  readonly tools: readonly ToolOffer[];
  /** The service may search the web, if its API can. */
  readonly webSearch?: true | undefined;
  readonly maxOutputTokens: number;
  readonly contextTokens: number;
  readonly temperature?: number | undefined;
  readonly effort?: Role["effort"];
  /** Replies before this seq were made to a conversation that has been edited since, which voids their signatures. */
  readonly editedSeq: number;
}

interface Rendered {
  /** What the message was made from beside its entry. When either changes, it is made again. */
  readonly source: unknown;
  readonly limit: number;
  readonly message: Message;
}

const rendered = new WeakMap<object, Rendered>();

function remembered(key: object, source: unknown, limit: number, render: () => Message): Message {
  const known = rendered.get(key);
  if (known && known.source === source && known.limit === limit) return known.message;
  const message = render();
  rendered.set(key, { source, limit, message });
  return message;
}

const isCurrentStep = ({ context }: Agent, entry: Entry): boolean =>
  entry.kind === "step" && entry.index === context.stepsDone;

function isCommand({ team }: RunState, { context }: Agent, tool: string): boolean {
  const kind = (own(team.tools, tool) ?? context.equipment?.find(({ name }) => name === tool))?.kind;
  return tool === "bash" || kind === "command" || kind === "script";
}

/** How much of each result in an entry is shown, where that had to be less than usual. */
const limitFor = ({ context: { compaction } }: Agent, { seq }: Entry): number =>
  (compaction && seq < compaction.seq ? compaction.resultChars : undefined) ?? Number.POSITIVE_INFINITY;

export function messageOf(state: RunState, task: Agent, entry: Entry, limit: number = limitFor(task, entry)): Message {
  const { seq } = entry;
  if (entry.kind === "briefing") {
    const briefed = task.actsFor;
    const { isBlind } = task.context;
    // The limit's sign stands for the one other thing that it is made from.
    return remembered(entry, briefed.step, isBlind ? -limit : limit, () => ({
      seq,
      role: "user",
      content: [
        ...(entry.known ? [] : attachedParts(state, isBlind)),
        ...textContent(briefing(state, briefed, entry, limit)),
      ],
    }));
  }
  const chars = Math.min(limit, CAPS.shownResultChars);
  if (entry.kind === "result" && entry.tool === "recall" && entry.seq < task.context.closedThrough) {
    return remembered(entry, "omitted", 0, () =>
      plainMessage({ ...entry, output: "(omitted)" }, { chars, isCommand: false }),
    );
  }
  if (entry.kind !== "step") {
    const isLong = entry.kind === "result" && typeof entry.output === "string" && entry.output.length > chars;
    const cut = { chars, isCommand: isLong && isCommand(state, task, entry.tool) };
    if (entry.kind !== "result" || !entry.media)
      return remembered(entry, cut.isCommand, chars, () => plainMessage(entry, cut));
    const whyNot = task.context.isBlind
      ? "your model cannot see pictures"
      : limit <= chars
        ? "there is no room for it"
        : undefined;
    return remembered(entry, whyNot, chars, () => {
      const message = plainMessage(entry, cut);
      return { ...message, content: [...message.content, ...resultParts(state, entry, whyNot)] };
    });
  }
  // A step that is done shrinks to a line: its instructions would only cost tokens and compete with the current ones.
  const { playbook } = task.context;
  const isCurrent = isCurrentStep(task, entry);
  return remembered(entry, isCurrent, 0, () => ({
    seq,
    role: "user",
    content: textContent(
      isCurrent && playbook ? stepNote(playbook, entry) : `Step ${playbook?.steps[entry.index]?.id}.`,
    ),
  }));
}

/** What compaction never takes away. */
export const isPinned = (task: Agent, entry: Entry): boolean =>
  entry.kind === "briefing" ||
  isCurrentStep(task, entry) ||
  (entry.kind === "note" && (entry.about === "question" || entry.about === "approved" || entry.about === "told"));

function messagesOf(state: RunState, task: Agent): Message[] {
  const { transcript, compaction } = task.context;
  const entries = entriesOf(transcript);
  const render = (entry: Entry): Message => messageOf(state, task, entry);
  if (!compaction) return entries.map(render);
  const { through, digest } = compaction;
  return [
    ...entries.filter((entry) => entry.seq <= through && isPinned(task, entry)).map(render),
    ...(digest
      ? [remembered(compaction, undefined, 0, () => ({ seq: through, role: "user", content: textContent(digest) }))]
      : []),
    ...entries.filter((entry) => entry.seq > through).map(render),
  ];
}

export function modelRequest(state: RunState, task: Agent, role: Role): ModelRequest {
  const { transcript, compaction, playbook } = task.context;
  const stepSeq =
    playbook && lastEntry(transcript, "result", ({ tool, status }) => tool === "step_done" && status === "ok")?.seq;
  const tools = task.kind.offers(state, task).map((tool) => offerOf(tool, role, state.team));
  // A saved script may have the name, and services refuse two tools of one name.
  const maySearch =
    wantsWebSearch(state.team, role) && !owesApproach(task, role) && !tools.some(({ name }) => name === WEB_SEARCH);
  return {
    ...splitModelName(role.model),
    system: systemPrompt(state, task, role),
    messages: messagesOf(state, task),
    tools,
    ...(maySearch && { webSearch: true }),
    maxOutputTokens: task.context.outputCap ?? role.maxOutputTokens,
    contextTokens: role.contextTokens,
    temperature: role.temperature,
    effort: role.effort,
    editedSeq: Math.max(compaction?.seq ?? 0, stepSeq ?? 0),
  };
}
