import { wordsIn, wordsSought } from "../log/search-words.ts";

const MIN_STEM_CHARS = 3;
const MAX_WORD_CHARS = 64;

const RUSSIAN_ENDING =
  /(?:[иы]ми|[ая]ми|[ое]го|[ое]му|[еи]шь|[аяиы]х|[аяоеиы]м|[ое]в|[аяеиу]ть?|ют|[аяеи]л|с[яь]|[аеиоуыэюяйь])$/;
const ENGLISH_ENDING = /(?:ing|ion|ed|(?<!s)s|[eiy])$/;

/**
 * Strips endings until none is left. One pass would part forms of one word, since a stem can itself look inflected:
 * "системы" would become "систем", and "систем" would become "сист".
 */
function strip(word: string, ending: RegExp): string {
  let tail = word.slice(MIN_STEM_CHARS);
  while (ending.test(tail)) tail = tail.replace(ending, "");
  return word.slice(0, MIN_STEM_CHARS) + tail;
}

function stem(word: string): string {
  // The vowel of "ошибок" and "столбец" drops out in their other forms, and "running" doubles its consonant.
  if (/[а-я]$/.test(word)) return strip(word, RUSSIAN_ENDING).replace(/(?<=..)[оеь]([кц])$/, "$1");
  if (/^[a-z]+$/.test(word)) return strip(word, ENGLISH_ENDING).replace(/(?<=..)(.)\1$/, "$1");
  return word;
}

const termOf = (word: string): string => stem([...word].slice(0, MAX_WORD_CHARS).join(""));

/**
 * The distinct search terms of a text. They hold no syntax, which makes any text a safe query.
 * `agents.db` stores them: a change here needs a new format of that file.
 */
export const termsOf = (text: string, wordsOf = wordsIn): string[] => [...new Set(wordsOf(text).map(termOf))];

/** The last letters of those endings whose beginning is no ending itself: "ing", "ion", "ого" and "ешь". */
const LAST_LETTERS = ["g", "n", "о", "ь"];

/** The terms of the words that stop one letter short of an ending. "testin" is longer than its stem, so it begins no term. */
export function completedTermsOf(text: string): string[] {
  return wordsSought(text).flatMap((word) =>
    LAST_LETTERS.map((letter) => stem(word + letter)).filter((term) => term.length < word.length),
  );
}
