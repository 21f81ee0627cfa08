import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { readTextFile, readTextFileSync } from "./text-file.ts";

describe.each([readTextFile, readTextFileSync])("reader %#", (reader) => {
  async function read(bytes) {
    const path = join(scratchFolder(), "f");
    writeFileSync(path, bytes);
    return reader(path, { what: "brief", maxBytes: 100 });
  }

  test.each([
    [Buffer.from("\ufeffДа\r\n"), "Да\n"],
    [Buffer.from("\ufeffДа\r\n", "utf16le"), "Да\n"],
    [Buffer.from("\ufeffДа\r", "utf16le").swap16(), "Да\n"],
    ['<meta charset="koi8-r">Да', '<meta charset="koi8-r">Да'],
  ])("only a byte order mark changes the encoding (%#)", async (bytes, text) => {
    expect(await read(bytes)).toBe(text);
  });

  test.each([
    ["one\r\ntwo\0\r\n", /NUL character on line 2 of the brief/],
    [Buffer.from("one", "utf16le"), /NUL character on line 1.*UTF-16/s],
    [Buffer.from("café", "latin1"), /not text in UTF-8/],
    ["x".repeat(101), /larger than/],
  ])("what cannot be read gets its cause (%#)", async (bytes, message) => {
    await expect(read(bytes)).rejects.toThrow(message);
  });
});
