import { ArtelError } from "../../schemas/errors.ts";
import type { ReplySoFar } from "../core/projections/reply.ts";

const PARAGRAPH = "\n\n";

/** Where the paragraph begins in which two texts first differ. */
function commonParagraphs(one: string, other: string): number {
  let same = 0;
  while (same < one.length && one[same] === other[same]) same++;
  const gap = one.lastIndexOf(PARAGRAPH, same - PARAGRAPH.length);
  return gap < 0 ? 0 : gap + PARAGRAPH.length;
}

/** A string cannot be taken back. So a second try is held while it repeats the first, and follows it if it differs. */
export async function* piecesOf(run: string, replies: AsyncIterable<ReplySoFar>): AsyncGenerator<string, void> {
  let given = "";
  for await (const { text, ending } of replies) {
    if (!given.startsWith(text)) {
      yield text.startsWith(given) ? text.slice(given.length) : PARAGRAPH + text.slice(commonParagraphs(text, given));
      given = text;
    }
    if (ending === "failed")
      throw new ArtelError("conflict", `Run ${run} has stopped without a reply.`, "Its summary says why.", {
        means: [{ action: "show", run }],
      });
  }
}
