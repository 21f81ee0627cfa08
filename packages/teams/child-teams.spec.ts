import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { CAPS } from "../../schemas/caps.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { childTeam } from "../core/team/child-teams.ts";
import { guardedTools } from "../core/team/guarded.ts";
import { inspectTeam } from "./index.ts";

/** Writes each team to a file of its name, and reads the first. */
function inspect(teams: Record<string, object>) {
  const folder = scratchFolder();
  for (const [name, team] of Object.entries(teams))
    writeFileSync(join(folder, `${name}.yaml`), stringify({ name, model: "openai/m", ...team }));
  return inspectTeam(join(folder, `${Object.keys(teams)[0]}.yaml`));
}

const calling = (name: string, rest = {}) => ({ plan: [{ id: "sub", team: `./${name}.yaml`, ...rest }] });
const closed = (properties: object) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const NAP = { plan: [{ id: "nap", wait: "1h" }] };
const TEXT = { type: "string" };

describe("teams inside teams", () => {
  test("that include one another are named, at the link that closes the circle", async () => {
    await expect(inspect({ a: calling("b"), b: calling("c"), c: calling("b") })).rejects.toThrow(
      /c\.yaml:5:5: plan\[0\]\.team: These teams include one another: b\.yaml → c\.yaml → b\.yaml/,
    );
  });

  test("go only so deep", async () => {
    const chain = (levels: number) =>
      Object.fromEntries(
        Array.from({ length: levels + 1 }, (_, at) => [`t${at}`, at < levels ? calling(`t${at + 1}`) : NAP]),
      );
    await inspect(chain(CAPS.teamLevels));
    await expect(inspect(chain(CAPS.teamLevels + 1))).rejects.toThrow(/t0\.yaml:5:5: .*At most 8 teams/);
  });

  test("have their mistakes reported in their own files", async () => {
    await expect(inspect({ a: calling("b"), b: { lead: "nobody" } })).rejects.toThrow(
      /b\.yaml:3:1: lead: Unknown role/,
    );
    await expect(inspect({ a: calling("gone") })).rejects.toThrow(/a\.yaml:5:5: .*There is no file/);
  });

  test("count towards limits.tasks, unless they may be passed over", async () => {
    const parent = (rest: object) => inspect({ a: { ...calling("b", rest), limits: { tasks: 4 } }, b: NAP });
    await expect(parent({ each: [1, 2] })).rejects.toThrow("makes 5 tasks with those of its teams");
    await parent({ each: [1, 2], when: { $from: "request" } });
  });

  test("need prices under a cost limit, which the parent may give", async () => {
    const parent = (rest: object) =>
      inspect({ a: { ...calling("b"), limits: { cost: 1 }, ...rest }, b: { lead: "x", roles: { x: {} } } });
    await expect(parent({})).rejects.toThrow(/a\.yaml:7:3: limits\.cost: .*the team "b"\. Add "openai\/m"/);
    const prices = { "openai/m": { input: 1, output: 2 } };
    expect(childTeam((await parent({ prices })).team, "b")?.prices).toMatchObject(prices);
  });
});

