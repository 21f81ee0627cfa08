import { CAPS } from "../../../../../schemas/caps.ts";
import { own } from "../../../../../schemas/json.ts";
import type { Playbook } from "../../../../../schemas/types.ts";
import { subfolderNote } from "../../../prompts/instructions.ts";
import { stepNote, stepToolsNote } from "../../../prompts/notes.ts";
import { remembering } from "../../../remember.ts";
import { type Message, textContent } from "../../../state/model-request.ts";
import type { Run } from "../../../state/run.ts";
import { type Entry, type EntryOf, entriesOf, entriesSince, type Transcript } from "../../../state/transcript.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import { paragraphs } from "../../../text.ts";
import type { Agent } from "../context.ts";
import { briefing } from "./briefing.ts";
import { attachedParts, resultParts } from "./media.ts";
import { plainMessage } from "./messages.ts";
import { sumTokens } from "./tokens.ts";

const rendered = remembering<object, Message>();

const isCurrentStep = ({ context }: Agent, entry: Entry): boolean =>
  entry.kind === "step" && entry.index === context.stepsDone;

const currentStepText = ({ context }: Run, playbook: Playbook, entry: EntryOf<"step">): string =>
  paragraphs([stepNote(playbook, entry), context.wording > FIRST_WORDING && stepToolsNote(playbook, entry)]);

function isCommand(state: Run, task: Agent, tool: string): boolean {
  const { equipment } = task.context;
  const kind = (own(state.teamOf(task).tools, tool) ?? equipment?.find(({ name }) => name === tool))?.kind;
  return tool === "bash" || kind === "command" || kind === "script";
}

/** How much of each result in an entry is shown, where that had to be less than usual. */
const limitFor = ({ context: { compaction } }: Agent, { seq }: Entry): number =>
  (compaction && seq < compaction.seq ? compaction.resultChars : undefined) ?? Number.POSITIVE_INFINITY;

export function messageOf(state: Run, task: Agent, entry: Entry, limit: number = limitFor(task, entry)): Message {
  const { seq } = entry;
  if (entry.kind === "briefing") {
    const briefed = task.actsFor;
    const { isBlind } = task.context;
    return rendered(entry, [briefed.step, limit, isBlind], () => ({
      seq,
      role: "user",
      content: [...(entry.known ? [] : attachedParts(state, isBlind)), ...briefing(state, briefed, entry, limit)],
    }));
  }
  if (entry.kind === "instructions")
    return rendered(entry, [limit], () => ({
      seq,
      role: "user",
      content: textContent(subfolderNote(entry.files, limit)),
    }));
  const chars = Math.min(limit, CAPS.shownResultChars);
  if (entry.kind === "result" && entry.tool === "recall" && entry.seq < task.context.closedThrough) {
    return rendered(entry, ["omitted"], () =>
      plainMessage({ ...entry, output: "(omitted)" }, { chars, isCommand: false }),
    );
  }
  if (entry.kind !== "step") {
    const isLong = entry.kind === "result" && typeof entry.output === "string" && entry.output.length > chars;
    const cut = { chars, isCommand: isLong && isCommand(state, task, entry.tool) };
    if (entry.kind !== "result" || !entry.media)
      return rendered(entry, [cut.isCommand, chars], () => plainMessage(entry, cut));
    const whyNot = task.context.isBlind
      ? "your model cannot see pictures"
      : limit <= chars
        ? "there is no room for it"
        : undefined;
    return rendered(entry, [whyNot, chars], () => {
      const message = plainMessage(entry, cut);
      return { ...message, content: [...message.content, ...resultParts(state, entry, whyNot)] };
    });
  }
  // A step that is done shrinks to a line: its instructions would only cost tokens and compete with the current ones.
  const { playbook } = task.context;
  const isCurrent = isCurrentStep(task, entry);
  return rendered(entry, [isCurrent], () => ({
    seq,
    role: "user",
    content: textContent(
      isCurrent && playbook ? currentStepText(state, playbook, entry) : `Step ${playbook?.steps[entry.index]?.id}.`,
    ),
  }));
}

/** What compaction never takes away. */
export const isPinned = (task: Agent, entry: Entry): boolean =>
  entry.kind === "briefing" ||
  entry.kind === "instructions" ||
  isCurrentStep(task, entry) ||
  (entry.kind === "note" && (entry.about === "question" || entry.about === "approved" || entry.about === "told"));

function allMessages(state: Run, task: Agent): Message[] {
  const { transcript, compaction } = task.context;
  const entries = entriesOf(transcript);
  const render = (entry: Entry): Message => messageOf(state, task, entry);
  if (!compaction) return entries.map(render);
  const { through, digest } = compaction;
  return [
    ...entries.filter((entry) => entry.seq <= through && isPinned(task, entry)).map(render),
    ...(digest ? [rendered(compaction, [], () => ({ seq: through, role: "user", content: textContent(digest) }))] : []),
    ...entries.filter((entry) => entry.seq > through).map(render),
  ];
}

export interface Conversation {
  readonly messages: readonly Message[];
  readonly tokens: number;
}

const latest = remembering<Agent, { shown?: Conversation & { readonly transcript: Transcript } }>();

/** What a model is shown of a task's transcript. A turn pays only for the entries that it has added. */
export function conversationOf(state: Run, task: Agent): Conversation {
  const { transcript, compaction, isBlind, closedThrough, stepsDone, playbook, equipment } = task.context;
  // All that `messageOf` reads beside an entry.
  const sources = [
    state.teamOf(task),
    task.actsFor.step,
    compaction,
    isBlind,
    closedThrough,
    stepsDone,
    playbook,
    equipment,
  ];
  const kept = latest(task, sources, () => ({}));
  const { shown } = kept;
  if (shown && shown.transcript === transcript) return shown;
  const added = shown && entriesSince(transcript, shown.transcript)?.map((entry) => messageOf(state, task, entry));
  const messages = added ? shown.messages.concat(added) : allMessages(state, task);
  kept.shown = { transcript, messages, tokens: added ? shown.tokens + sumTokens(added) : sumTokens(messages) };
  return kept.shown;
}
