import { readable } from "../paths.ts";
import { type Conflict, SET_ASIDE } from "./worktree.ts";

const MAX_NAMED_FILES = 50;

const ADVICE = {
  marked:
    'These files now hold both versions between conflict markers ("<<<<<<< workspace", "=======", ">>>>>>> yours"). Rewrite each so that it keeps the intent of both, with no markers left:',
  clash: `These could not be merged line by line: one side deleted them, they are not text, or something else is in their place. Your folder now has the workspace's side, and any version of yours is under ${SET_ASIDE}/. Make your change again if it is still right:`,
} as const;

/** What the agent is told. */
export function conflictNote(conflicts: readonly Conflict[]): string {
  const sections = Object.entries(ADVICE).flatMap(([kind, advice]) => {
    const lines = conflicts.filter((conflict) => conflict.kind === kind).map(({ path }) => `- ${readable(path)}`);
    const more = lines.length > MAX_NAMED_FILES ? [`and ${lines.length - MAX_NAMED_FILES} more`] : [];
    return lines.length === 0 ? [] : [advice, ...lines.slice(0, MAX_NAMED_FILES), ...more];
  });
  const opening = "Your changes conflict with others made to the workspace meanwhile, so none of them was merged.";
  return [opening, ...sections].join("\n");
}
