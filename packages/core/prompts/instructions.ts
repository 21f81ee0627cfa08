import type { IncludedFile } from "../../../schemas/types.ts";
import { bullets, paragraphs, sliceWhole } from "../text.ts";
import { section } from "./notes.ts";

function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${sliceWhole(text, 0, limit)}\n[Cut at ${limit} of ${text.length} characters.]`;
}

const sections = (files: readonly IncludedFile[], limit: number): string =>
  files.map(({ path, text }) => section("file", cut(text.trimEnd(), limit), path)).join("\n");

/** The files and skills of a briefing. None passes `limit` characters. */
export function includedNote(included: readonly IncludedFile[], limit: number): string {
  const files = included.filter(({ skill }) => skill === undefined);
  const skills = included.flatMap(({ skill, path, text }) =>
    skill === undefined ? [] : `${skill} (${path}): ${text}`,
  );
  return paragraphs([
    files.length > 0 &&
      `From the workspace. Keep to what these say, unless the brief says otherwise:\n${sections(files, limit)}`,
    skills.length > 0 &&
      `The repository's skills. When your work calls for one, read its file first. Paths in it start at its folder:\n${section("skills", cut(bullets(skills), limit))}`,
  ]);
}

export const subfolderNote = (files: readonly IncludedFile[], limit: number): string =>
  `A folder that you now work in has instructions of its own. There they outrank those from further up, but not the brief:\n${sections(files, limit)}`;
