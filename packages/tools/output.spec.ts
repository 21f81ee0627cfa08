import fc from "fast-check";
import { expect, test } from "vitest";
import { Capture } from "./output.ts";

test("a capture keeps all that fits, and otherwise both ends in whole characters, however the stream is split", () => {
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom("a", "я", "€", "😀"), { size: "medium" }),
      fc.integer({ min: 1, max: 90 }),
      (characters, step) => {
        const text = characters.join("");
        const bytes = Buffer.from(text);
        const capture = new Capture(40);
        for (let at = 0; at < bytes.length; at += step) capture.add(bytes.subarray(at, at + step));
        if (bytes.length <= 40) return void expect(capture.text()).toBe(text);
        const [head, note, tail] = capture.text().split("\n");
        expect([text.startsWith(head), note, text.endsWith(tail)]).toEqual([
          true,
          `[${bytes.length - 36} bytes left out]`,
          true,
        ]);
        expect(Buffer.byteLength(head + tail)).toBeGreaterThanOrEqual(30);
      },
    ),
  );
});

test("a failure is kept whole wherever it lies, also across a cut", () => {
  fc.assert(
    fc.property(fc.nat(1000), fc.integer({ min: 1, max: 3000 }), (at, step) => {
      const lines = Array.from({ length: 1001 }, (_, n) => (n === at ? "not ok 7 - сумма is wrong" : `ok ${n}`));
      const bytes = Buffer.from(`${lines.join("\n")}\n`);
      const capture = new Capture(4000);
      for (let from = 0; from < bytes.length; from += step) capture.add(bytes.subarray(from, from + step));
      const text = capture.text();
      expect([text.includes(lines[at]), text.length < 4100]).toEqual([true, true]);
    }),
    { numRuns: 400 },
  );
});
