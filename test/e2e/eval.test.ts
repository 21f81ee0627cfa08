import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EVERYTHING } from "../../packages/tools/mcp/servers.fixture.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, type Scene, say, scene, scratchFolder, shellTool } from "../support/scene.ts";

async function evaluate(world: Scene, file: object, exit = 0, ...flags: string[]) {
  const path = join(world.root, "cases.yaml");
  writeFileSync(path, JSON.stringify({ team: "teams/team.json", ...file }));
  const { stdout, stderr } = await world.artel(["eval", path, ...flags], exit);
  return { stdout, stderr, report: () => JSON.parse(stdout).teams };
}

const echo = ({ latest }) => say(latest);

async function paying(tool = {}) {
  const paid = join(scratchFolder(), "paid");
  const team = {
    roles: { clerk: { tools: ["pay", "remember"] } },
    tools: { pay: shellTool(`touch ${paid}; echo Receipt.`, tool) },
  };
  const world = await scene(team, {
    clerk: byTurn(call("remember", { tldr: "A note.", detail: "" }), call("pay"), echo),
  });
  return { ...world, hasPaid: () => existsSync(paid) };
}

test("a call with no result fails its run, which stays harmless when it is resumed or forked", async () => {
  const world = await paying();
  const [{ cases }] = (
    await evaluate(world, { cases: [{ name: "bare", request: "Pay.", expect: { status: "failed" } }] }, 1, "--json")
  ).report();
  const [run] = cases[0].runs;
  expect(cases[0].failures[0].problems).toEqual([expect.stringMatching(/pay could act outside.*"live"/)]);
  await world.artel(["fork", run, "--at", "2", "--id", "f"]);
  expect((await world.resume(1, "f")).error?.code).toBe("not_given");
  await world.resume(0, run);
  expect(world.hasPaid()).toBe(false);
  expect((await world.artel(["memory", "list"])).stdout).not.toContain("A note.");
});

test("`live` lets a tool act, and a question without a reply leaves its run waiting", async () => {
  const world = await paying({ approval: true });
  const bare = { name: "unanswered", request: "Pay.", live: ["pay"] };
  expect((await evaluate(world, { cases: [bare] }, 1)).stdout).toContain("The case has no reply to");
  expect(world.hasPaid()).toBe(false);
  await evaluate(world, {
    cases: [{ ...bare, replies: "approve", expect: { contains: ["Receipt."], calls: { pay: 1 } } }],
  });
  expect(world.hasPaid()).toBe(true);
});

test("a recorded run gives its first files, its results in order and its replies", async () => {
  const plan = [
    { id: "edit", role: "coder" },
    { id: "test", tool: "suite", reviews: ["edit"] },
    { id: "ok", ask: "Well?", needs: ["test"] },
  ];
  const flag = join(scratchFolder(), "ran");
  const tools = { suite: shellTool(`test -e ${flag} || { touch ${flag}; exit 1; }`, { effect: "none" }) };
  const coder = byTurn(call("edit_file", { path: "a.txt", old: "old", new: "new" }), echo);
  const world = await scene({ plan, tools, roles: { coder: { tools: ["edit_file"] } } }, { coder });
  world.write("a.txt", "old\n");
  repository(world.workspace);
  await world.artel(["answer", "r1", (await world.run(3)).questions[0].id, "Ship it."]);
  await world.resume();
  const paid = world.requests().length;
  const wanted = { contains: ["Ship it."], calls: { suite: 2 }, check: ["grep", "-q", "new", "a.txt"] };
  await evaluate(world, { cases: [{ name: "again", from: "r1", expect: wanted }] }, 0, "--reuse");
  expect(world.requests()).toHaveLength(paid);
});

test("with --reuse, a change to the last of five roles calls only that role's model", async () => {
  const names = ["a", "b", "c", "d", "e"];
  const plan = names.map((id, at) => ({ id, role: id, needs: names.slice(0, at).slice(-1) }));
  const world = await scene({ plan }, Object.fromEntries(names.map((name) => [name, say(`From ${name}.`)])));
  const file = { cases: [{ name: "chain", request: "Go." }] };
  await evaluate(world, file);
  world.writeTeam({ plan, roles: { e: { instructions: "Be brief." } } });
  expect((await evaluate(world, file, 0, "--reuse")).stdout).toContain("4 model calls cost nothing");
  expect(world.requests().map(({ model }) => model)).toEqual([...names, "e"]);
});

