import { expect, test } from "vitest";
import { story } from "../../../story.fixture.ts";

function withServer(count: number) {
  const run = story({ lead: "a", roles: { a: { tools: ["crm.*"] } }, mcp: { crm: { command: ["crm"] } } });
  const tools = Array.from({ length: count }, (_, n) => ({
    ...{ kind: "mcp", server: "crm", remoteName: `t${n}`, name: `crm__t${n}`, effect: "none" },
    description: `${n === 7 ? "Refunds an order." : "Does a thing."} ${"More words. ".repeat(50)}`,
    parameters: { type: "object", properties: { id: { type: "number" } }, required: ["id"] },
  }));
  run.when({ type: "equipped", effect: run.effect("a", "prepare"), equipment: { tools } } as never);
  return run;
}

test("a large server's tools are found and called with no change to the request's tools", () => {
  expect(withServer(9).tools("a")).toContain("crm__t7");
  const run = withServer(60);
  const { tools } = run.request("a");
  expect(JSON.stringify(tools).length).toBeLessThan(3000);
  run.calls("a", ["find_tools", { query: "refunds" }]);
  expect(run.news("a")).toMatch(/^\{"name":"crm__t7".*"required":\["id"\]\}\}$/);
  run.calls("a", ["call_tool", { name: "crm__t7", id: 1 }]);
  expect(run.news("a")).toContain('Give just "name" and "arguments"');
  run.calls("a", ["call_tool", { name: "crm__t7", arguments: "{}" }]);
  expect([run.called(), run.news("a")]).toEqual([[], expect.stringContaining("id")]);
  run.calls("a", ["call_tool", { name: "crm__t7", arguments: '{"id":1}' }]);
  run.toolReturns("a");
  expect([run.called(), run.request("a").tools]).toEqual([["crm__t7"], tools]);
  expect(run.request("a").messages.slice(-2)).toMatchObject([
    { calls: [{ name: "call_tool" }] },
    { tool: "call_tool" },
  ]);
});
