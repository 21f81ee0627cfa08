// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of .mcp.json
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DESK } from "../../packages/tools/mcp/servers.fixture.ts";
import { canRun, needs } from "../support/needs.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, hang, inOrder, type Script, say, scene, until } from "../support/scene.ts";

const hasBubblewrap = needs("bubblewrap", canRun("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true"));
const put = (path: string) => call("write_file", { path, content: "New.\n" });
const bash = (command: string) => call("bash", { command });

async function project(agent: Script, team = {}) {
  const world = await scene({ roles: { agent: { tools: ["write_file", "bash"] } }, ...team }, { agent });
  world.write(".gitignore", "deps/\n.env\n");
  world.write("src/old.txt", "Old.\n");
  const git = repository(world.workspace);
  world.write("deps/lib.txt", "A library.\n");
  world.write(".env", "TOKEN=SECRET-WORD\n");
  world.write("src/old.txt", "Mine.\n");
  world.write("notes.txt", "Mine.\n");
  return {
    ...world,
    git,
    args: (branch = "work", id = "r1") => [...world.runArgs(id), "--branch", branch],
    commits: () => git("log", "--reverse", "--format=%s", "--name-status", "HEAD..work").split(/\n+/),
    worktrees: () =>
      git("worktree", "list", "--porcelain")
        .match(/(?<=^worktree ).*/gm)
        ?.slice(1) ?? [],
  };
}

test("a run starts from HEAD with the ignored files, and it and each follow-up make one commit", async () => {
  const look = bash("cat src/old.txt deps/lib.txt notes.txt .env; rm src/old.txt");
  const replies = byTurn(look, put("a.txt"), say("Added the first file."), put("b.txt"), say("Added the second file."));
  const { artel, args, git, commits, worktrees, requests } = await project(replies, { commit: true });
  const folder = () => [git("symbolic-ref", "HEAD"), git("status", "--porcelain"), git("diff", "HEAD")];
  const before = folder();
  expect(JSON.parse((await artel(args())).stdout).branch).toBe("work");
  expect(requests()[1]?.latest).toMatch(/Old\.\nA library\./);
  expect(requests()[1]?.latest).not.toMatch(/Mine|SECRET-WORD/);
  expect((await artel(["say", "r1", "Add another."])).stderr).toContain("completed on the branch work");
  const [worktree = ""] = worktrees();
  writeFileSync(join(worktree, "later.txt"), "Mine.\n");
  await artel(["say", "r1", "Why that name?"]);
  await artel(args());
  const made = ["Added the first file", "A\ta.txt", "D\tsrc/old.txt", "Added the second file", "A\tb.txt"];
  expect([commits(), folder()]).toEqual([made, before]);
  await artel(["delete", "r1"]);
  expect([commits(), folder(), worktrees(), existsSync(worktree)]).toEqual([made, before, [], false]);
});

test("an undo and a redo are commits, and so outlast the worktree", async () => {
  const replies = byTurn(put("a.txt"), say("Added one."), put("b.txt"), say("Added two."));
  const { artel, args, git, commits } = await project(replies);
  await artel(args());
  await artel(["say", "r1", "Add another."]);
  for (const flags of [["--last"], ["--redo"], [], []]) await artel(["undo", "r1", ...flags]);
  await artel(["delete", "r1"]);
  expect(commits().slice(4)).toEqual([
    ...["Undo the latest work of the run", "D\tb.txt", "Redo the work that was undone", "A\tb.txt"],
    ...["Undo the work of the run", "D\ta.txt", "D\tb.txt"],
  ]);
  expect(git("diff", "HEAD", "work")).toBe("");
});

test("after a follow-up that was cancelled, an undo reaches the branch, and unfinished work does not", async () => {
  const replies = inOrder(put("a.txt"), say("Added one."), put("b.txt"), hang);
  const { artel, args, commits, start, requests } = await project(replies);
  await artel(args());
  const saying = start(["say", "r1", "Add another."]);
  await until(() => requests().length === 4);
  await saying.kill();
  await artel(["cancel", "r1"]);
  await artel(["undo", "r1"]);
  expect((await artel(["undo", "r1", "--redo"])).stderr).toContain("its branch stays as it is");
  expect(commits()).toEqual(["Add a.txt", "A\ta.txt", "Undo the work of the run", "D\ta.txt"]);
});

