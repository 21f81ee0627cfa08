import type { Basis } from "../../../../../schemas/types.ts";
import { assignmentOf, isLead, resolveAgainst } from "../../../plan/inputs.ts";
import { diffSection } from "../../../prompts/diff.ts";
import { answersNote, exchangesNote } from "../../../prompts/exchanges.ts";
import { includedNote } from "../../../prompts/instructions.ts";
import { assumptionsNote, section } from "../../../prompts/notes.ts";
import { requirementsNow } from "../../../prompts/requirements.ts";
import { resultSection } from "../../../prompts/results.ts";
import { colleaguesNote, folderNote } from "../../../prompts/surroundings.ts";
import { SUPERSEDED, wordsNote } from "../../../prompts/words.ts";
import { openCallsNote } from "../../../repeats/wording.ts";
import { type Part, textContent } from "../../../state/model-request.ts";
import { furtherUpstream, mergeAssumptions, type Result } from "../../../state/result.ts";
import type { Run } from "../../../state/run.ts";
import type { Task } from "../../../state/task.ts";
import type { EntryOf } from "../../../state/transcript.ts";
import { FIRST_WORDING } from "../../../state/wording.ts";
import { FOLLOW_UP, sendingsOf, type Word, wordsFor } from "../../../state/words.ts";
import { asText, bullets, excerpt, paragraphs, shortList } from "../../../text.ts";
import { sandboxHere } from "./sandbox.ts";

/** Keeps the prompts of a long chain from growing with it. `read_result` opens the unlisted ones too. */
const MAX_UPSTREAM_LISTED = 30;
const MAX_ITEMS_LISTED = 200;
const ITEM_CHARS = 80;
const BACKGROUND = "A fault that one reports must be gone, and one that only gives background counts as met.";
const REPLACES =
  "Your next result replaces your last, and is read without it. So begin with the work as a whole, not with this mend.";

/** So that a reviewer can send back single items. */
function itemsNote({ tasks }: Run, { step }: Task, { task, items }: Result): string | false {
  if (!items?.length || !step.reviews?.includes(task.step.id)) return false;
  const named = items.map(
    (id) => `${id} (${excerpt(JSON.stringify(tasks.get(id)?.step.item?.value ?? null), ITEM_CHARS)})`,
  );
  return `The results of "${task.step.id}" came, in this order, from ${shortList(named, MAX_ITEMS_LISTED)}. To send back only some, name them in \`steps\`.`;
}

function taskText(state: Run, task: Task, { seq, basis }: EntryOf<"briefing">): string {
  const { verifies, holdsBack = [], reviews, task: text } = task.step;
  if (verifies) {
    const requirements = requirementsNow(state, task, seq).map(({ id, text }) => `${id}: ${text}`);
    const background = state.context.wording > FIRST_WORDING ? ` ${BACKGROUND}` : "";
    return paragraphs([
      `Check the result against each of these requirements, and give your evidence.${background}${wordsFor(state, task, 0, seq).length > 0 ? ` ${SUPERSEDED}` : ""}\n${requirements.join("\n")}`,
      holdsBack.length > 0 &&
        `These steps have not run, because they wait for your verdict. Take what they are to do as done, and judge what they would do it with:\n${bullets(holdsBack)}`,
    ]);
  }
  const fallback = isLead(state, task)
    ? "Carry out the brief."
    : `Do your role's part of ${task.teamStep ? "your team's work" : "the brief"}.`;
  return paragraphs([
    text ?? fallback,
    !!reviews?.length && `You review: ${reviews.join(", ")}.`,
    ...state.resultsOf(basis).map((result) => itemsNote(state, task, result)),
  ]);
}

function upstreamList(shown: readonly Result[], unshown: readonly Result[]): string | false {
  const listed = [...unshown];
  for (const result of furtherUpstream([...shown, ...unshown])) {
    listed.push(result);
    if (listed.length > MAX_UPSTREAM_LISTED) break;
  }
  const lines = listed.slice(0, MAX_UPSTREAM_LISTED).map(({ task: { step, kind }, rework }) => {
    const verdict = step.reviews?.length && !rework ? ` (accepted ${step.reviews.join(", ")})` : "";
    return `${step.id}: ${excerpt(kind.gist(step) ?? "", 80)}${verdict}`;
  });
  if (listed.length > MAX_UPSTREAM_LISTED) lines.push("and more");
  return lines.length > 0 && `Earlier results, which read_result opens:\n${bullets(lines)}`;
}

function inputSection(state: Run, task: Task, basis: Basis): string | false {
  const input = task.step.input !== undefined && resolveAgainst(state, task, basis, task.step.input);
  return input && "value" in input && section("input", asText(input.value));
}

/** What the step that calls on its team asks for. */
function assignmentNote(state: Run, member: Task): string | false {
  const { task, input, item } = assignmentOf(state, member) ?? {};
  const parts = [
    task !== undefined && section("team_task", task),
    item !== undefined && section("team_item", asText(item)),
    input !== undefined && "value" in input && section("team_input", asText(input.value)),
  ];
  return (
    parts.some(Boolean) && paragraphs(["Your team does one part of this brief, and others do the rest.", ...parts])
  );
}

/** Amendments that it has yet to hear are shown after the feedback, even when they are older. */
function rankNote(state: Run, task: Task, { seq, feedback }: EntryOf<"briefing">): string | false {
  const sent = sendingsOf(state, task, seq).findLast(({ text }) => text === feedback);
  const last = wordsFor(state, task, 0, seq).findLast(({ isUndo }) => !isUndo);
  return (
    !!sent &&
    !!last &&
    last.seq < sent.seq &&
    "This feedback is the user's latest word, and outranks their amendments so far."
  );
}

