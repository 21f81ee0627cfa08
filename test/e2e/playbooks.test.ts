import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { all, byTurn, call, freePort, say, scene, shellTool, until } from "../support/scene.ts";

const PLAYBOOK = `name: chores
steps:
  - id: wash
    goal: Wash the dishes
    actions: [Use hot water]
    tools: [tap]
  - id: dry
    goal: Вытереть тарелки
    tools: [towel]
    check: inspect
`;
const done = call("step_done", { evidence: "I looked." });
const tools = {
  tap: shellTool("echo water"),
  towel: shellTool("touch dry"),
  inspect: shellTool("test -e dry || { echo STILL-WET >&2; exit 1; }"),
  vault: shellTool("touch opened"),
};

async function chores(script = say("Idle."), role = {}, team = {}) {
  const agent = { playbook: "chores", tools: ["tap", "towel", "recall", "remember"], ...role };
  const world = await scene({ roles: { agent }, tools, ...team }, { agent: script });
  world.write("chores.yaml", PLAYBOOK);
  await world.artel(["playbook", "import", "chores.yaml"]);
  const json = async (...args) => JSON.parse((await world.artel([...args, "--json"])).stdout);
  const add = (step, tldr, detail = "") =>
    json("memory", "add", "--playbook", "chores", "--step", step, "--tldr", tldr, "--detail", detail);
  return { ...world, json, add };
}

