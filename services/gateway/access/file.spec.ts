import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { readAccessFile } from "./file.ts";

const FILE = `oidc: { issuer: "https://login.example.com", audience: artel }
grants:
  - group: Sales EU
    teams: ["*"]
    may: [read]
`;

function read(text: string) {
  const path = join(scratchFolder(), "access.yaml");
  writeFileSync(path, text);
  return readAccessFile(path);
}

test.each([
  ["Sales EU", "Sales\u00a0EU", /:3:17: There is a no-break space \(U\+00A0\)/],
  ["group: ", "group:\u202f", /:3:11: There is a no-break space \(U\+202F\)/],
  ["    may", "\u00a0\u00a0\u00a0\u00a0may", /:5:1: There is a no-break space/],
  ["EU", "EU\u200b", /:3:20: There is an invisible character \(U\+200B\)/],
  ["artel", '"\ufeffartel"', /:1:57: .*U\+FEFF/],
  ["Sales EU", "Sales\u3000EU", /:3:17: .*write \\u3000 within double quotes/],
  ["Sales EU", '"Sales EU "', /:3:5: .*Remove the space/],
  ["Sales EU", "“Sales EU”", /:3:5: .*straight quotes/],
  ["grants:", "members: { all: {} }\ngrants:", /members\.all: Name a claim/],
  ["artel", "artel, clientSecretEnv: SECRET", /Give the clientId/],
  ["https:", "http:", /oidc\.issuer: Use https/],
])("%j written as %j is refused with its place", async (right, wrong, message) => {
  await expect(read(FILE.replace(right, wrong))).rejects.toThrow(message);
});

test("a comment may have any character, an escape gives one to a name, and a long id keeps its digits", async () => {
  const more = "members: { a: { sub: [110169484474386276334] } } #\u00a0Ann\n";
  const file = await read(`\ufeff# For\u00a0sales\n${FILE.replace("Sales EU", '"Sales\\u00a0EU"')}${more}`);
  expect([file.grants[0]?.group, file.members]).toEqual(["Sales\u00a0EU", { a: { sub: ["110169484474386276334"] } }]);
});
