/** Characters that reorder their neighbours, or that cannot be seen. Joiners stay: Persian and emoji need them. */
export const DISGUISING: RegExp =
  /[\p{Bidi_Control}\u200b\u2028\u2029\u2060-\u2064\ufeff\u{e0000}-\u{e007f}]|(?![\n\t]|\r\n)\p{Cc}/gu;

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out whatever could disguise a text that a person approves. The escapes are JSON's, so JSON keeps its meaning. */
export const undisguised = (text: string): string =>
  text.replace(DISGUISING, (char) => char.split("").map(escaped).join(""));