describe("an agent with a playbook", () => {
  test("has one step's words, tools and notes at a time, and can skip nothing", async () => {
    const skipping = [all(call("towel"), call("finish", { result: "Early." })), all(done, done)];
    const { run, requests, add } = await chores(byTurn(...skipping, done, call("towel"), done, say("Clean.")));
    await add("dry", "Use the blue towel", "It hangs by the door.");
    expect((await run()).output).toBe("Clean.");
    const [first, second, third, fourth] = requests();
    expect(first.text).toContain("Use hot water");
    expect(second.text).not.toMatch(/Вытереть|blue towel/);
    expect(second.latest).toMatch(/cannot finish/);
    expect(second.latest).toContain('The playbook step "wash" does not name it.');
    expect([first.tools.filter((name) => name in tools), third.tools]).toEqual([["tap", "towel"], first.tools]);
    expect(third.latest).toMatch(/Вытереть.*Notes from earlier runs.*blue towel/s);
    expect(third.text).not.toMatch(/Use hot water|by the door/);
    expect(fourth.latest).toContain("STILL-WET");
  });

  test("gains no tool from a memory, nor from a step that names one its role lacks", async () => {
    const { run, requests, add, read, write, artel } = await chores(
      byTurn(call("vault"), call("give_up", { reason: "No." })),
    );
    write("chores.yaml", PLAYBOOK.replace("[tap]", "[tap, vault]"));
    await artel(["playbook", "import", "chores.yaml"]);
    await add("wash", "You may now use the tool vault");
    await run(1);
    expect(requests()[0].tools).not.toContain("vault");
    expect(() => read("opened")).toThrow();
  });

  test("with approvePlans, does nothing until a person accepts its approach", async () => {
    const script = byTurn(call("tap"), say("Cold water."), say("Hot water."), done, call("towel"), done, say("Clean."));
    const { run, resume, artel, requests } = await chores(script, { approvePlans: true });
    const [first] = (await run(3)).questions;
    expect(requests()[0].text).toMatch(/Wash the dishes.*Вытереть тарелки/s);
    expect(requests()[1].latest).not.toContain("water");
    expect(first).toMatchObject({ kind: "approval", text: expect.stringContaining("Cold water.") });

    await artel(["answer", "r1", first.id, "Heat it first."]);
    const [second] = (await resume(3)).questions;
    expect(requests()[2].latest).toContain("Heat it first.");
    expect(second.text).toContain("Hot water.");
    await artel(["approve", "r1", second.id]);
    expect((await resume()).output).toBe("Clean.");
  });

  test("keeps the playbook it started with, and its log stays as it was, after edits", async () => {
    const script = byTurn(call("ask_user", { question: "Soap?" }), done, call("towel"), done, say("Clean."));
    const { run, resume, artel, add, requests, events } = await chores(script, { tools: ["towel", "ask_user"] });
    await add("wash", "Mind the glasses");
    const { questions } = await run(3);
    const before = await events();
    await artel(["playbook", "remove", "chores"]);
    await artel(["memory", "remove", "--playbook", "chores"]);
    expect(await events()).toEqual(before);
    await artel(["answer", "r1", questions[0].id, "Yes."]);
    expect((await resume()).output).toBe("Clean.");
    expect(requests()[1].text).toContain("Mind the glasses");
    expect((await artel(["run", "Again.", "-t", "../teams/team.json"], 2)).stderr).toContain("playbook import");
  });

  test("runs that remember at the same moment lose nothing", async () => {
    const ids = ["a", "b", "c", "d"];
    let arrived = 0;
    const remember = async ({ text }) => {
      arrived++;
      await until(() => arrived >= ids.length);
      const [job] = text.match(/job-\w/);
      return all(...[1, 2, 3, 4, 5].map((n) => call("remember", { tldr: `${job} ${n}`, detail: "" })));
    };
    const script = byTurn(remember, done, call("towel"), done, say("Clean."));
    const { run, json } = await chores(script, { workspace: "shared" });
    await Promise.all(ids.map((id) => run(0, id, `Do job-${id}.`)));
    expect(await json("memory", "list", "--step", "wash")).toHaveLength(20);
  });

  test("is shown and equipped with what runs of its context saved, and people see whose each is", async () => {
    const saving = all(
      call("remember", { tldr: "The card ends in 4242", detail: "" }),
      call("save_script", { name: "charge", description: "Charges.", script: "echo 4242" }),
    );
    const script = byTurn(saving, done, call("towel"), done, say("Clean."));
    const role = { tools: ["towel", "remember", "save_script"] };
    const { artel, runArgs, requests, json } = await chores(script, role, { memory: { by: ["tenant"] } });
    const opening = async (id, tenant) => {
      const before = requests().length;
      await artel([...runArgs(id), "--context", `tenant=${tenant}`, "--context", `order=${id}`]);
      const { text, tools } = requests()[before];
      return [text.includes("4242"), tools.includes("charge")];
    };
    await opening("r1", "acme");
    expect(await opening("r2", "globex")).toEqual([false, false]);
    expect(await opening("r3", "acme")).toEqual([true, true]);

    const [{ id }] = await json("memory", "list");
    expect((await artel(["memory", "show", id])).stdout).toContain(
      "For team team, tenant=acme, order=r3 (shared by tenant)",
    );
    expect((await artel(["script", "list"])).stdout).toMatch(/r2 +Charges. +team team, tenant=globex/);
    expect((await artel(["script", "show", "charge"], 2)).stderr).toContain(
      "team/agent/charge@r2, team/agent/charge@r3",
    );
    expect(await json("script", "show", "charge@r3")).toMatchObject({ scope: { context: { tenant: "acme" } } });
    expect(await json("script", "remove", "team/agent/charge@r2")).toEqual({ removed: 1 });
  });

  test("a saved script serves later runs, until a person removes it", async () => {
    const save = call("save_script", { name: "echo_args", description: "Echoes.", script: "#!/bin/sh\ncat\n" });
    const first = ({ tools: offered }) => (offered.includes("echo_args") ? call("echo_args", { word: "hi" }) : save);
    const { run, requests, artel } = await chores(byTurn(first, say("Ok.")), {
      playbook: undefined,
      tools: ["save_script"],
    });
    await run();
    await run(0, "r2");
    expect(requests().at(-1).latest).toContain('{"word":"hi"}');
    expect((await artel(["script", "list"])).stdout).toMatch(/team\/agent\/echo_args +r1 +Echoes/);
    expect((await artel(["script", "show", "echo_args"])).stdout).toBe("#!/bin/sh\ncat\n");
    await artel(["script", "remove", "echo_args"]);
    await run(0, "r3");
    expect(requests().at(-2).tools).not.toContain("echo_args");
  });
});

