// How a text is cut into words for a search. The indexes store them, so a change here needs new formats of their files.

/** These scripts put no spaces between words, and Korean none before its particles. */
const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED_LETTER = `[ー${UNSPACED_SCRIPTS.map((script) => `\\p{sc=${script}}`).join("")}]`;
const UNSPACED = new RegExp(`(?:(?=[\\p{L}\\p{N}])${UNSPACED_LETTER}\\p{M}*)+`, "gu");
const CHARACTER = /\P{M}\p{M}*/gu;
/** The signs of a name such as C++ or F# are all that tells it from a letter. */
const WORD = /[a-z][+#]+|[\p{L}\p{N}][\p{L}\p{M}\p{N}]*|\p{Extended_Pictographic}/gu;

/** Drops case, accents, stress marks and the dots of ё, but keeps й apart from и. */
const fold = (text: string): string =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/(?<!и)\u0306|[\u0300-\u0305\u0307-\u036f\u00ad]/g, "")
    .normalize("NFC");

/** SQLite's `ascii` tokenizer splits at ASCII signs, and takes their wide forms for letters. */
const widen = (word: string): string => word.replaceAll("+", "＋").replaceAll("#", "＃");

const pairsOf = (characters: readonly string[]): string[] =>
  characters.slice(1).map((character, index) => characters[index] + character);

function wordsOf(text: string, cut: (characters: string[]) => string[]): string[] {
  const spaced = fold(text).replace(UNSPACED, (run) => ` ${cut(run.match(CHARACTER) ?? []).join(" ")} `);
  return [...new Set(spaced.match(WORD))].map(widen);
}

/** The distinct words that a text is found by. What has no spaces is cut into characters, and pairs of them. */
export const wordsIn = (text: string): string[] =>
  wordsOf(text, (characters) =>
    characters.flatMap((character, index) => [character, character + (characters[index + 1] ?? "")]),
  );

/** The words that a person asks for. None holds the syntax of a query. */
export const wordsSought = (query: string): string[] =>
  wordsOf(query, (characters) => (characters.length > 1 ? pairsOf(characters) : characters));
