import { expect, test } from "vitest";
import { quoted } from "./format.ts";

test("a quoted line that ends in CRLF gets one margin", () => {
  expect(quoted("-old\r\n+new\r\n same\r\n")).toBe("  │ -old\n  │ +new\n  │  same");
});