test.runIf(hasBubblewrap)("a command cannot read the user's own folder, wherever that lies", async () => {
  // The sandbox hides the temporary folder anyway.
  mkdirSync(".cache", { recursive: true });
  const own = mkdtempSync(resolve(".cache/branch-"));
  onTestFinished(() => rmSync(own, { recursive: true }));
  repository(own);
  writeFileSync(join(own, ".env"), "TOKEN=SECRET-WORD\n");
  const look = bash(`cat ${own}/.env; git log --format=%s`);
  const { artel, args, requests } = await project(byTurn(look, say("Done.")), { sandbox: "bubblewrap" });
  await artel([...args(), "--workspace", own]);
  expect(requests()[1]?.latest).toContain("Start");
  expect(requests()[1]?.latest).not.toContain("SECRET-WORD");
});

test.for(["none", "bubblewrap"])(
  "the copies of the team's files are closed, with sandbox %s",
  async (sandbox, { skip }) => {
    if (sandbox === "bubblewrap" && !hasBubblewrap) skip();
    const closed = ["own.yaml", "role.md", "texts/role.md", "src/old.txt"];
    const overwrite = bash(sandbox === "none" ? "true" : `for f in ${closed.join(" ")}; do echo x > $f; done`);
    const world = await project(byTurn(...closed.map(put), overwrite, put("a.txt"), say("Added a file.")));
    const { artel, git, write, workspace, commits, requests } = world;
    const roles = { agent: { instructions: { file: "role.md" }, tools: ["write_file", "bash"] } };
    const protect = [join(workspace, "src")];
    write("own.yaml", JSON.stringify({ name: "t", model: "openai/agent", lead: "agent", roles, sandbox, protect }));
    write("texts/role.md", "Be brief.\n");
    symlinkSync("texts/role.md", join(workspace, "role.md"));
    git("add", ...closed);
    git("commit", "-m", "Add a team");
    await artel([
      "run",
      "Add a file.",
      "-t",
      join(workspace, "own.yaml"),
      "--workspace",
      workspace,
      "--branch",
      "work",
    ]);
    for (const { latest } of requests().slice(1, closed.length + 1)) expect(latest).toContain("is protected");
    expect(commits()).toEqual(["Added a file", "A\ta.txt"]);
  },
);

test("the servers of .mcp.json are given the worktree, and none starts in the user's folder", async () => {
  const replies = byTurn(call("desk__hello", {}), call("inner__hello", {}), say("Done."));
  const { artel, write, workspace, worktrees, requests } = await project(replies);
  const roles = { agent: { tools: ["desk.*", "inner.*"] } };
  write("own.yaml", JSON.stringify({ name: "t", model: "openai/agent", lead: "agent", roles, mcp: ".mcp.json" }));
  const args = [DESK, ".", "./src", "src/old.txt", "--in=${CLAUDE_PROJECT_DIR}", join(workspace, "src"), "../beside"];
  const desk = { command: process.execPath, args, env: { DESK_ROOM: "${CLAUDE_PROJECT_DIR}" } };
  const inner = {
    command: process.execPath,
    args: [DESK, `--root=${workspace}/src`, "--from=/usr"],
    env: { DESK_ROOM: `${workspace}:/usr:${workspace}/src` },
    cwd: "src",
  };
  write(".mcp.json", JSON.stringify({ mcpServers: { desk, inner } }));
  const team = ["-t", join(workspace, "own.yaml"), "--workspace", workspace, "--sandbox", "none"];
  await artel(["run", "Say hello.", ...team, "--branch", "work"]);
  const [tree = ""] = worktrees();
  const src = join(tree, "src");
  const [first, second] = requests()
    .slice(1)
    .map(({ latest }) => JSON.parse(latest.match(/\{.*\}/)[0]));
  expect(first).toEqual({
    args: [tree, src, join(src, "old.txt"), `--in=${tree}`, src, resolve(workspace, "../beside")],
    room: tree,
    cwd: expect.stringContaining("artel-mcp-"),
  });
  expect(second).toEqual({ args: [`--root=${src}`, "--from=/usr"], room: `${tree}:/usr:${src}`, cwd: src });
});

