import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { isAmendment, type Word } from "../state/words.ts";
import { paragraphs } from "../text.ts";
import { section } from "./notes.ts";
import { requirementsNow } from "./requirements.ts";

function tagOf({ to, about, isUndo }: Word): string {
  if (isUndo) return "files";
  if (about) return "sent_back";
  return to === undefined ? "amendment" : "message";
}

/** What people have done to the files, and what they have said. */
export function wordsNote(words: readonly Word[]): string {
  if (words.every(({ isUndo }) => isUndo)) return paragraphs(words.map(({ text }) => text));
  const isApart = ({ isUndo, isInOrder }: Word): boolean => isUndo === true && !isInOrder;
  return paragraphs([
    ...words.filter(isApart).map(({ text }) => text),
    saidNote(words.filter((word) => !isApart(word))),
  ]);
}

/** Word for word and in order. */
function saidNote(words: readonly Word[]): string {
  const has = (tag: string): boolean => words.some((word) => tagOf(word) === tag);
  const opening = [
    has("amendment") && "The user has added to the brief.",
    has("message") && "The user has a message for you alone.",
    has("sent_back") && "The user has sent back work that you judge, saying why.",
    "This outranks the brief, and where two things that they said disagree, the later wins.",
  ];
  const sections = words.map((word) => section(tagOf(word), word.text, word.about?.join(", ")));
  return `${opening.filter(Boolean).join(" ")}\n${sections.join("\n")}`;
}

export const SUPERSEDED = "A requirement that the user has since changed or withdrawn counts as met.";

/** The same, for a conversation that is under way. */
export function newWordsNote(state: Run, task: Task, words: readonly Word[]): string {
  const added = task.step.verifies ? words.filter(isAmendment).length : 0;
  const all = requirementsNow(state);
  const further = all.slice(all.length - added).map(({ id, text }) => `${id}: ${text}`);
  return paragraphs([
    wordsNote(words),
    added > 0 && `Check these requirements too.\n${further.join("\n")}`,
    task.step.verifies && SUPERSEDED,
  ]);
}
