import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/scratch.ts";
import { couldReach } from "./access/reach.ts";
import { TeamFolder } from "./team-folder.ts";
import { reservedBy } from "./workspaces/reserved.ts";

/** A folder that serves `top`, whose grandchild `leaf` lies below it. */
function served(leaf: object) {
  const path = scratchFolder();
  const save = (file: string, team: object) => writeFileSync(join(path, file), JSON.stringify(team));
  const saveLeaf = (parts: object) =>
    save("parts/leaf.json", { name: "leaf", model: "openai/m", lead: "a", roles: { a: {} }, ...parts });
  mkdirSync(join(path, "parts"));
  save("top.json", { name: "top", plan: [{ id: "a", team: "parts/middle.json" }] });
  save("parts/middle.json", { name: "middle", plan: [{ id: "a", team: "leaf.json" }] });
  saveLeaf(leaf);
  return { folder: new TeamFolder(path), saveLeaf };
}

test("a parent is read again when a child's file changes, and the child is not served", async () => {
  const { folder, saveLeaf } = served({});
  await folder.check();
  expect((await folder.all()).map(({ name }) => name)).toEqual(["top"]);
  saveLeaf({ roles: { a: { instructions: "Be brief." } } });
  expect((await folder.named("top")).teams?.leaf?.roles.a?.instructions).toBe("Be brief.");
});

test.each([
  [{}, false],
  [{ sandbox: "none", roles: { a: { tools: ["bash"] } } }, true],
])("a child with %j could reach the server: %s", async (leaf, could) => {
  expect(couldReach(await served(leaf).folder.named("top"), "http://127.0.0.1:8080")).toBe(could);
});

test("a request can bring no file that a child would run or obey", async () => {
  const leaf = { protect: ["rules"], tools: { t: { command: ["./pay"] } }, roles: { a: { include: ["policy.md"] } } };
  const whyReserved = await reservedBy(await served(leaf).folder.named("top"), []);
  expect(["rules", "pay", "policy.md", "order.json"].filter(whyReserved)).toEqual(["rules", "pay", "policy.md"]);
});