describe("a child's input and output", () => {
  const order = closed({ order: TEXT, cents: { type: "integer", minimum: 1 } });
  const led = { lead: "analyst", roles: { analyst: { input: order, output: closed({ risk: { type: "number" } }) } } };
  const reading = {
    plan: [{ id: "look", role: "x", input: { $from: "$input", path: "/order/id" } }],
    roles: { x: {} },
  };
  const output = closed({
    good: order,
    all: { type: "array", items: order },
    bad: closed({ order: { type: "number" } }),
  });
  const from = (path: string) => ({ $from: "triage", path });
  const parent = (step: object, child: object = led, ...after: object[]) =>
    inspect({
      a: {
        roles: { x: { output } },
        plan: [{ id: "triage", role: "x" }, { id: "sub", team: "b.yaml", ...step }, ...after],
      },
      b: child,
      c: led,
    });

  test.each([
    { input: { order: "A", cents: 1 } },
    { input: { order: from("/good/order"), cents: from("/good/cents") } },
    { input: from("/good") },
    { input: { $from: "request", path: "/order" } },
    { each: from("/all") },
    { each: from("/all"), input: { order: { $item: "/order" }, cents: 2 } },
  ])("%j fits", async (step) => {
    await parent(step);
  });

  test.each([
    [{}, /team: .*Give step "sub" an "input"/],
    [
      { input: { order: 1, cents: 1 } },
      /input\.order: The role "analyst" of the team "b" cannot take this input: .*string/,
    ],
    [{ input: { order: from("/good/order"), cents: 0 } }, /input\.cents: .*1/],
    [{ input: { order: from("/good/order") } }, /lacks "cents"/],
    [{ input: { ordre: from("/good/order"), cents: 1 } }, /input\.ordre: .*Did you mean "order"/],
    [{ input: { order: from("/good/cents"), cents: 1 } }, /input\.order: .*of the type number, and must be string/],
    [{ input: from("/bad") }, /\/order of what it refers to is of the type number/],
    [{ input: { $from: "triage" } }, /can have no "order"/],
    [{ input: { $from: "request" } }, /of the type string, and must be object/],
    [{ input: [1] }, /of the type array/],
    [{ each: [{ order: "A", cents: 1 }, { order: "B" }] }, /each\[1\]: .*lacks "cents"/],
  ])("%j does not", async (step, why) => {
    await expect(parent(step)).rejects.toThrow(why);
  });

  test("it is followed through a team that hands it on", async () => {
    await expect(parent({ input: {} }, calling("c", { input: { $from: "$input" } }))).rejects.toThrow(
      /team "c".*lacks/,
    );
  });

  test("a path into $input must lead somewhere in what the parent gives", async () => {
    await parent({ input: { order: { id: 1 } } }, reading);
    await expect(parent({ input: { order: {} } }, reading)).rejects.toThrow(
      /"look" of the team "b" reads "\/order\/id"/,
    );
    await expect(parent({ input: { order: from("/good") } }, reading)).rejects.toThrow(/it has no "id"/);
  });

  test("so must a path into its output, at any depth", async () => {
    const child = calling("c", { each: [{ order: "A", cents: 1 }] });
    const reads = (path: string) => parent({}, child, { id: "last", wait: "1h", when: { $from: "sub", path } });
    await reads("/0/risk");
    await expect(reads("/risk")).rejects.toThrow("is a list");
    await expect(reads("/0/rsik")).rejects.toThrow(/"analyst" of the team "c" rules out \/0\/rsik/);
  });
});

describe("a compensation", () => {
  const saga = (undo: object) => ({
    tools: { label: { command: ["label"] }, undo: { command: ["undo"], effect: "idempotent", ...undo } },
    plan: [{ id: "label", tool: "label", args: { to: "Ada" }, compensate: "undo" }],
  });

  test.each([
    {},
    { command: ["undo", "{result}"], key: "undo-{result}-{context.shop}" },
    { parameters: closed({ args: closed({ to: TEXT }), result: TEXT }) },
  ])("with %j is sound, and gets no warning", async (undo) => {
    expect((await inspect({ a: saga(undo) })).warnings).toEqual([]);
  });

  test.each([
    [{ parameters: { properties: { label: TEXT } } }, "its parameters are label"],
    [{ parameters: closed({ result: TEXT }) }, 'it has no "args"'],
    [{ parameters: closed({ args: closed({ id: TEXT }), result: {} }) }, "at /args/to"],
    [{ key: "undo-{to}" }, 'its key is made from "to"'],
    [{ command: ["undo", "--id={result.id}"] }, "{result.id} in its command"],
  ])("with %j is refused", async (undo, why) => {
    const { message } = await inspect({ a: saga(undo) }).then(
      () => new Error(),
      (error) => error,
    );
    expect(message).toMatch(/a\.yaml:\d+:5: plan\[0\]\.compensate: undo takes step "label" back/);
    expect(message).toContain(why);
  });

  test("is named among the guarded tools, a child's too", async () => {
    const { team } = await inspect({ a: calling("b"), b: saga({ network: true }) });
    expect(guardedTools(team)).toEqual(["label", "undo"]);
  });
});

describe("a warning", () => {
  const paying = (rest = {}) => ({
    tools: { pay: { command: ["pay"] }, back: { command: ["back"] } },
    plan: [{ id: "pay", tool: "pay", ...rest }],
  });

  test("says that a child could act for good before a review", async () => {
    const plan = [
      { id: "draft", role: "x" },
      { id: "review", role: "x", reviews: ["draft"] },
      { id: "sub", team: "b.yaml", needs: ["draft"] },
    ];
    const warned = async (b: object) => (await inspect({ a: { roles: { x: {} }, plan }, b })).warnings;
    expect(await warned(paying())).toEqual([expect.stringContaining('Step "sub" has an effect that cannot be undone')]);
    expect(await warned(paying({ compensate: "back" }))).toEqual([]);
  });

  test("or before the verifier", async () => {
    const verified = { verify: "x", roles: { x: {} } };
    const { warnings } = await inspect({ a: { ...verified, ...calling("b") }, b: paying() });
    expect(warnings).toEqual([expect.stringContaining("only after that has acted")]);
    expect((await inspect({ a: { ...verified, ...paying({ compensate: "back" }) } })).warnings).toEqual([]);
  });

  test("says that a child's files are not copied", async () => {
    const { warnings } = await inspect({ a: calling("b"), b: { ...NAP, files: "." } });
    expect(warnings).toEqual([expect.stringContaining('the team "b" works among the "files" of this one')]);
  });
});
