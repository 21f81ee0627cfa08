import { expect, test } from "vitest";
import { LOCKED, pdfOf } from "../pdf.fixture.ts";
import { outcomeOfResult } from "./translate.ts";

const outcomeOf = (given, isStep) => outcomeOfResult(given, isStep, new AbortController().signal);

const result = (texts, structuredContent) => ({
  content: texts.map((text) => ({ type: "text", text })),
  structuredContent,
});

test.each([
  [["Found 1."], { ids: [7] }, 'Found 1.\n{"ids":[7]}'],
  [["Found none."], { ids: [] }, 'Found none.\n{"ids":[]}'],
  [['{"b": 2, "a": 1}'], { a: 1, b: 2 }, { a: 1, b: 2 }],
  [[], { a: 1 }, { a: 1 }],
  [["plain"], { result: "plain" }, "plain"],
  [["a", "2"], { result: ["a", 2] }, "a\n2"],
  [['{"count":1}'], { ids: [7] }, '{"count":1}\n{"ids":[7]}'],
])("%j with %j gives an agent all of it, once", async (texts, data, output) => {
  expect(await outcomeOf(result(texts, data), false)).toEqual({ status: "ok", output });
});

test("a step's JSON text can still be pointed into, and an error keeps its data", async () => {
  expect((await outcomeOf(result(['{"count":1}'], { ids: [7] }), true)).output).toBe('{"count":1}');
  expect((await outcomeOf({ ...result(["No."], { code: 7 }), isError: true }, false)).output).toBe('No.\n{"code":7}');
});

test.each([
  ["text/csv", Buffer.from("bolts,7312 €"), "bolts,7312 €"],
  [undefined, Buffer.from("\ufeffMüller", "utf16le"), "Müller"],
  ["application/octet-stream", Buffer.from('{"a":1}'), '{"a":1}'],
  ["text/plain; charset=windows-1252", Buffer.from("Müller", "latin1"), "Müller"],
  ["text/csv", Buffer.from("Müller", "latin1"), expect.stringMatching(/^M\ufffdller\n.*not UTF-8/)],
  ["application/pdf", pdfOf(["Total 12"]), "[Page 1 of 1]\nTotal 12"],
  ["application/pdf", pdfOf(["Total 12"], LOCKED), expect.stringContaining("is encrypted")],
  ["application/zip", Buffer.from("PK\x03\x04\0\0"), expect.stringContaining("cannot be shown as text")],
  [undefined, Buffer.from([0xc3, 0x28, 0xa0]), expect.stringContaining("cannot be shown as text")],
])("a blob of %s is read by its content (%#)", async (mimeType, bytes, output) => {
  const content = [{ type: "resource", resource: { uri: "ticket:1", mimeType, blob: bytes.toString("base64") } }];
  for (const isStep of [false, true])
    expect(await outcomeOf({ content, structuredContent: { content } }, isStep)).toEqual({ status: "ok", output });
});
