const POSIX_CLASSES: Readonly<Record<string, string>> = {
  alnum: "A-Za-z0-9",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: " \\t",
  digit: "0-9",
  lower: "a-z",
  print: " -~",
  punct: "!-\\/:-@\\[-`{-~",
  space: " \\t-\\r",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};
const ANCHORS: Readonly<Record<string, string>> = { "\\A": "(?<![^])", "\\Z": "(?![^])", "\\z": "(?![^])" };

const ESCAPE = String.raw`\\[pPxu]\{[^}]*\}|\\[pP]\w|\\.`;
const IN_CLASS = new RegExp(String.raw`${ESCAPE}|\[:\w+:\]|.`, "gsu");
const CLASS = String.raw`\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]`;
const GROUP = String.raw`\(\?P<|\(\?P=\w+\)|\(\?#[^)]*\)|\(\?[aimsux]+[:)]`;
const tokensOf = (pattern: string, isVerbose: boolean): string[] =>
  pattern.match(
    new RegExp(String.raw`${ESCAPE}|${CLASS}|${GROUP}|\{(?:\d+,?|\d*,\d+)\}|${isVerbose ? "#[^\\n]*|" : ""}.`, "gsu"),
  ) ?? [];

function isValid(source: string): boolean {
  try {
    return !!new RegExp(source, "u");
  } catch {
    return false;
  }
}

function escapeOf(token: string): string {
  const [, sign, name] = /^\\([pP])\{?([^}]+)/.exec(token) ?? [];
  if (name) return isValid(`\\p{${name}}`) ? `\\${sign}{${name}}` : `\\${sign}{Script=${name}}`;
  if (token.startsWith("\\x{")) return `\\u${token.slice(2)}`;
  return /^\\[A-Za-z0-9]/.test(token) ? token : `\\u{${token.codePointAt(1)?.toString(16)}}`;
}

function classOf(token: string): string {
  const opening = token.startsWith("[^") ? "[^" : "[";
  const items = token.slice(opening.length, -1).match(IN_CLASS) ?? [];
  const isSet = (item: string | undefined): boolean => /^(\\[dDsSwWpP]|\[:)/.test(item ?? "");
  const inside = items.map((item, at) => {
    if (item === "]" || (item === "-" && (isSet(items[at - 1]) || isSet(items[at + 1])))) return `\\${item}`;
    if (item.startsWith("[:")) return POSIX_CLASSES[item.slice(2, -2)] ?? item;
    return item.startsWith("\\") ? escapeOf(item) : item;
  });
  return `${opening}${inside.join("")}]`;
}

function translate(pattern: string): RegExp {
  const flags = new Set("u");
  const isVerbose = /^\(\?[aimsu]*x/.test(pattern);
  const source = tokensOf(pattern, isVerbose).map((token) => {
    if (token.startsWith("(?#") || (isVerbose && /^[\s#]/.test(token))) return "";
    if (token.startsWith("\\")) return ANCHORS[token] ?? escapeOf(token);
    if (token.length === 1) return "{}]".includes(token) ? `\\${token}` : token;
    if (token.startsWith("[")) return classOf(token);
    if (token.startsWith("(?P")) return token === "(?P<" ? "(?<" : `\\k<${token.slice(4, -1)}>`;
    if (!token.startsWith("(?")) return token.replace("{,", "{0,");
    // Node 20 has no flags for a part of a pattern, so they hold for all of it.
    for (const flag of token.match(/[ims]/g) ?? []) flags.add(flag);
    return token.endsWith(":") ? "(?:" : "";
  });
  return new RegExp(source.join(""), [...flags].join(""));
}

/** Reads a pattern as JSON Schema does and, where that fails, as Python, Rust or JavaScript without `u` would. */
export function patternOf(pattern: string): RegExp {
  if (isValid(pattern)) return new RegExp(pattern, "u");
  try {
    return translate(pattern);
  } catch {
    // For an error that quotes what was written.
    return new RegExp(pattern, "u");
  }
}
