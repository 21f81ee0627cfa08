// biome-ignore-all lint/suspicious/noControlCharactersInRegex: they are what is taken out

const TO_LINE_START = /\x1b\[[01]?G/g;
/** Colours and cursor moves; titles, links and other strings; and the short escapes. */
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*\x07?|[ -/]*[0-~])?|\x07/g;

/** A progress line is drawn again and again, and only its last state counts. CRLF is a line end, and stays. */
function lastDrawn(line: string): string {
  const last = line.split("\r").findLast((part) => part.trim() !== "") ?? "";
  return line.endsWith("\r") ? `${last}\r` : last;
}

function withoutBackspaces(line: string): string {
  const kept: string[] = [];
  for (const character of line) character === "\b" ? kept.pop() : kept.push(character);
  return kept.join("");
}

/** A command's output, less what only a terminal can show. */
export function plainText(output: string): string {
  const text = output.replace(TO_LINE_START, "\r").replace(ESCAPE, "");
  if (!/\r(?!\n)|\x08/.test(text)) return text;
  const settled = (line: string): string => withoutBackspaces(/\r./s.test(line) ? lastDrawn(line) : line);
  return text.split("\n").map(settled).join("\n").replace(/\r$/, "");
}
