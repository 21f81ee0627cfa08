import type { FilesChanged } from "../../../schemas/types.ts";

const WHAT_HAPPENED = {
  "run.undone": "The user has undone earlier work. Its changes were taken back out of these files",
  "run.redone": "The user has redone the work that they last undid. Its changes are back in these files",
};

export function undoNote(type: keyof typeof WHAT_HAPPENED, { paths, count }: FilesChanged): string {
  const named = paths.map((path) => JSON.stringify(path)).join(", ");
  const more = count > paths.length ? ` and ${count - paths.length} more` : "";
  return `${WHAT_HAPPENED[type]}: ${named}${more}. Read them again before you rely on them.`;
}
