import { posix } from "node:path";
import type { Claim } from "../../core/index.ts";
import { SUBJECT_CHARS } from "../../core/task/commit-subject.ts";
import { excerpt } from "../../core/text.ts";
import { changedFile } from "../changes/patch.ts";
import type { Change } from "../git/entries.ts";
import { readable } from "../paths.ts";
import type { CommitPlan } from "./plan-commit.ts";

const MAX_NAMED_FILES = 50;
const VERBS = { added: "add", changed: "update", deleted: "delete" } as const;

const inWords = (names: readonly string[]): string =>
  [names.slice(0, -1).join(", "), names.at(-1)].filter(Boolean).join(" and ");

/** Names the files as fully as one line has room for. */
function subjectFrom(changes: readonly Change[]): string {
  const files = changes.map(changedFile);
  const worded = (name: (paths: string[]) => string): string =>
    Object.entries(VERBS)
      .flatMap(([kind, verb]) => {
        const paths = files.flatMap(({ path, change }) => (change === kind ? path : []));
        return paths.length > 0 ? `${verb} ${name(paths)}` : [];
      })
      .join("; ")
      .replace(/^./, (first) => first.toUpperCase());
  const counted = worded(
    ([first = "", ...rest]) => `${posix.basename(first)}${rest.length > 0 ? ` and ${rest.length} more` : ""}`,
  );
  const whole = [worded(inWords), worded((paths) => inWords(paths.map((path) => posix.basename(path))))];
  return whole.find(({ length }) => length <= SUBJECT_CHARS) ?? excerpt(counted, SUBJECT_CHARS);
}

type Work = Pick<Claim, "subject" | "title" | "run" | "task">;

export function messageFor({ subject, title, run, task }: Work, { changes, leftOut }: CommitPlan): string {
  const oneLine = (text: string): string => text.replace(/\p{Cc}+/gu, " ");
  const notes = [...leftOut].map(([path, reason]) => oneLine(`Left uncommitted: ${readable(path)}, as ${reason}.`));
  const parts = [
    oneLine(subject ?? subjectFrom(changes)),
    oneLine(title),
    notes.slice(0, MAX_NAMED_FILES).join("\n"),
    `Artel-Run: ${run}\nArtel-Task: ${task}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
