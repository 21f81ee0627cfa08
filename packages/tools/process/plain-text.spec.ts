import { expect, test } from "vitest";
import { plainText } from "./plain-text.ts";

test.each([
  ["\x1b[1;38:5:9mFAIL\x1b(B\x1b[m x", "FAIL x"],
  ["\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\x07end", "link end"],
  ["\x1b[?25l1/3\r2/3\r3/3\r\ndone\x1b[?25h", "3/3\r\ndone"],
  ["wait\x1b[2K\x1b[1Gready\n", "ready\n"],
  ["50%\r   \r", "50%"],
  ["a,b\r\n1,2\r\n", "a,b\r\n1,2\r\n"],
  ["N\bNAME |\b/\b-", "NAME -"],
  ["\x1b]0;never ended\nnext", "\nnext"],
  ["[31m is text\t😀", "[31m is text\t😀"],
])("%j", (output, plain) => {
  expect(plainText(output)).toBe(plain);
});
