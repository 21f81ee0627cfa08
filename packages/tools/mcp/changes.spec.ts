import { expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";
import { CHANGING } from "./servers.fixture.ts";

function desk(tools, ...atFirst) {
  const roles = { agent: { model: "openai/x", instructions: "Work.", tools } };
  return bench({ mcp: { desk: { command: [...CHANGING, ...atFirst] } }, roles });
}
const names = (tools) => tools?.map(({ remoteName }) => remoteName);

test("added, changed and removed tools come with the call that caused them, and with other tasks' next call", async () => {
  const { call, equip } = desk(["desk.*"]);
  const first = await equip(["desk.*"]);
  const offer = async (tools, mcpTools) => (await call(first[0], { tools }, { mcpTools })).mcpTools;
  const added = await offer([{ name: "refund" }], first);
  expect(names(added)).toEqual(["offer", "refund"]);
  expect((await call("list_files", {}, { mcpTools: first })).mcpTools).toEqual(added);
  expect(await offer([{ name: "refund" }], JSON.parse(JSON.stringify(added)))).toBeUndefined();
  expect((await offer([{ name: "refund", description: "New." }], added))[1].description).toBe("New.");
  expect(await offer([], added)).toEqual(first);
});

test("a role gets only the tools that it names", async () => {
  const { call, equip } = desk(["desk.offer"]);
  const mcpTools = await equip(["desk.offer"]);
  expect((await call(mcpTools[0], { tools: [{ name: "refund" }] }, { mcpTools })).mcpTools).toBeUndefined();
});

test("a server that starts anew is asked anew, and so is one for a new attempt", async () => {
  const mcpTools = await desk(["desk.*"], "old").equip(["desk.*"]);
  const { call, equip } = desk(["desk.*"], "new");
  expect(names((await call("list_files", {}, { mcpTools })).mcpTools)).toEqual(["offer", "new"]);
  await call(mcpTools[0], { tools: [{ name: "quiet" }], isQuiet: true });
  expect(names(await equip(["desk.*"]))).toEqual(["offer", "quiet"]);
});
