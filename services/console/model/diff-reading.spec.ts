import { expect, it } from "vitest";
import { piecesOf } from "./diff-pieces.ts";
import { readDiff } from "./diff-reading.ts";

async function* inChunks(text: string, size: number) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

it.each([1, 2, 3, 7, 10_000])("reads the same lines from chunks of %i bytes", async (size) => {
  const long = `${"x".repeat(1999)}😀y`;
  const diff = `--- a/f\n+++ b/f\n@@ -7,3 +9,3 @@ f()\n \r\n--- é\r\n-${long}\r\n+++ 😀\n+a\r\n\\ No newline at end of file\n`;
  const { hunks, isCut } = await readDiff(inChunks(diff, size), 1);
  expect([hunks.length, isCut]).toEqual([1, false]);
  expect(hunks[0]?.lines.map(Object.values)).toEqual([
    ["normal", "", 7, 9, 0, "crlf"],
    ["delete", "-- é", 8, 10, 0, "crlf"],
    ["delete", "x".repeat(1999), 9, 10, 3, "crlf"],
    ["insert", "++ 😀", 10, 10, 0, "lf"],
    ["insert", "a\r", 10, 11, 0, "none"],
  ]);
});

it.each([
  [1000, false],
  [1001, true],
])("says of %i lines whether they were cut, and loses none between pieces", async (count, isCut) => {
  const read = await readDiff(inChunks(`@@ -0,0 +1,${count} @@\n${"+a\n".repeat(count)}`, 100), 1);
  const pieces = read.hunks.flatMap(piecesOf);
  expect([read.isCut, pieces.length, pieces.flatMap(({ lines }) => lines).length]).toEqual([isCut, 4, 1000]);
});
