// Seeded filler text. Its words follow Zipf's law, as a language's do: a few are in nearly every text, most are rare.
const FREQUENT =
  `the to a of and in is for it with that on not be as file run check table before after each use when error
  if from this report data row server test first then value name old new step must never always read write copy source
  list page time date user order record field index query cache limit retry backup mirror release branch build token
  column header format number empty missing wrong slow large small daily local remote staging schema import export`.split(
    /\s+/,
  );
const VOCABULARY = 20_000;

/** The word of this rank, the most frequent being 0. */
export const wordOf = (rank) => FREQUENT[rank] ?? `w${rank}`;

/** Returns a function that writes so many words. With `realWords`, only English ones, which tokenize as prose does. */
export function writer({ realWords = false } = {}) {
  let state = 1;
  const random = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const size = realWords ? FREQUENT.length : VOCABULARY;
  return (count) => Array.from({ length: count }, () => wordOf(Math.floor((size + 1) ** random()) - 1)).join(" ");
}
