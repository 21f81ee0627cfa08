import { createTwoFilesPatch } from "diff";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { splitDiffs } from "./diff.ts";

const linesOf = (text: string) =>
  splitDiffs(text).flatMap((passage) => (passage.kind === "diff" ? passage.lines : [passage]));

describe("splitDiffs", () => {
  it("tells a diff from the prose around it", () => {
    const patch = createTwoFilesPatch("a/q.sql", "b/q.sql", "-- old\nselect 1;\n", "++ new\nselect 1;\n");
    const lines = linesOf(`May I?\n${patch}- not a removal`);
    const ofKind = (wanted: string) => lines.filter(({ kind }) => kind === wanted).map(({ text }) => text);
    expect(ofKind("removed")).toEqual(["--- old"]);
    expect(ofKind("added")).toEqual(["+++ new"]);
    expect(ofKind("text")).toEqual(["May I?", "- not a removal"]);
  });

  it("drops no line of any text", () => {
    const line = fc.constantFrom("--- a", "+++ b", "@@ -1,2 +1 @@", "+x", "-y", " z", "", "\\ No newline", "prose");
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        const text = lines.join("\n");
        expect(
          linesOf(text)
            .map((each) => each.text)
            .join("\n"),
        ).toBe(text);
      }),
    );
  });
});
