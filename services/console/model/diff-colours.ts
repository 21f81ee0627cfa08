import { type HunkData, type HunkTokens, pickRanges, tokenize } from "react-diff-view";
import { refractor } from "refractor";
import docker from "refractor/docker";
import jsx from "refractor/jsx";
import toml from "refractor/toml";
import tsx from "refractor/tsx";
import { changedWords } from "./diff-words.ts";

/** A grammar may take time by the square of a line's length. */
const MAX_COLOURED_CHARS = 1000;

for (const syntax of [docker, jsx, toml, tsx]) refractor.register(syntax);
refractor.alias({
  bash: ["zsh"],
  c: ["h"],
  cpp: ["cc", "cxx", "hpp"],
  javascript: ["cjs", "mjs"],
  json: ["jsonc", "jsonl"],
  markup: ["htm", "svelte", "vue"],
  perl: ["pl"],
  rust: ["rs"],
  typescript: ["cts", "mts"],
});
const LANGUAGES: ReadonlySet<string> = new Set(refractor.listLanguages());

/** The viewer expects the nodes without their root, as older releases of refractor gave them. */
const highlighter = {
  highlight: (text: string, language: string) => refractor.highlight(text, language).children,
} as unknown as typeof refractor;

/** By the end of the file's name, or by all of one such as `Makefile`. */
export function languageOf(path: string): string | undefined {
  const ending = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  return LANGUAGES.has(ending) ? ending : undefined;
}

/** The syntax and the changed words of each line. */
export function tokensOf(hunk: HunkData, language: string | undefined): HunkTokens {
  const enhancers = [pickRanges(...changedWords(hunk.changes))];
  const isPlain = language === undefined || hunk.changes.some(({ content }) => content.length > MAX_COLOURED_CHARS);
  return tokenize([hunk], isPlain ? { enhancers } : { enhancers, highlight: true, refractor: highlighter, language });
}
