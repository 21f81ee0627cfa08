import { expect, test } from "vitest";
import { checkTeam } from "../index.ts";
import { step, teamOf } from "../story.fixture.ts";

const closed = (properties: object) => ({ type: "object", properties, additionalProperties: false });
const output = closed({ name: { type: "string" }, modules: { type: "array", items: closed({ path: {} }) } });
const each = { $from: "find", path: "/modules" };

function problems(rest: object) {
  const plan = [{ id: "find", role: "scout" }, step("port", rest)];
  const team = teamOf({ roles: { scout: { output }, worker: {} }, plan, limits: { tasks: 4 } });
  return checkTeam(team).map(({ message }) => message);
}

test("paths that the schema allows pass", () => {
  expect(problems({ each, input: { $item: "/path" }, when: { $from: "find", path: "/name" } })).toEqual([]);
});

test.each([
  [{ input: { $item: "/path" } }, '"$item" stands for an item of "each", and step "port" has none'],
  [{ each: { $from: "find", path: "/moduls" } }, 'rules out /moduls: it has no "moduls"'],
  [{ each, input: { $item: "/file" } }, 'it has no "file"'],
  [{ when: { $from: "find", path: "/name/first" } }, 'it has the type "string"'],
  [{ each: { $from: "find", path: "/name" } }, 'has no list at "/name"'],
  [{ each: [1, 2, 3] }, "makes 5 tasks, and limits.tasks is 4"],
])("%j is refused", (rest, why) => {
  expect(problems(rest)).toEqual([expect.stringContaining(why)]);
});
