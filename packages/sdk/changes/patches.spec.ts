import { expect, test } from "vitest";
import { changesAsJson, wholeChanges } from "./patches.ts";

const PATCHES = {
  nothing: Buffer.alloc(0),
  text: Buffer.from('\ufeff+"a\\"\té€😀😀\u0000\r\n😀'),
  "Latin-1": Buffer.from("+caf\xe9\n+more\n", "latin1"),
  "a character that is cut off": Buffer.from("+ab😀").subarray(0, -1),
};

async function expectSameJson(bytes: Buffer, size: number) {
  async function* patch() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const open = { files: [{ path: '"f"', change: "added" as const }], patch, notes: ["A note."] };
  let json = "";
  for await (const piece of changesAsJson(open)) json += piece;
  expect(json === JSON.stringify(await wholeChanges(open)), `in pieces of ${size}`).toBe(true);
}

test.each(Object.entries(PATCHES))("the JSON of %s is the same wherever the patch is cut", async (_, bytes) => {
  for (let size = 1; size <= 7; size++) await expectSameJson(bytes, size);
});

test("a long patch is text only if its end is too", async () => {
  const long = Buffer.from("+€😀\n".repeat(200_000));
  await expectSameJson(long, 65_537);
  await expectSameJson(Buffer.concat([long, Buffer.of(0xff)]), 65_537);
});