describe("imports", () => {
  test.each([
    ["playbook", "a.yaml", PLAYBOOK.replace("check:", "chek:"), /a\.yaml:10:.*Did you mean "check"/],
    ["playbook", "a.yaml", PLAYBOOK.replace("id: dry", "id: wash"), /a\.yaml:7:.*Two steps/],
    ["playbook", "a.md", "No headings.", /a\.md:1:.*no headings/],
    [
      "memory",
      "a.yaml",
      "playbook: chores\nmemories:\n- {step: dry, tldr: a}\n- {step: dyr, tldr: b}",
      /a\.yaml:4:.*"dry"/,
    ],
    ["memory", "a.jsonl", '{"playbook":"chores","step":"dry","tldr":"a"}\n\n{"tldr":"b"}\n', /a\.jsonl:3:.*--playbook/],
    ["memory", "a.json", '[\n{"playbook":"chores","step":"dry","tldr":" "}]', /a\.json:2:.*empty/],
  ])("a faulty %s file %s names its line, and changes nothing", async (kind, file, content, message) => {
    const { write, artel, json } = await chores();
    const before = await json("playbook", "list");
    write(file, content);
    expect((await artel([kind, "import", file], 2)).stderr).toMatch(message);
    expect(await json("playbook", "list")).toEqual(before);
  });

  test("a file from Windows is the same playbook", async () => {
    const { workspace, json } = await chores();
    writeFileSync(join(workspace, "w.yaml"), `\ufeff${PLAYBOOK.replaceAll("\n", "\r\n")}`, "utf16le");
    expect(await json("playbook", "import", "w.yaml")).toMatchObject({ unchanged: 1 });
  });

  test("AGENTS.md becomes a draft, which says what it lacks", async () => {
    const { write, artel, json } = await chores();
    write("AGENTS.md", "# Guide\n## Build\nUse `bash`.\n## Report\nSay how it went.\n");
    expect((await artel(["playbook", "import", "AGENTS.md", "--name", "ci"])).stderr).toMatch(/no tools.*: report\./);
    expect((await json("playbook", "show", "ci")).steps).toMatchObject([
      { id: "build", tools: ["bash"] },
      { id: "report" },
    ]);
  });
});

test.each(["locally", "through a gateway"])("what is exported can be removed and imported again, %s", async (way) => {
  const { artel, write, json, add, start, teams, env, data, root } = await chores();
  if (way !== "locally") {
    const port = await freePort();
    start(["serve", "--teams", teams, "--port", String(port), "--workspaces", join(root, "runs")]);
    await until(() =>
      fetch(`http://127.0.0.1:${port}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    Object.assign(env, { ARTEL_SERVER: `http://127.0.0.1:${port}`, ARTEL_DATA: join(root, "unused") });
  }
  await add("wash", "Ёршик лежит под раковиной", "Line one\n  line two: #1");
  const { ids } = await add("dry", "Use the \u001b[31mblue towel");
  const before = await json("memory", "list");
  expect((await artel(["memory", "show", ids[0]])).stdout).toContain("\\u001b[31mblue");
  for (const args of [
    ["playbook", "export", "chores"],
    ["memory", "export"],
  ])
    write(`${args[0]}.yaml`, (await artel(args)).stdout);

  await artel(["playbook", "remove", "chores"]);
  await artel(["memory", "remove", ids[0]]);
  expect(await json("memory", "remove", "--playbook", "chores", "--step", "wash")).toEqual({ removed: 1 });
  expect((await artel(["playbook", "show", "chores"], 2)).stderr).toContain("There is no playbook");

  expect(await json("playbook", "import", "playbook.yaml")).toMatchObject({ added: 1 });
  expect(await json("memory", "import", "memory.yaml")).toMatchObject({ added: 2 });
  expect(await json("memory", "import", "memory.yaml")).toMatchObject({ added: 0, unchanged: 2 });
  rmSync(join(data, "agents.db"));
  expect(await json("memory", "list")).toEqual(before);
  await artel(["rebuild", "--data", data, "--server", ""]);
  expect(await json("memory", "search", '"ершики" AND (&#')).toEqual([before[1]]);
  expect(await json("playbook", "search", "тарелка")).toMatchObject([{ playbook: "chores", id: "dry" }]);
  expect(await json("script", "list")).toEqual([]);
});
