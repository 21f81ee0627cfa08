import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { repository } from "../support/repository.ts";
import {
  ARTEL,
  type Asked,
  all,
  byTurn,
  call,
  type Script,
  say,
  scene,
  scratchFolder,
  until,
} from "../support/scene.ts";
import { blocks, examplesOf, ROOT, read } from "./pages.ts";

const GUIDE = "docs/repository.md";
const TEAMS = "docs/teams.md";
const STEERING = "docs/steering.md";
const WORKSPACES = "docs/workspaces.md";
const TOOLS = "docs/tools.md";
const MODELS = "docs/models.md";
const SECURITY = "docs/security.md";
// ci.test.ts runs the examples of docs/ci.md.
const PAGES = ["README.md", GUIDE, "docs/terminal.md", TEAMS, STEERING, WORKSPACES, TOOLS, MODELS, SECURITY];
const { take, untaken } = examplesOf(...PAGES);

const hasSandbox = needs("bubblewrap", canRun("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"));

/** A user's shell, with `artel` on its PATH, a home of its own, and no key. */
function shell(extraEnv = {}) {
  const home = scratchFolder();
  mkdirSync(join(home, "bin"));
  writeFileSync(join(home, "bin/artel"), `#!/bin/sh\nexec "${process.execPath}" "${ARTEL}" "$@"\n`, { mode: 0o755 });
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = User\nemail = user@example.com\n");
  writeFileSync(join(home, ".npmrc"), "update-notifier=false\n");
  const PATH = [join(home, "bin"), join(ROOT, "node_modules/.bin"), process.env.PATH].join(":");
  const env = { PATH, HOME: home, ...extraEnv };

  const start = (cwd: string, script: string) => {
    const child = spawn("bash", ["-ec", `exec 2>&1\n${script}`], { cwd, env, stdio: ["ignore", "pipe", "ignore"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const started = { child, printed: "", closed: once(child, "close") };
    child.stdout.setEncoding("utf8").on("data", (text) => {
      started.printed += text;
    });
    return started;
  };
  const type = async (cwd: string, script: string, exit = 0) => {
    const started = start(cwd, script);
    const [code] = await started.closed;
    expect(code, `${script}\n${started.printed}`).toBe(exit);
    return started.printed;
  };
  return { start, type };
}

/** A repository with these files, in which every role's model is this script. */
async function project(files: Record<string, string>, scripted: Script) {
  const world = await scene({}, { scripted });
  for (const [path, content] of Object.entries(files)) world.write(path, content);
  const git = repository(world.workspace);
  const { OPENAI_BASE_URL, ARTEL_DATA } = world.env;
  const { type } = shell({ OPENAI_BASE_URL, ARTEL_DATA, ARTEL_MODEL: "openai/scripted" });
  const reply = async (command: string, ...words: string[]) => {
    const { id, questions } = JSON.parse((await world.artel(["show", "--json"])).stdout);
    await world.artel([command, id, questions[0].id, ...words]);
  };
  return { ...world, git, reply, type: (script: string, exit = 0) => type(world.workspace, script, exit) };
}

const packageWith = (test: string) => JSON.stringify({ name: "app", scripts: { test } });
const write = (path: string, content: string) => call("write_file", { path, content });

test("the README's two commands work", async () => {
  const [start = "", suite = ""] = take("README.md", "npm start").replace(/ +#.*/g, "").trim().split("\n");
  // Its set-up would rebuild `dist` under the other tests.
  const { type } = shell({ TMPDIR: scratchFolder(), npm_config_ignore_scripts: "true" });
  expect(await type(ROOT, start)).toContain("Run demo completed");
  expect(read(".ci/run").split("\n")).toContain(suite);
});

test("the guide installs with the commands that the test of installs runs", () => {
  expect(read("test/install/install.test.ts")).toContain(JSON.stringify(take(GUIDE, "npm link").trim()));
});

describe.runIf(hasSandbox)("with the default sandbox", () => {
  test("the guide can be followed in order, without a key", async () => {
    const clone = join(scratchFolder(), "artel");
    const shop = join(clone, "../shop");
    mkdirSync(clone);
    symlinkSync(join(ROOT, "examples"), join(clone, "examples"));
    const terminal = shell();
    const server = terminal.start(clone, `exec ${take(GUIDE, "serve.mjs")}`);
    const pasted = await until(() => server.printed);
    const type = (script: string, exit = 0) => terminal.type(shop, pasted + script, exit);
    const follow = (text: string, exit = 0) => type(take(GUIDE, text), exit);
    const status = () => type("git status --short");

    await terminal.type(clone, take(GUIDE, "cp -r"));
    const request = take(GUIDE, "--id csv");
    const made = await type(request);
    expect(made).toContain("[code] sent back by test");
    expect(made).toContain("[code] sent back by review");
    expect(made).not.toContain("warning:");
    expect(made).toContain(blocks(GUIDE, "text")[0]);
    expect(await status()).toBe(" M src/cli.js\n?? src/export.js\n?? test/export.test.js\n");

    const shown = await follow("artel why");
    expect(shown).toContain("+++ b/src/export.js");
    expect(shown).toContain("A day runs from midnight to midnight");
    expect(shown).toContain("test completed, in 3 attempts.");

    const answer = await follow("artel say");
    expect(answer).toContain("decimal point");
    expect(answer).not.toContain("[test]");

    expect(await follow("artel rework")).toContain("[test] started, attempt 4");
    expect(await status()).toContain("EXPORT.md");

    await follow("artel undo csv");
    expect(await status()).toBe("");

    expect(await follow("--branch")).toContain("3 files changed,");
    expect(await type("git rev-list --count HEAD..export && git worktree list | wc -l")).toBe("1\n1\n");
    expect(await status()).toBe("");

    const doomed = terminal.start(shop, `${pasted}exec ${request.replace("--id csv", "")}`);
    await until(() => doomed.printed.includes("[test]"));
    doomed.child.kill("SIGKILL");
    await doomed.closed;
    expect(doomed.printed).not.toContain("Checks:");
    expect(await follow("artel resume\n")).toContain(blocks(GUIDE, "text")[0]);

    await follow("artel init code");
    const team = join(shop, "artel.yaml");
    writeFileSync(team, readFileSync(team, "utf8").replace(/^result:/m, `${take(GUIDE, "id: ok")}result:`));
    const asked = await follow("--id mine", 3);
    expect(asked).toContain("Ship it, or what should change?");
    const [approve] = asked.match(/artel approve mine \S+/) ?? [];
    expect(await type(`${approve} && artel resume mine`)).toContain("Run mine completed");
  });

  test("the README's command runs the built-in team, and then the README's team", async () => {
    const script = ({ tools }: Asked) =>
      tools.includes("review")
        ? call("review", { verdict: "accept", feedback: "Fine." })
        : byTurn(write("export.js", "\n"), say("Added."));
    const world = await project({ "package.json": packageWith("test -f export.js") }, script);
    const command = take("README.md", 'artel "');
    expect(await world.type(command)).toContain("✓ test passed\n  ✓ review accepted");

    world.git("clean", "-f");
    world.write("artel.yaml", take("README.md", "name: feature"));
    expect(await world.type(command, 3)).toContain("Ship it");
    await world.reply("approve");
    expect(await world.type("artel resume")).toContain("✓ test passed");
  });

  test("two isolated coders each get a commit, after the setup", async () => {
    const script = ({ text }: Asked) => {
      const path = text.includes("Make the change on the server.") ? "server.js" : "client.js";
      return byTurn(call("edit_file", { path, old: "userName", new: "login" }), say(`Renamed it in ${path}.`));
    };
    const files = {
      "artel.yaml": take(WORKSPACES, "name: pair") + take(WORKSPACES, "setup:"),
      "package.json": packageWith("true"),
      "package-lock.json": JSON.stringify({ name: "app", lockfileVersion: 3, packages: { "": { name: "app" } } }),
      ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n",
      "server.js": "userName\n",
      "client.js": "userName\n",
    };
    const world = await project(files, script);
    const printed = await world.type(take(WORKSPACES, "--id r1"));
    expect(printed).toContain("+++ b/client.js");
    expect(printed).not.toContain("+++ b/server.js");
    expect(world.git("rev-list", "--count", "HEAD")).toBe("3");
    expect((await world.events()).filter(({ type }) => type === "workspace.set_up")).toHaveLength(2);

    const states: string[] = [];
    for (const line of take(WORKSPACES, "--redo").trim().split("\n")) {
      await world.type(line);
      states.push(world.read("server.js"));
    }
    expect(states).toEqual(["userName\n", "login\n", "userName\n"]);
  });

  test("the fixer uses a built-in tool, a declared command and an MCP server", async () => {
    const handbook = scratchFolder();
    writeFileSync(join(handbook, "rules.txt"), "Mend causes.");
    const calls = all(
      call("read_file", { path: "cart.js" }),
      call("npm_test", { file: "a b.js" }),
      call("handbook__read_text_file", { path: join(handbook, "rules.txt") }),
    );
    const files = {
      "artel.yaml": take(TOOLS, "name: fixer").replace("/srv/handbook", handbook),
      "package.json": packageWith("printf 'tested <%s>'"),
      "cart.js": "The cart's code.",
    };
    const world = await project(files, byTurn(calls, say("Mended.")));
    await world.type('artel "Mend the cart."');
    expect(world.requests()[1]?.latest).toMatch(/The cart's code\..*tested <a b\.js>.*Mend causes\./s);
  });

  test("the careful coder can neither change what is protected nor read a secret", async () => {
    const command = "cat .npmrc .env; echo no > package.json; echo no > .github/ci.yaml; echo yes > free.txt";
    const files = { "artel.yaml": take(SECURITY, "name: careful"), "package.json": "{}", ".github/ci.yaml": "on:" };
    const world = await project(files, byTurn(call("bash", { command }), say("Done.")));
    world.write(".npmrc", "shown=1\n");
    world.write(".env", "HIDDEN=1\n");
    await world.type('artel "Mend the test."');
    expect(["package.json", ".github/ci.yaml", "free.txt"].map(world.read)).toEqual(["{}", "on:", "yes\n"]);
    expect(world.requests()[1]?.latest).toContain("shown=1");
    expect(world.requests()[1]?.text).not.toContain("HIDDEN");
  });
});

test("the release team saves its notes only once they are approved", async () => {
  const script = ({ text }: Asked) => say(text.includes("Write for users.") ? "The notes." : "A finding.");
  const world = await project({ "artel.yaml": take(TEAMS, "name: release") }, script);
  await world.type('artel "Write the notes."', 3);
  expect(existsSync(join(world.workspace, "NOTES.md"))).toBe(false);
  await world.reply("approve");
  await world.type("artel resume");
  expect(world.read("NOTES.md")).toBe("The notes.");
});

/** A lead that hands one task to the reader, and its result on. */
const delegating = byTurn(call("delegate", { role: "reader", task: "Read." }), ({ latest }) => say(latest));

test("the desk's lead delegates to its reader", async () => {
  const script = ({ tools }: Asked) => (tools.includes("delegate") ? delegating : say("It is a shop."));
  const world = await project({ "artel.yaml": take(TEAMS, "name: desk") }, script);
  await world.type('artel "Describe it." --id r1');
  expect((await world.show()).output).toContain("It is a shop.");
});

test("the port team works on each module, and skips the warning", async () => {
  const found = call("finish", { result: { modules: ["a.js", "b.js"], breaking: false } });
  const script = ({ tools }: Asked) => (tools.includes("list_files") ? found : say("Ported."));
  const world = await project({ "artel.yaml": take(TEAMS, "name: port") }, script);
  await world.type('artel "Port it." --id r1');
  const { output, tasks } = await world.show();
  expect(output).toEqual(["Ported.", "Ported."]);
  expect(tasks.find(({ id }) => id === "warn")?.status).toBe("skipped");
});

test("a run is asked, told, and given a picture", async () => {
  const script = ({ latest }: Asked) => say(latest.includes("Why semicolons?") ? "For spreadsheets." : "Done.");
  const world = await project({}, script);
  await world.type('artel "Add an export." --id csv');
  expect(await world.type(take(STEERING, "artel tell"))).toContain("For spreadsheets.");
  expect(world.requests().at(-1)?.text).toContain("Add a total.");
  expect(world.requests().at(-1)?.text).toContain("Leave src/legacy alone.");

  copyFileSync(join(ROOT, "docs/console.png"), join(world.workspace, "mock-up.png"));
  await world.type(take(STEERING, "--attach"));
  expect(JSON.stringify(world.requests().at(-1)?.body)).toContain("data:image/png;base64,");
});

test("the mixed team calls a model of each provider", async () => {
  const world = await scene({}, { strong: delegating, small: say("It is a shop.") });
  const team = take(MODELS, "name: mixed")
    .replace(/anthropic\/\S+/, "openai/strong")
    .replace("http://localhost:8000/v1", world.env.OPENAI_BASE_URL);
  world.write("artel.yaml", team);
  expect((await world.artel(["run", "Report."], 0, { LAB_KEY: "scripted" })).stdout).toContain("It is a shop.");
  expect(world.requests().map(({ model, body }) => [model, body.reasoning_effort])).toEqual([
    ["strong", "high"],
    ["small", undefined],
    ["strong", "high"],
  ]);
});

test("the program with a scripted model prints what its tool returned", async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/artel"));
  writeFileSync(join(folder, "notes.txt"), "Buy milk.");
  writeFileSync(join(folder, "example.mjs"), take(MODELS, "scriptedModel"));
  expect(await shell().type(folder, "node example.mjs")).toBe("Buy milk.\n");
});

test.runIf(hasSandbox)("every example has been run", () => {
  expect(untaken()).toEqual([]);
});
