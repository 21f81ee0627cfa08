import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Scene, say, scene, shellTool } from "../support/scene.ts";

async function evaluate(world: Scene, cases: object[] | string, exit = 0) {
  const isTable = typeof cases === "string";
  const path = join(world.root, isTable ? "cases.csv" : "cases.yaml");
  writeFileSync(path, isTable ? cases : JSON.stringify({ cases }));
  const { code, stdout, stderr } = await world.start(["eval", path, "-t", world.teamFile]).done;
  expect(code, stdout + stderr).toBe(exit);
  return stdout + stderr;
}

/** A return whose label is a child's, and which fails if no parcel comes. Each real call leaves a mark. */
async function returns(soon = "3d") {
  const world = await scene({ plan: [] }, { judge: say('{"reason":"It does.","holds":true}') });
  const mark = join(world.root, "called");
  const real = shellTool(`touch ${mark}; echo Done.`);
  const save = (name: string, team: object) =>
    writeFileSync(join(world.teams, `${name}.json`), JSON.stringify({ name, sandbox: "none", ...team }));
  save("post", {
    roles: { judge: { model: "own/judge" } },
    providers: { own: { api: "openai-chat", baseUrl: world.env.OPENAI_BASE_URL } },
    tools: { label: real, void: real },
    plan: [
      { id: "ok", ask: "Print a label?" },
      { id: "label", tool: "label", compensate: "void", needs: ["ok"] },
    ],
  });
  save("team", {
    tools: { mail: real, refund: real },
    plan: [
      { id: "post", team: "post.json" },
      { id: "soon", wait: { for: "parcel", timeout: soon }, needs: ["post"] },
      { id: "remind", tool: "mail", when: { $from: "soon", equals: null } },
      { id: "parcel", wait: { for: "parcel", timeout: "11d" }, needs: ["remind"] },
      { id: "refund", tool: "refund", args: { grams: { $from: "parcel", path: "/grams" } } },
    ],
  });
  return { ...world, hasCalled: () => existsSync(mark) };
}

const GIVEN = { request: "Return it.", replies: "approve", tools: { label: "L", void: "V", mail: "M", refund: "R" } };

test("a case gives the data, waits take no time, and a child's tools and compensations count", async () => {
  const world = await returns();
  await evaluate(world, [
    {
      ...GIVEN,
      name: "comes",
      sent: { parcel: { grams: 420 } },
      expect: { calls: { label: 1, mail: 0, refund: 1, void: 0 }, judge: "It refunds." },
    },
    { ...GIVEN, name: "never comes", expect: { status: "failed", calls: { label: 1, mail: 1, refund: 0, void: 1 } } },
    { ...GIVEN, name: "denied", replies: "deny", expect: { status: "failed", calls: { label: 0 } } },
  ]);
  const header = "name,request,replies,tools.label,tools.refund,sent.parcel,calls.mail";
  await evaluate(world, `${header}\ncomes,Return it.,approve,L,R,{grams: 420},0\n`);
  expect(world.hasCalled()).toBe(false);
});

test("a name that no step waits for is refused, and a compensation with no result fails its case", async () => {
  const world = await returns();
  expect(await evaluate(world, [{ ...GIVEN, name: "slip", sent: { parcle: true } }], 2)).toMatch(
    /sends "parcle", which no step waits for.*"parcel"/s,
  );
  const bare = { ...GIVEN, name: "bare", tools: { label: "L", mail: "M" }, expect: { status: "failed" } };
  expect(await evaluate(world, [bare], 1)).toContain("void could act outside");
  expect(world.hasCalled()).toBe(false);
});

test("a case from a run gets its data as late as it came, and the replies to its child", async () => {
  const world = await returns("1ms");
  const { questions } = await world.run(3);
  await world.artel(["approve", "r1", questions[0]?.id ?? ""]);
  await world.resume(3);
  await world.artel(["send", "r1", "parcel", '{"grams":420}']);
  await world.resume();
  await evaluate(world, [
    { name: "as it was", from: "r1", expect: { calls: { mail: 1, refund: 1 } } },
    { name: "in time", from: "r1", sent: { parcel: { grams: 420 } }, expect: { calls: { mail: 0, refund: 1 } } },
    { name: "lost", from: "r1", sent: { parcel: null }, tools: { void: "V" }, expect: { status: "failed" } },
  ]);
});
