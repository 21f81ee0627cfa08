// What a child team has of its own, and what it shares with its parent, through the real command.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { guardedServer } from "../../packages/tools/mcp/oauth-server.fixture.ts";
import { DESK } from "../../packages/tools/mcp/servers.fixture.ts";
import { repository } from "../support/repository.ts";
import { all, byTurn, call, type Script, say, scene, shellTool } from "../support/scene.ts";

const DONE = say("Done.");
const SUB = { id: "sub", team: "child.json" };
const writes = (path: string) => call("write_file", { path, content: "written\n" });

/** The scripts `boss` and `aide` are the parent's role and the child's. Both files lie in the workspace. */
async function family(parent: object, child: object, scripts: Record<string, Script> = {}) {
  const world = await scene({}, { boss: DONE, aide: DONE, ...scripts });
  const save = (name: string, role: string, { as, ...team }: { as?: object }) => {
    const roles = { [role]: { model: `openai/${role}`, ...as } };
    world.write(`${name}.json`, JSON.stringify({ name, sandbox: "none", roles, ...team }));
  };
  const saveChild = (team: object) => save("child", "aide", { ...(!("plan" in team) && { lead: "aide" }), ...team });
  save("parent", "boss", { plan: [SUB], ...parent });
  saveChild(child);
  return {
    ...world,
    saveChild,
    commitAll: () => repository(world.workspace),
    go: (exit = 0, flags: string[] = [], env = {}) =>
      world.artel(["run", "Go.", "-t", "parent.json", "--id", "r1", "--json", ...flags], exit, env),
    json: async (...args: string[]) => JSON.parse((await world.artel([...args, "--json"])).stdout),
    told: (model: string) => world.requests(model).at(-1)?.text ?? "",
  };
}

const BOSS_FIRST = [
  { id: "first", role: "boss" },
  { ...SUB, needs: ["first"] },
];

test.each([
  [{ providers: { openai: { apiKeyEnv: "CHILD_KEY" } } }, "CHILD_KEY"],
  [{ as: { playbook: "absent" } }, "absent"],
  [{ as: { workspace: "isolated" } }, "needs a git repository"],
])("a child with %j is refused before its parent has worked", async (child, cause) => {
  const { go, requests } = await family({ plan: BOSS_FIRST }, child);
  const { stdout, stderr } = await go(2);
  expect([stdout + stderr, requests()]).toEqual([expect.stringContaining(cause), []]);
});

test("neither team's agents can write the other's files, or what the other protects", async () => {
  const paths = ["parent.json", "child.json", "of-parent", "of-child", "aide.md"];
  const script = byTurn(all(...[...paths, "free"].map(writes)), DONE);
  const { go, read, write } = await family(
    { plan: BOSS_FIRST, protect: ["of-parent"], as: { tools: ["write_file"] } },
    { protect: ["of-child"], as: { tools: ["write_file"], instructions: { file: "aide.md" } } },
    { boss: script, aide: script },
  );
  for (const path of paths.slice(2)) write(path, "kept");
  const before = paths.map(read);
  await go();
  expect([...paths, "free"].map(read)).toEqual([...before, "written\n"]);
});

test("a tool and a server of one name are each team's own, with its own variables", async () => {
  const own = (room: string) => ({
    sandbox: { kind: "none", env: [`KEY_${room}`] },
    tools: { keys: shellTool('echo "[$KEY_UP|$KEY_DOWN|$OPENAI_API_KEY]"') },
    mcp: { desk: { command: [process.execPath, DESK, `AT-${room}`] } },
    as: { tools: ["keys", "desk.*"] },
  });
  const script = byTurn(all(call("keys"), call("desk__hello")), DONE);
  const { go, told } = await family({ plan: BOSS_FIRST, ...own("UP") }, own("DOWN"), { boss: script, aide: script });
  await go(0, [], { KEY_UP: "up", KEY_DOWN: "down" });
  expect(told("boss")).toMatch(/\[up\|\|\].*AT-UP/s);
  expect(told("aide")).toMatch(/\[\|down\|\].*AT-DOWN/s);
});

test("a child's memories are its own, whether it works for another or by itself", async () => {
  const as = { tools: ["remember", "recall"] };
  const recalls = byTurn(call("recall", { query: "parcel" }), DONE);
  const remembers = byTurn(call("remember", { tldr: "parcel NOTE-OF-CHILD", detail: "" }), DONE);
  const { go, artel, told } = await family(
    { plan: [SUB, { id: "last", role: "boss", needs: ["sub"] }], as },
    { as },
    { boss: recalls, aide: ({ text }) => (text.includes("Alone.") ? recalls : remembers) },
  );
  await go();
  await artel(["run", "Alone.", "-t", "child.json"]);
  expect([told("boss"), told("aide")].map((text) => text.includes("NOTE-OF-CHILD"))).toEqual([false, true]);
});

