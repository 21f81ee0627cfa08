import { CAPS } from "../../../schemas/caps.ts";
import { bullets, paragraphs } from "../text.ts";
import { page } from "./cutting.ts";
import { section } from "./notes.ts";

/** What `read_result` calls the diff. No task can have this id. */
export const DIFF = "(diff)";

const MAX_FILES_LISTED = 100;

/** One lock file can fill the page, so a reviewer is told which files lie past it, and where. */
function filesPast(diff: string, chars: number): string | false {
  const starts = [...diff.matchAll(/^diff --git .* "?b\/(.*?)"?$/gm)].filter(({ index }) => index >= chars);
  const lines = starts.slice(0, MAX_FILES_LISTED).map(({ 1: path, index }) => `${path}, at offset ${index}`);
  if (starts.length > MAX_FILES_LISTED) lines.push(`and ${starts.length - MAX_FILES_LISTED} more`);
  return lines.length > 0 && `The rest of it also changes:\n${bullets(lines)}`;
}

export function diffSection(diff: string, limit: number): string {
  const chars = Math.min(limit, CAPS.shownResultChars);
  return paragraphs([
    `What the work under review changed in the workspace:\n${section("diff", page(diff.replace(/\n$/, ""), 0, DIFF, chars))}`,
    filesPast(diff, chars),
  ]);
}
