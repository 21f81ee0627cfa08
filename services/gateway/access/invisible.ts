import { CST, Lexer } from "yaml";

/** What looks like a plain space, or like nothing. */
const INVISIBLE = /(?! )[\p{Z}\p{Cf}\p{Default_Ignorable_Code_Point}\u0085\u2800]/gu;
const NO_BREAK = /[\u00a0\u2007\u202f]/;
/** The lexer adds these, and the text does not have them. */
const MARKS: readonly string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];
const SHOWN_CHARS = 200;
const SHOWN_VALUES = 20;

const escaped = (text: string): string =>
  text.replace(/[\s\S]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Values from a token, in quotes, written so that two which differ also look different. */
export function shown(values: readonly unknown[]): string {
  const texts = values.slice(0, SHOWN_VALUES).map((value) => {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return JSON.stringify(text.slice(0, SHOWN_CHARS))
      .replace(INVISIBLE, escaped)
      .replace(/\p{Cc}/gu, escaped);
  });
  const more = values.length - texts.length;
  return texts.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** The first invisible character of a YAML text outside its comments, as `LINE:COLUMN: MESSAGE`. */
export function findInvisible(text: string): string | undefined {
  let offset = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (MARKS.includes(lexeme)) continue;
    const [found] = lexeme.startsWith("#") ? [] : lexeme.matchAll(INVISIBLE);
    if (found) return describe(found[0], text.slice(0, offset + found.index).split("\n"));
    offset += lexeme.length;
  }
  return undefined;
}

function describe(character: string, linesBefore: readonly string[]): string {
  const place = `${linesBefore.length}:${(linesBefore.at(-1) ?? "").length + 1}`;
  const kind = NO_BREAK.test(character) ? "a no-break space" : "an invisible character";
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  const remedy = `Remove it, or type a plain space. If a name really has it, write ${escaped(character)} within double quotes.`;
  return `${place}: There is ${kind} (U+${code}) here. ${remedy}`;
}
