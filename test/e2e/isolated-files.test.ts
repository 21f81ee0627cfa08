import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { byTurn, call, type Scene, say, scene, shellTool, until } from "../support/scene.ts";

const done = say("Done.");

function commitAll({ workspace }: Scene) {
  const identity = ["-c", "user.name=T", "-c", "user.email=t@example.com"];
  const git = (...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: workspace, encoding: "utf8" }).trim();
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  return git;
}

test("a fix that a person approved for an isolated task reaches the workspace", async () => {
  const world = await scene(
    { protect: ["tools/**"], roles: { agent: { tools: ["propose_fix"], workspace: "isolated" } } },
    { agent: byTurn(call("propose_fix", { path: "./tools/m.py", problem: "Wrong.", content: "new\n" }), done) },
  );
  world.write("tools/m.py", "old\n");
  commitAll(world);
  const { questions } = await world.run(3);
  await world.artel(["approve", "r1", questions[0]?.id ?? ""]);
  await world.resume();
  expect(world.read("tools/m.py")).toBe("new\n");
});

test("an ignored file that an isolated task wrote by name is merged and handed on, but not committed", async () => {
  const role = { tools: ["write_file", "read_file", "bash"], workspace: "isolated" };
  const plan = [
    { id: "a", role: "a", task: "Write." },
    { id: "b", role: "b", task: "Read.", needs: ["a"] },
  ];
  const world = await scene(
    { plan, commit: true, roles: { a: role, b: role } },
    {
      a: byTurn(
        call("write_file", { path: "out/report.txt", content: "The report." }),
        call("bash", { command: "touch out/cache source" }),
        done,
      ),
      b: byTurn(call("read_file", { path: "out/report.txt" }), done),
    },
  );
  world.write(".gitignore", "out/\n");
  const git = commitAll(world);
  await world.run();
  expect([world.read("out/report.txt"), world.requests("b")[1]?.latest]).toEqual(["The report.", "The report."]);
  expect(existsSync(join(world.workspace, "out/cache"))).toBe(false);
  expect([git("ls-files"), git("status", "-s")]).toEqual([".gitignore\nsource", ""]);
});

const isolated = { roles: { agent: { tools: ["bash"], workspace: "isolated" } } };

test("setup that fails says so with its output, and one that a crash cut off runs again", async () => {
  const install = shellTool(
    'test -e "$HOME/ready" || { echo NO-NETWORK; exit 1; }; echo x >> "$HOME/runs"; echo made > made; until test -e "$HOME/go"; do sleep 0.05; done',
  );
  const world = await scene(
    { ...isolated, setup: "install", tools: { install } },
    { agent: byTurn(call("bash", { command: "cp made mine" }), done) },
  );
  world.write("f", "f");
  commitAll(world);
  const home = { HOME: world.root };
  const resume = ["resume", "r1"];
  const failed = JSON.parse((await world.artel(world.runArgs(), 1, home)).stdout);
  expect([failed.error.message, world.requests()]).toEqual([
    expect.stringMatching(/setup command "install" failed.*NO-NETWORK/s),
    [],
  ]);
  world.write("../ready", "");
  const dying = world.start(resume, home);
  await until(() => existsSync(join(world.root, "runs")));
  await dying.kill();
  world.write("../go", "");
  await world.artel(resume, 0, home);
  expect([world.read("../runs"), world.read("mine"), existsSync(join(world.workspace, "made"))]).toEqual([
    "x\nx\n",
    "made\n",
    false,
  ]);
  const ran = (await world.events()).flatMap(({ type, data }) => (type === "workspace.set_up" ? data.status : []));
  expect(ran).toEqual(["failed", "ok"]);
});

test.runIf(needs("Python 3 with venv", canRun("python3", "-c", "import venv")))(
  "a virtual environment's launchers and editable installs lead to the worktree",
  async () => {
    const command = "echo 'N = 2' > src/calc.py && .venv/bin/show";
    const world = await scene(isolated, { agent: byTurn(call("bash", { command }), done) });
    const python = join(world.workspace, ".venv/bin/python");
    world.write(".gitignore", ".venv/\n__pycache__/\n");
    world.write("src/calc.py", "N = 1\n");
    execFileSync("python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: world.workspace });
    const packages = execFileSync(python, ["-c", "import site; print(site.getsitepackages()[0], end='')"], {
      encoding: "utf8",
    });
    writeFileSync(join(packages, "__editable__.calc-1.pth"), `${world.workspace}/src\n`);
    const launcher = `#!${python}\nimport calc, sys\nprint("N is", calc.N, sys.prefix)\n`;
    writeFileSync(join(world.workspace, ".venv/bin/show"), launcher, { mode: 0o755 });
    commitAll(world);
    await world.run();
    expect(world.requests()[1]?.latest).toMatch(/N is 2 .*worktrees/);
    expect(readFileSync(join(world.workspace, ".venv/bin/show"), "utf8")).toBe(launcher);
  },
);