test("teams stand side by side, a judge is marked as a model, and few runs prove nothing", async () => {
  const agent = ({ text }) =>
    text.includes("<claim>")
      ? say(JSON.stringify({ reason: "It is <rude>.", holds: text.includes("Please") }))
      : say(text.includes("polite") ? "Please." : "No.");
  const world = await scene({}, { agent });
  const other = join(world.root, "polite.json");
  writeFileSync(other, readFileSync(world.teamFile, "utf8").replace("Be the agent.", "Be polite."));
  mkdirSync(join(world.root, "empty"));
  const cases = [{ name: "manners", request: "Ask.", files: "empty", expect: { judge: "It is kind." } }];
  const flags = ["-t", world.teamFile, "-t", other, "--junit", "out/junit.xml"];
  const few = await evaluate(world, { repeat: 3, cases }, 1, ...flags);
  expect(few.stdout).toMatch(/manners \* +0\/3 +3\/3.*verdict of a model.*do not show/s);
  expect(world.read("out/junit.xml")).toMatch(/failures="1".*&#60;rude.*failures="0"/s);
  expect((await evaluate(world, { repeat: 5, cases }, 1, ...flags)).stdout).toContain("polite.json passes more often");
});

test("mistakes in the file are named before any run", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const { stderr } = await evaluate(
    world,
    { cases: [{ name: "a" }, { name: "a", request: "Go.", files: "nowhere" }] },
    2,
  );
  expect(stderr).toMatch(/needs a "request".*earlier case.*is no folder/s);
  await evaluate(
    world,
    {
      cases: [
        { name: "a", request: "Go." },
        { name: "b", from: "gone" },
      ],
    },
    2,
  );
  const misspelt = { name: "a", request: "Go.", expect: { calls: { refnud: 0 } } };
  expect((await evaluate(world, { cases: [misspelt] }, 2)).stderr).toContain("refnud");
  expect(world.requests()).toEqual([]);
});

test("a case cannot forbid what could never be counted", async () => {
  const team = {
    mcp: { desk: { command: EVERYTHING } },
    roles: { agent: { tools: ["desk.echo", "save_script"] } },
  };
  const world = await scene(team, { agent: byTurn(call("desk__echo", { message: "Hi." }), say("Done.")) });
  const counting = (calls) => ({
    cases: [{ name: "a", request: "Go.", tools: { desk__echo: "Hi." }, expect: { calls } }],
  });
  for (const name of ["desk_echo", "desk__ecko", "desk.echo"])
    expect((await evaluate(world, counting({ [name]: 0 }), 2)).stderr).toMatch(/which no team has.*desk__echo/s);
  expect((await evaluate(world, counting({ give_up: 0 }), 2)).stderr).toContain("cannot be counted");
  expect(world.requests()).toEqual([]);
  expect((await evaluate(world, counting({ desk__echo: 0 }), 1)).stdout).toContain("1 calls of desk__echo");
});

test("a table of cases is run", async () => {
  const world = await scene({}, { agent: say("Done.") });
  world.write("cases.csv", "name,request,expect.contains\nright,Go.,Done\nwrong,Go.,Paid\n");
  const { stdout } = await world.artel(["eval", "cases.csv", "-t", world.teamFile], 1);
  expect(stdout).toMatch(/right +1\/1.*wrong +0\/1/s);
});

test.each(["minimal", "feature", "content", "notes", "migrate"])(
  "the cases of the template %s can be run",
  async (template) => {
    const world = await scene({}, { agent: call("give_up", { reason: "Scripted." }) });
    await world.artel(["init", template]);
    const { stdout } = await world.artel(["eval", "cases.yaml", "--model", "openai/agent", "--json"], 1);
    expect(JSON.parse(stdout).teams[0].cases.map(({ failures }) => failures[0].problems[0])).toEqual(
      Array(2).fill(expect.stringContaining("Scripted.")),
    );
  },
);
