import { expect, test } from "vitest";
import { isPlainText, splitArguments } from "./arguments.ts";

const args = { to: "a\n}\nb", lines: [{ cents: 100 }] };

test.each([
  ["May it?\n", JSON.stringify(args, null, 2)],
  ["May it?\n", JSON.stringify(args)],
  ["It is unknown.\nIts arguments: ", JSON.stringify(args, null, 2)],
])("finds the arguments after %j, and keeps the words around them", (before, json) => {
  expect(splitArguments(`${before}${json}\n\nIt may repeat.`)).toEqual([
    { text: before },
    { text: json, rows: Object.entries(args) },
    { text: "\n\nIt may repeat." },
  ]);
});

test.each(['{"a":1,"a":2}', '{"a":12345678901234567891}', '{"a":}', "{}"])("leaves %s as it is written", (json) => {
  expect(splitArguments(`May it?\n${json}`)).toEqual([{ text: `May it?\n${json}` }]);
});

test("only a text that can pass for nothing else loses its quotes", () => {
  expect(["A-17", "100", "null", '"a"', "", " a", 100].filter(isPlainText)).toEqual(["A-17"]);
});