test("a tool that has come to need approval in the child's file gets it", async () => {
  const child = (approval: boolean) => ({
    plan: [
      { id: "parcel", wait: { for: "parcel" } },
      { id: "pay", tool: "pay", needs: ["parcel"] },
    ],
    tools: { pay: shellTool("true", { approval }) },
  });
  const { go, artel, saveChild, resume } = await family({}, child(false));
  await go(3);
  saveChild(child(true));
  await artel(["send", "r1", "parcel"]);
  expect((await resume(3)).questions).toMatchObject([{ tool: "pay" }]);
});

test("every team's setup runs in a new folder before any work, the parent's first", async () => {
  const setsUp = (name: string) => ({ setup: "install", tools: { install: shellTool(`echo ${name} >> ready`) } });
  const { go, told, commitAll, write } = await family(
    setsUp("PARENT"),
    { ...setsUp("CHILD"), as: { tools: ["read_file"] } },
    { aide: byTurn(call("read_file", { path: "ready" }), DONE) },
  );
  write(".gitignore", "ready\n");
  commitAll();
  await go(0, ["--branch", "work"]);
  expect(told("aide").match(/PARENT|CHILD/g)).toEqual(["PARENT", "CHILD"]);
});

test("an isolated child's work is merged and committed as its step's, and can be undone", async () => {
  const { go, commitAll, json, artel, workspace } = await family(
    { plan: BOSS_FIRST, commit: true, as: { tools: ["write_file"] } },
    { as: { tools: ["write_file"], workspace: "isolated" } },
    { boss: byTurn(writes("up"), DONE), aide: byTurn(writes("down"), DONE) },
  );
  const git = commitAll();
  await go();
  expect(git("log", "--format=%(trailers:key=Artel-Task,valueonly)").split(/\s+/)).toEqual(["sub.aide", "first"]);
  expect(git("status", "--porcelain")).toBe("");
  const added = [{ path: "down", change: "added" }];
  expect(await json("changes", "r1", "sub")).toMatchObject({ files: added, notes: [] });
  await artel(["undo", "r1"]);
  expect(["up", "down"].filter((path) => existsSync(join(workspace, path)))).toEqual([]);
});

test("what a compensation does to the files is committed, and is its step's", async () => {
  const { go, commitAll, json, artel, workspace } = await family(
    { commit: true },
    {
      plan: [
        { id: "label", tool: "label", compensate: "void" },
        { id: "ship", tool: "ship", needs: ["label"] },
      ],
      tools: {
        label: shellTool("echo 1 > label"),
        void: shellTool("rm label; echo 1 > voided"),
        ship: shellTool("false", { effect: "none" }),
      },
    },
  );
  const git = commitAll();
  await go(1);
  expect([git("status", "--porcelain"), git("rev-list", "--count", "HEAD")]).toEqual(["", "3"]);
  for (const step of ["sub", "sub.label"])
    expect((await json("changes", "r1", step)).files).toEqual([{ path: "voided", change: "added" }]);
  await artel(["undo", "r1"]);
  expect(existsSync(join(workspace, "voided"))).toBe(false);
});

test("doctor tries a child's models and servers", async () => {
  const { artel } = await family(
    {},
    { mcp: { desk: { command: ["false"] } }, as: { tools: ["desk.*"] } },
    {
      boss: call("ping", { word: "ready" }),
      aide: call("ping", { word: "ready" }),
    },
  );
  const { checks } = JSON.parse((await artel(["doctor", "-t", "parent.json", "--json"], 1)).stdout);
  expect(checks).toContainEqual(expect.objectContaining({ name: "openai/aide of child", status: "ok" }));
  expect(checks).toContainEqual(expect.objectContaining({ name: "desk of child", status: "failed" }));
});

test("login finds a child's server, though the parent has a command of that name", async () => {
  const { url } = await guardedServer();
  const { start, go, told, root } = await family(
    { mcp: { wiki: { command: ["false"] } } },
    { mcp: { wiki: { url } }, as: { tools: ["wiki.*"] } },
    { aide: byTurn(call("wiki__page"), DONE) },
  );
  const home = { XDG_CONFIG_HOME: join(root, "config"), HOME: root };
  const { child } = start(["login", "wiki", "-t", "parent.json"], home);
  createInterface({ input: child.stderr }).on("line", (line) => line.startsWith("http") && fetch(line));
  expect(await once(child, "exit")).toEqual([0, null]);
  await go(0, [], home);
  expect(told("aide")).toContain("THE-PAGE");
});
