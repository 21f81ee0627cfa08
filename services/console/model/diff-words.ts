import { diffWordsWithSpace } from "diff";
import type { ChangeData, RangeTokenNode } from "react-diff-view";

/** Comparing takes time by the square of this. */
const MAX_CHANGED_WORDS = 300;
/** Lines that share less were written anew, and marks all over them would say nothing. */
const MIN_SHARED = 0.3;

type Changed = Exclude<ChangeData, { type: "normal" }>;
type Words = readonly { readonly value: string; readonly added: boolean; readonly removed: boolean }[];

const textOf = (lines: readonly Changed[]): string => lines.map(({ content }) => content).join("\n");

/** `words` are those of one side, whose first line has this number. */
function rangesIn(words: Words, lineNumber: number): RangeTokenNode[] {
  const ranges: RangeTokenNode[] = [];
  let start = 0;
  for (const { value, added, removed } of words) {
    for (const [index, { length }] of value.split("\n").entries()) {
      if (index > 0) {
        lineNumber++;
        start = 0;
      }
      if ((added || removed) && length > 0) ranges.push({ type: "edit", lineNumber, start, length });
      start += length;
    }
  }
  return ranges;
}

function compare(before: string, after: string): Words {
  const words = diffWordsWithSpace(before, after, { maxEditLength: MAX_CHANGED_WORDS }) ?? [];
  const shared = words.reduce((sum, { value, added, removed }) => sum + (added || removed ? 0 : value.length), 0);
  return shared >= MIN_SHARED * Math.min(before.length, after.length) ? words : [];
}

/** The words that differ, in the old lines and in the new. The viewer's own marks would cut words, and emoji, in two. */
export function changedWords(changes: readonly ChangeData[]): [RangeTokenNode[], RangeTokenNode[]] {
  const blocks: Changed[][] = [[]];
  for (const change of changes) {
    if (change.type === "normal") blocks.push([]);
    else blocks.at(-1)?.push(change);
  }
  const ranges: [RangeTokenNode[], RangeTokenNode[]] = [[], []];
  for (const block of blocks) {
    const before = block.filter(({ type }) => type === "delete");
    const after = block.filter(({ type }) => type === "insert");
    if (!before[0] || !after[0]) continue;
    const words = compare(textOf(before), textOf(after));
    const oldWords = words.filter(({ added }) => !added);
    const newWords = words.filter(({ removed }) => !removed);
    ranges[0].push(...rangesIn(oldWords, before[0].lineNumber));
    ranges[1].push(...rangesIn(newWords, after[0].lineNumber));
  }
  return ranges;
}
