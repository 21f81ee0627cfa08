import { expect, test } from "vitest";
import { pageOf } from "./pdf.fixture.ts";
import { pdfPages } from "./pdf.ts";

const read = async (bytes) => (await pdfPages(bytes, "It", new AbortController().signal))[0];
const field = (x, y, entries) => `/Subtype/Widget/Rect[${x} ${y - 4} ${x + 12} ${y + 12}]${entries}`;
const states = (on) => `/AP<</N<</${on} 4 0 R/Off 4 0 R>>>>`;

test("what was filled into a form stands beside its label", async () => {
  const labels = ["Amount:", "Country:", "Urgent", "Insured", "Pay by", "Remarks:"];
  const annotations = [
    field(200, 700, "/FT/Tx/T(f1_07)/V(4870.25)"),
    field(200, 670, "/FT/Ch/Ff 131072/T(c)/TU(Land)/Opt[[(DE)(Germany)][(FR)(France)]]/V(FR)"),
    field(20, 640, `/FT/Btn/T(urgent)/V/Yes/AS/Yes${states("Yes")}`),
    field(20, 610, `/FT/Btn/T(insured)/V/Off/AS/Off${states("Yes")}`),
    field(200, 580, `/Parent 5 0 R${states("card")}`),
    field(300, 580, `/Parent 5 0 R${states("cash")}`),
    "/Subtype/FreeText/Rect[40 500 300 520]/Contents(Typed on top.)",
    field(200, 400, "/FT/Tx/T(empty)"),
    field(200, 300, "/FT/Tx/F 2/T(unseen)/V(x)"),
  ];
  const texts = labels.map((label, n) => [40, 700 - 30 * n, `(${label})`]);
  const objects = ["<</FT/Btn/Ff 32768/T(pay)/V/cash>>"];
  expect((await read(pageOf(texts, { annotations, objects }))).split("\n")).toEqual([
    "Amount: [f1_07: 4870.25]",
    "Country: [Land: France]",
    "[urgent: ticked] Urgent",
    "[insured: not ticked] Insured",
    "Pay by [pay: card, not ticked] [pay: cash, ticked]",
    "Remarks: [Note: Typed on top.]",
  ]);
});

test("a scanned form still gives its fields", async () => {
  const annotations = [field(200, 700, "/FT/Tx/T(name)/V<FEFF5C717530>")];
  expect(await read(pageOf([], { annotations }))).toMatch(/a scan.*\n\[name: 山田\]$/);
});

test.each([
  ["UniJIS-UCS2-H", "Japan1", "672a62553044", "未払い"],
  ["90ms-RKSJ-H", "Japan1", "93fa967b", "日本"],
  ["GBK-EUC-H", "GB1", "d6d0cec4", "中文"],
  ["ETen-B5-H", "CNS1", "a4a4a4e5", "中文"],
  ["KSCms-UHC-H", "Korea1", "c7d1b1db", "한글"],
])("text in the encoding %s is read", async (encoding, ordering, hex, text) => {
  const font = `/Subtype/Type0/BaseFont/Any/Encoding/${encoding}/DescendantFonts[5 0 R]`;
  const objects = [
    `<</Type/Font/Subtype/CIDFontType0/BaseFont/Any/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>/FontDescriptor 6 0 R>>`,
    "<</Type/FontDescriptor/FontName/Any/Flags 6>>",
  ];
  expect(await read(pageOf([[40, 700, `<${hex}>`]], { font, objects }))).toBe(text);
});
