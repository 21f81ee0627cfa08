import { expect, test } from "vitest";
import { step, story, tool } from "../../story.fixture.ts";

const each = { $from: "find", path: "/list" };
const team = (rest = {}, ...more: object[]) => ({
  roles: { worker: {} },
  plan: [step("find"), step("port", { each }), ...more],
  ...rest,
});
function listing(list: unknown, file: object = team()) {
  const run = story(file);
  run.says("find", JSON.stringify({ list }));
  return run;
}
const again = { type: "rework", step: "find", feedback: "Look again." } as const;

test("each agent gets its own item, within limits.children, and the results keep the list's order", () => {
  const run = listing(["ant", "bee", "cow"], team({ limits: { children: 2 } }));
  expect(run.thinking()).toEqual(["port.1", "port.2"]);
  expect(run.prompt("port.2")).toContain("bee");
  expect(run.prompt("port.2")).not.toContain("cow");
  for (const index of [2, 3, 1]) run.says(`port.${index}`, `R${index}`);
  expect(run.summary().output).toEqual(["R1", "R2", "R3"]);
});

test("an empty list gives an empty result", () => {
  expect(listing([]).summary()).toMatchObject({ status: "completed", output: [] });
});

test("when the list is made anew, only a new item runs, and its once call needs no approval", () => {
  const pay = { id: "pay", tool: "pay", each, args: { to: { $item: "" } } };
  const tools = { pay: tool("once", { parameters: { type: "object", properties: { to: {} } } }) };
  const run = listing(["ann"], team({ tools, plan: [step("find"), pay] }));
  run.toolReturns("pay.1", { status: "ok", output: "Ann" });
  run.order(again);
  run.says("find", '{"list":["bob","ann"]}');
  run.toolReturns("pay.2", { status: "ok", output: "Bob" });
  expect(run.all("tool.requested").map(({ data }) => data.call.arguments)).toEqual(['{"to":"ann"}', '{"to":"bob"}']);
  expect(run.summary().output).toEqual(["Bob", "Ann"]);
});

test("every item runs again when another need has changed", () => {
  const run = listing(
    ["a", "b"],
    team({ plan: [step("find"), step("style"), step("port", { each, needs: ["style"] })] }),
  );
  for (const id of ["style", "port.1", "port.2"]) run.says(id, "Done.");
  run.order({ ...again, step: "style" });
  run.says("style", "Other.");
  expect(run.thinking()).toEqual(["port.1", "port.2"]);
});

test("an item that fails fails the step once the others have ended, and resume runs only that one", () => {
  const run = listing(["a", "b"]);
  run.calls("port.1", ["give_up", { reason: "No." }]);
  expect(run.summary().status).toBe("running");
  run.says("port.2", "B");
  expect(run.summary().error?.message).toContain("1 of its 2 items failed");
  run.order({ type: "resume" });
  expect(run.thinking()).toEqual(["port.1"]);
});

test.each([
  [["port.2"], ["port.2"]],
  [["port"], ["port.1", "port.2"]],
])("a review that names %j sends back %j", (steps, sent) => {
  const run = listing(["a", "b"], team({}, step("check", { reviews: ["port"] })));
  for (const id of ["port.1", "port.2"]) run.says(id, "Done.");
  run.calls("check", ["review", { verdict: "rework", feedback: "Mend it.", steps }]);
  expect(run.thinking()).toEqual(sent);
  expect(run.news("port.2")).toContain("Mend it.");
});

test("items that review end with the step that they review, though another has failed", () => {
  const plan = [step("draft"), step("check", { each: ["a", "b"], reviews: ["draft"] })];
  const run = story(team({ plan, limits: { reworks: 0 } }));
  run.says("draft", "Done.");
  run.calls("check.1", ["give_up", { reason: "No." }]);
  run.calls("check.2", ["review", { verdict: "rework", feedback: "Mend it." }]);
  expect(run.summary().error?.code).toBe("rework_limit");
});

test.each([
  ["many", '/list of "find" is "many", which is no list'],
  [[1, 2, 3], "it needs 3 more tasks, and the run may make only 2"],
])("the list %j is refused before any item starts", (list, why) => {
  const run = listing(list, team({ limits: { tasks: 4 } }));
  expect(run.summary().error).toMatchObject({ code: "invalid_input", message: expect.stringContaining(why) });
  expect(Object.keys(run.statuses())).toEqual(["find", "port"]);
});