/** Where the context is short, the oldest messages of a long chat are left out. The latest, and all else that was said, stay. */
function withinLimit(words: readonly Word[], limit: number): Word[] {
  let leftChars = limit;
  const kept = words.toReversed().filter(({ text, sinceSeq }, index) => {
    leftChars -= text.length;
    return index === 0 || sinceSeq === undefined || leftChars >= 0;
  });
  return kept.reverse();
}

/** What most agents share comes first. */
interface Layers {
  readonly shared: readonly string[];
  readonly own: string;
}

function opening(state: Run, task: Task, entry: EntryOf<"briefing">, limit: number): Layers {
  const { seq, basis, feedback, diff, folder, colleagues = {} } = entry;
  const { request, constraints, attachments } = state.context;
  const { item } = task.step;
  // A new conversation would otherwise undo what the user had an earlier one change.
  const earlier = sendingsOf(state, task, seq).filter(({ text }) => text !== feedback);
  const words = [...wordsFor(state, task, 0, seq), ...earlier].sort((a, b) => a.seq - b.seq);
  const needed = state.resultsOf(basis);
  // The verifier comes after every step, and judges only one of them.
  const isShown = (result: Result): boolean =>
    !task.step.verifies || !!task.step.reviews?.includes(result.task.step.id);
  const shown = needed.filter(isShown);
  const unshown = needed.filter((result) => !isShown(result));
  const ofRun = paragraphs([
    section("brief", paragraphs([request, constraints.length > 0 && `Constraints:\n${bullets(constraints)}`])),
    ...attachments.map(({ name, text, media }) => !media && section("attachment", text ?? "", name)),
    words.length > 0 && wordsNote(withinLimit(words, limit)),
    assignmentNote(state, task),
    answersNote(state, task, seq),
    exchangesNote(state, task, seq),
    includedNote(entry.files ?? [], limit),
    entry.absent &&
      `You lack these servers' tools. Say so briefly in your result:\n${section("absent", bullets(entry.absent))}`,
  ]);
  const ofNeeds = paragraphs([
    ...shown.map((result) => resultSection(result, limit)),
    diff !== undefined && diffSection(diff, limit),
    upstreamList(shown, unshown),
    assumptionsNote(
      mergeAssumptions([...state.resultsOf(colleagues.list ?? {}), ...needed].map((result) => result.restsOn)),
    ),
  ]);
  const ofStep = paragraphs([
    openCallsNote(state.openAtStart.get(seq) ?? []),
    folder !== undefined && folderNote(folder, state.context.subfolder, sandboxHere(state, task, folder)),
    section("task", taskText(state, task, entry)),
    colleaguesNote(colleagues),
  ]);
  const own = paragraphs([
    item && `Your task is for this item alone. Other agents do the others.\n${section("item", asText(item.value))}`,
    inputSection(state, task, basis),
    feedback !== undefined &&
      feedback !== FOLLOW_UP &&
      `An earlier attempt was sent back:\n${section("feedback", feedback)}`,
    rankNote(state, task, entry),
  ]);
  // A service takes few marks. The items of a list share their step too, unless the folder changes between them.
  return item
    ? { shared: [paragraphs([ofRun, ofNeeds]), ofStep], own }
    : { shared: [ofRun, ofNeeds], own: paragraphs([ofStep, own]) };
}

function whyGoOn({ context }: Run, { feedback, again }: EntryOf<"briefing">): string {
  if (again !== undefined)
    return `Files have changed since your verdict:\n${again}\nJudge the work as it is now, and give your verdict again.`;
  if (feedback === undefined) return "Your task was interrupted, and has been resumed. Go on with it.";
  if (feedback === FOLLOW_UP) return "There is more from the user. Take it in, then hand in the whole result again.";
  const sentBack = `Your work was sent back. Mend it, then hand in the whole result again.\n${section("feedback", feedback)}`;
  return paragraphs([sentBack, context.wording > FIRST_WORDING && REPLACES]);
}

function continuation(state: Run, task: Task, entry: EntryOf<"briefing">, limit: number): string {
  const { seq, basis, known = {}, diff, again } = entry;
  const seen = new Set(Object.values(known));
  const changed = state.resultsOf(basis).filter(({ version }) => !seen.has(version));
  return paragraphs([
    includedNote(entry.files ?? [], limit),
    changed.length > 0 && "Results that you build on have changed. These replace them:",
    ...changed.map((result) => resultSection(result, limit)),
    (changed.length > 0 || again !== undefined) && diff !== undefined && diffSection(diff, limit),
    changed.length > 0 && inputSection(state, task, basis),
    assumptionsNote(mergeAssumptions(changed.map((result) => result.restsOn))),
    openCallsNote(state.openAtStart.get(seq) ?? []),
    whyGoOn(state, entry),
    rankNote(state, task, entry),
  ]);
}

/** What an agent is told at the start of an attempt. No result, file or diff in it passes `limit` characters. */
export function briefing(state: Run, task: Task, entry: EntryOf<"briefing">, limit: number): Part[] {
  if (entry.known) return textContent(continuation(state, task, entry, limit));
  const { shared, own } = opening(state, task, entry, limit);
  if (state.context.wording === FIRST_WORDING) return textContent(paragraphs([...shared, own]));
  const marked = shared.filter(Boolean).map((text): Part => ({ type: "text", text: `${text}\n\n`, endsShared: true }));
  return [...marked, ...textContent(own)];
}
