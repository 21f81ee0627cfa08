export interface DiffLine {
  readonly kind: "file" | "hunk" | "added" | "removed" | "context";
  readonly text: string;
}

export type Passage =
  { readonly kind: "text"; readonly text: string } | { readonly kind: "diff"; readonly lines: DiffLine[] };

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const FILE_PREAMBLE =
  /^(?:diff --git |index [0-9a-f]+\.\.|(?:new|old|deleted|new file|deleted file) mode \d+$|rename (?:from|to) |similarity index |Binary files |Index: |={20,}$)/;

/**
 * Splits a text into prose and unified diffs, and drops no line: a person approves what they see.
 * A hunk's own line counts say where it ends, so a removed line that starts with "--" is not taken for a header.
 */
export function splitDiffs(text: string): Passage[] {
  const passages: Passage[] = [];
  const lines = text.split("\n");
  const add = (kind: DiffLine["kind"] | "text", line: string): void => {
    const last = passages.at(-1);
    if (kind === "text" && last?.kind === "text")
      passages[passages.length - 1] = { kind, text: `${last.text}\n${line}` };
    else if (kind === "text") passages.push({ kind, text: line });
    else if (last?.kind === "diff") last.lines.push({ kind, text: line });
    else passages.push({ kind: "diff", lines: [{ kind, text: line }] });
  };
  let oldLeft = 0;
  let newLeft = 0;
  for (const [index, line] of lines.entries()) {
    const hunk = HUNK.exec(line);
    const isHeader = (at: number): boolean => !!lines[at]?.startsWith("--- ") && !!lines[at + 1]?.startsWith("+++ ");
    if (oldLeft + newLeft > 0 && /^(?:[-+ ]|$)/.test(line)) {
      if (line[0] !== "+") oldLeft = Math.max(0, oldLeft - 1);
      if (line[0] !== "-") newLeft = Math.max(0, newLeft - 1);
      add(line[0] === "+" ? "added" : line[0] === "-" ? "removed" : "context", line);
    } else if (hunk) {
      oldLeft = Number(hunk[1] ?? 1);
      newLeft = Number(hunk[2] ?? 1);
      add("hunk", line);
    } else if (line.startsWith("\\ ") && passages.at(-1)?.kind === "diff") {
      add("context", line);
    } else {
      oldLeft = 0;
      newLeft = 0;
      add(isHeader(index) || isHeader(index - 1) || FILE_PREAMBLE.test(line) ? "file" : "text", line);
    }
  }
  return passages;
}
