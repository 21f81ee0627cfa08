import { expect, test } from "vitest";
import { CasesTable } from "./table.ts";

const read = (text) => new CasesTable(text, "cases.csv").read().cases;

test.each([
  'name,request,expect.contains\n007,"Pay 1,5: ""now""\n# please",1.10\n',
  'sep=;\nRefunds, May\n\n Name ;REQUEST;Contains;\n;;;\n007;"Pay 1,5: ""now""\n# please";1.10;\n\n',
  '"request"\t"name"\tlive\texpect\n"Pay 1,5: ""now""\n# please"\t007\t\t{ contains: [1.10] }',
])("text stays text in %j", (text) => {
  expect(read(text)).toMatchObject([
    { name: "007", request: 'Pay 1,5: "now"\n# please', live: [], expect: { contains: ["1.10"] } },
  ]);
});

test("columns lead into a case", () => {
  const header = "name;tools.find;tools.pay;context.shop.id;replies;contains;calls.pay;maxTokens;check";
  expect(read(`${header}\na;{"id": 7};Paid: 5;017;{ answer: Yes };[a, 17];0;900;[test, -e, a]`)).toEqual([
    {
      name: "a",
      tools: { find: { id: 7 }, pay: "Paid: 5" },
      context: { "shop.id": "017" },
      replies: { answer: "Yes" },
      live: [],
      sent: {},
      expect: {
        status: "completed",
        contains: ["a", "17"],
        calls: { pay: 0 },
        maxTokens: 900,
        check: ["test", "-e", "a"],
      },
    },
  ]);
});

test.each([
  ["input,output\na,b", /:1: No row names the columns/],
  ["name,request\n", /:1: The table has no cases/],
  ["name,reqest\na,b", /:1: Unknown column "reqest".*request/],
  ["name,expect,contains\na,,b", /already gives "expect.contains"/],
  ["name,request,request\na,b,c", /already gives "request"/],
  ["name,request,contains\na,Pay 1,5,", /:2: The row has 4 cells/],
  ["name,request,\na,b,c", /:2: "c" is in a column with no heading/],
  ['name,request\na,"b', /:2: .*quote/],
  ['Title\nname,request,status\n\na,"b\nc",done', /:4: expect.status: Found "done"/],
  ["name,calls.pay\na,never", /:2: expect.calls.pay: Expected a whole number/],
  ["name;maxTokens\na;20.000", /plain digits, but found "20.000"/],
  ["name,calls.__proto__\na,0", /reserved/],
])("%j is refused at its line", (text, message) => {
  expect(() => read(text)).toThrow(message);
});
