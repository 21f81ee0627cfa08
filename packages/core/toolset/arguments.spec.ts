import { expect, test } from "vitest";
import { story, tool } from "../story.fixture.ts";
import { withJsonTextRead } from "./json-text.ts";

const $defs = { Size: { type: "object", properties: { n: { type: "integer" } } }, Loop: { $ref: "#/$defs/Loop" } };

test.each([
  [{ type: "integer" }, "12", 12],
  [{ type: "boolean" }, "false", false],
  [{ type: "array", items: { type: "string" } }, '["1"]', ["1"]],
  [{ type: "array", items: { type: "number" } }, ["1.5"], [1.5]],
  [{ anyOf: [{ $ref: "#/$defs/Size" }, { type: "null" }] }, '{"n": "3"}', { n: 3 }],
  [{ enum: [1, 2] }, "2", 2],
  [{ type: "string" }, '["text"]', '["text"]'],
  [{ type: ["string", "number"] }, "12", "12"],
  [{}, "12", "12"],
  [{ type: "integer" }, "[12]", "[12]"],
  [{ type: "integer" }, "9007199254740993", "9007199254740993"],
  [{ $ref: "#/$defs/Loop" }, "12", "12"],
])("under the schema %j, %j is read as %j", (schema, given, meant) => {
  expect(withJsonTextRead({ value: given }, { properties: { value: schema }, $defs })).toEqual({ value: meant });
});

test("a built-in tool names an argument that it does not know, and does not run", () => {
  const run = story({ lead: "a", roles: { a: { tools: ["search_files"] } } });
  run.calls("a", ["search_files", { pattern: "x", directory: "web", unused: null }]);
  expect(run.news("a")).toMatch(/no argument "directory".*pattern, path, glob, context\.$/);
  expect(run.all("tool.started")).toEqual([]);
});

test("a team file's step may still have one", () => {
  const run = story({ plan: [{ id: "list", tool: "list_files", args: { deep: true } }] });
  expect(run.all("tool.started")).toHaveLength(1);
});

test("a plan's steps, a result's fields and all of the arguments may come as JSON text", () => {
  const output = { type: "object", properties: { tags: { type: "array" } } };
  const roles = { a: { delegates: ["b"], tools: ["act"], output }, b: {} };
  const run = story({ lead: "a", roles, tools: { act: tool() } });
  run.calls("a", ["plan", { steps: '[{"id": "one", "role": "b", "task": "Go."}]' }]);
  run.says("one", "Gone.");
  run.calls("a", ["act", JSON.stringify('{"n":1}')]);
  run.toolReturns("a");
  expect(run.request("a").messages.at(-2)).toMatchObject({ calls: [{ arguments: '{"n":1}' }] });
  run.calls("a", ["finish", { result: { tags: '["x"]' } }]);
  expect(run.summary().output).toEqual({ tags: ["x"] });
});

test.each([
  ['{"id": 9007199254740993}', true],
  ['{"ids": [1, {"id": -12345678901234567891}]}', true],
  [JSON.stringify('{"id": 9007199254740993}'), true],
  ['{"list": "[9007199254740993]"}', true],
  ['{"id": "9007199254740993", "note": "\\" 9007199254740993"}', false],
  ['{"id": 9007199254740991, "part": 0.12345678901234567891}', false],
])("a call with %s is refused rather than rounded: %s", (written, isRefused) => {
  const parameters = { type: "object", properties: { list: { type: "array" } } };
  const run = story({ lead: "a", roles: { a: { tools: ["act"] } }, tools: { act: tool("once", { parameters }) } });
  run.calls("a", ["act", written]);
  expect(run.all("tool.started")).toHaveLength(isRefused ? 0 : 1);
  if (isRefused) expect(run.news("a")).toMatch(/\d{16} has more digits than a number keeps/);
});

test.each([
  ["in finish", (run) => run.calls("a", ["finish", '{"result": {"id": 9007199254740993}}'])],
  ["as JSON text in finish", (run) => run.calls("a", ["finish", { result: '{"id": 9007199254740993}' }])],
  ["as a reply", (run) => run.says("a", '{"id": 9007199254740993}')],
] as [string, (run: ReturnType<typeof story>) => void][])("a result %s goes back rather than be rounded", (_, hand) => {
  const run = story({ lead: "a", roles: { a: { output: { type: "object" } } } });
  hand(run);
  expect(run.news("a")).toMatch(/9007199254740993 has more digits than a number keeps/);
  run.says("a", '{"id": "9007199254740993"}');
  expect(run.summary().output).toEqual({ id: "9007199254740993" });
});

test.each([
  ["/id", "failed"],
  ["/name", "running"],
])("a step that takes %s of printed JSON with a long id is %s", (path, status) => {
  const plan = [
    { id: "find", tool: "look" },
    { id: "use", tool: "look", args: { value: { $from: "find", path } } },
  ];
  const parameters = { type: "object", properties: { value: {} } };
  const run = story({ plan, roles: {}, tools: { look: tool("none", { parameters }) } });
  run.toolReturns("find", { status: "ok", output: '{"id": 9007199254740993, "name": "Ann"}' });
  expect(run.summary().status).toBe(status);
  expect(run.all("tool.started")).toHaveLength(status === "failed" ? 1 : 2);
});
