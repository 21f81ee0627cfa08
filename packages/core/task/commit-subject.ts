import { isJsonObject, type Json, parseJson } from "../../../schemas/json.ts";
import { excerpt } from "../text.ts";

export const SUBJECT_CHARS = 72;
const READ_CHARS = 4000;
const MIN_WORDS = 3;
const MAX_TEXTS = 8;
/** The keys under which a structured result tells what was done, best first. */
const TELLING_KEYS = [/subject|commit|headline/i, /^title$/i, /summary/i, /^(description|message|changes?|result)$/i];
/** A sentence that would be as true of any other change. */
const SAYS_NOTHING =
  /^(all (\d+ )?(done|set|tests|checks)\b|(the )?(\d+ )?(tests?|checks?|task|work|job|implementation|changes?|everything) (is |are |has been |have been |now )*(pass|done|complete|finished|ready|in place|green|works)|here('s| is| are)\b|(summary|overview|list) of\b|what (I|was|has) |let me\b|(completed|finished) the (task|work|job))/i;

function sentencesOf(text: string): string[] {
  return text
    .slice(0, READ_CHARS)
    .replace(/[^\S\n]+/g, " ")
    .replace(/\n[\n ]*\n/g, "\n\n")
    .replace(/^ ?(```|~~~)[\s\S]*?(^ ?\1|(?![\s\S]))/gm, "\n")
    .replace(/^ ?\|.*$/gm, "")
    .replace(/^ ?#+ (.*)$/gm, "\n$1\n")
    .replace(/\[([^[\]\n]*)\]\([^()\n]*\)/g, "$1")
    .replace(/\*\*|`/g, "")
    .split(
      /(?:^|\n)\s*(?:[-*+>]|\d+[.)]) +|\n\s*\n|(?<=[.!?])(?<!\b(?:e\.g|i\.e|vs)\.) +|(?<=[.!?])\n(?!\s*[-*+>\d])|(?<=[。！？])/,
    )
    .map((sentence) => sentence.replace(/[\s\p{Cc}]+/gu, " ").trim());
}

function fromText(text: string): string | undefined {
  const words = new Intl.Segmenter("en", { granularity: "word" });
  const sentence = sentencesOf(text)
    .map((each) => each.replace(/^(done|summary|ok)\s*[:,—–-]\s*/i, "").replace(/^(I|we)(['’]ve| have)? /i, ""))
    .find(
      (each) =>
        !SAYS_NOTHING.test(each) &&
        !/\?$|following( changes)?:$/.test(each) &&
        [...words.segment(each)].filter(({ isWordLike }) => isWordLike).length >= MIN_WORDS,
    );
  if (sentence === undefined) return undefined;
  // A name from the code, such as `parseArgs` or `sum.js`, keeps its case.
  const line = sentence.replace(/[.!:。]+$/, "").replace(/^\p{Ll}(?=\p{Ll}* )/u, (first) => first.toUpperCase());
  const cut = excerpt(line, SUBJECT_CHARS);
  return cut === line ? line : cut.replace(/[,;:]? \S{0,20}…$/, "…");
}

/** The first sentence of a result that tells what was done. Undefined if it has none, as with "Done." */
export function commitSubject(output: Json): string | undefined {
  const value = typeof output === "string" ? (parseJson(output) ?? output) : output;
  if (typeof value === "string") return fromText(value);
  if (!isJsonObject(value)) return undefined;
  const texts = TELLING_KEYS.flatMap((pattern) =>
    Object.entries(value).flatMap(([key, held]) => (pattern.test(key) ? held : [])),
  );
  return texts.slice(0, MAX_TEXTS).flatMap((text) => (typeof text === "string" && fromText(text)) || [])[0];
}