test("a killed run has no commit, and one when it is resumed", async () => {
  const { start, args, commits, requests, resume } = await project(inOrder(put("a.txt"), hang, say("Done.")));
  const first = start(args());
  await until(() => requests().length === 2);
  await first.kill();
  expect(commits()).toEqual([""]);
  await resume();
  expect(commits()).toEqual(["Add a.txt", "A\ta.txt"]);
});

test("a commit that cannot be made is an error, and resume makes it", async () => {
  const { artel, args, commits, workspace, resume } = await project(({ turn }) => {
    if (turn > 0) writeFileSync(lock, "");
    return turn > 0 ? say("Done.") : put("a.txt");
  });
  const lock = join(workspace, ".git/refs/heads/work.lock");
  expect((await artel(args(), 2)).stderr).toContain("work.lock");
  rmSync(lock);
  await resume();
  expect(commits()).toEqual(["Add a.txt", "A\ta.txt"]);
});

test("neither the user's ignored files nor credentials are committed", async () => {
  const expose = bash("rm .gitignore; mv deps/lib.txt lib.txt; echo A=1 > .env");
  const { artel, args, commits } = await project(byTurn(expose, say("Done.")));
  await artel(args());
  expect(commits().slice(1)).toEqual(["D\t.gitignore"]);
});

test("a subfolder's run commits under that folder, and its patch starts at the top", async () => {
  const { artel, args, commits } = await project(byTurn(put("a.txt"), say("Done.")));
  await artel([...args(), "--workspace", "src"]);
  expect(commits().slice(1)).toEqual(["A\tsrc/a.txt"]);
  expect((await artel(["changes"])).stdout).toContain("+++ b/src/a.txt");
});

test("a start that is refused leaves nothing, and harms no branch", async () => {
  const { artel, args, git, worktrees, root, runArgs, env } = await project(say("Done."));
  git("branch", "taken");
  await artel(args());
  const refusals: [string[], RegExp][] = [
    [args("taken", "r2"), /exists/],
    [args("taken/more", "r2"), /beside "taken"/],
    [args("a..b", "r2"), /does not allow/],
    [args("work", "r2"), /another run/],
    [args("other", "r1"), /not on the branch/],
    [[...args("other", "r2"), "--model", "anthropic/any"], /ANTHROPIC_API_KEY/],
    [[...args("other", "r2"), "--workspace", root], /needs a git repository/],
    [[...runArgs("r2"), "--branch", "other", "--server", env.OPENAI_BASE_URL], /--branch has no effect/],
  ];
  for (const [words, message] of refusals) expect((await artel(words, 2)).stderr).toMatch(message);
  expect([git("branch", "--no-contains", "HEAD", "--list"), git("branch", "--list", "taken", "other")]).toEqual([
    "",
    "  taken",
  ]);
  expect(worktrees()).toHaveLength(1);
});

test("a worktree whose run was never recorded is made anew", async () => {
  const { artel, args, data, worktrees } = await project(say("Done."));
  await artel(args());
  for (const end of ["", "-wal", "-shm"]) rmSync(join(data, `log.db${end}`), { force: true });
  await artel(args("work", "r2"));
  expect(worktrees()).toHaveLength(1);
});

test.runIf(hasBubblewrap)("a sandboxed command works in the worktree, and git reads there", async () => {
  const replies = byTurn(bash("echo More. >> src/old.txt; git status --short --branch"), say("Done."));
  const { artel, args, requests, commits, workspace } = await project(replies, { sandbox: "bubblewrap" });
  await artel(args(), 0, { ARTEL_DATA: "" });
  expect(requests()[1]?.latest).toContain("## work\n M src/old.txt");
  expect(commits().slice(1)).toEqual(["M\tsrc/old.txt"]);
  expect(readFileSync(join(workspace, "src/old.txt"), "utf8")).toBe("Mine.\n");
});
