import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { until } from "../../../test/support/scratch.ts";
import { bench, hasBubblewrap, serve } from "../tools.fixture.ts";

function sandboxed(team = {}, options = {}) {
  const world = bench({ sandbox: "bubblewrap", ...team }, options);
  return { ...world, bash: (command, rest) => world.call("bash", { command }, rest) };
}

describe.runIf(hasBubblewrap())("bubblewrap", () => {
  test("only the workspace is written", async () => {
    const { bash, read, has } = sandboxed();
    const { output } = await bash(
      "echo in > in; echo x > ../out; echo x > ~/out; test -w /usr || test -w /etc || echo sealed",
    );
    expect([read("in"), has("../out"), has("../home/out"), output]).toEqual(["in\n", false, false, "sealed"]);
  });

  test("the home folder, the data folder and .env files are out of sight, and no capability is left", async () => {
    const { bash, write, read } = sandboxed({}, { env: { KEY: "SECRET" } });
    for (const path of ["../home/.ssh/id", ".artel/log", ".env", "app/.env.local", ".envs/prod"]) write(path, "SECRET");
    const { output } = await bash(
      "mv app moved; grep -rs SECRET . ~; env; echo x > .env; grep CapEff /proc/self/status",
    );
    expect(output).not.toContain("SECRET");
    expect(output).toMatch(/CapEff:\s0+$/m);
    expect([read(".env"), read("app/.env.local")]).toEqual(["SECRET", "SECRET"]);
  });

  test("a command has the network only with a person's approval, and is told how to ask for it", async () => {
    const { call } = sandboxed();
    const { url, requests } = await serve((_, response) => response.end());
    const get = (path) => ({ command: `node -e 'fetch("${url}/${path}")'`, network: true });
    expect((await call("bash", get("unasked"))).output).toContain("call bash again with `network: true`");
    expect(await call("bash", get("allowed"), { approval: {} })).toEqual({ status: "ok", output: "" });
    await call("bash", { ...get("plain"), network: false }, { approval: {} });
    expect(requests).toEqual(["/allowed"]);
    expect((await call("bash", { command: "false" })).output).toBe("Exit code 1.");
  });

  test("toolchains on PATH work, and what lies beside them stays hidden", async () => {
    const env = ({ home }) => ({ PATH: `${home}/.nvm/v1/bin:${home}/.local/bin:${home}/bin:${process.env.PATH}` });
    const { bash, write, home } = sandboxed({}, { env });
    write("../home/.nvm/v1/lib/tool.sh", "#!/bin/sh\necho nvm", 0o755);
    write("../home/.local/share/pipx/v/bin/tool", "#!/bin/sh\necho pipx", 0o755);
    write("../home/bin/own", "#!/bin/sh\necho own", 0o755);
    for (const path of [".nvm/v1/credentials", ".local/share/keyrings/k", "notes"]) write(join(home, path), "SECRET");
    for (const path of [".nvm/v1/bin", ".local/bin"]) mkdirSync(join(home, path));
    symlinkSync("../lib/tool.sh", join(home, ".nvm/v1/bin/one"));
    symlinkSync(join(home, ".local/share/pipx/v/bin/tool"), join(home, ".local/bin/two"));
    expect((await bash("one; two; own; grep -rs SECRET ~; test -w ~/bin || echo sealed")).output).toBe(
      "nvm\npipx\nown\nsealed",
    );
  });

  test("Go's downloaded modules can be read, and not changed", async () => {
    const { bash, write } = sandboxed();
    write("../home/go/pkg/mod/a.go", "package a\n");
    write("../home/go/src/notes", "SECRET");
    const command = "cat ~/go/pkg/mod/a.go; grep -rs SECRET ~; test -w ~/go/pkg/mod || echo sealed";
    expect((await bash(command)).output).toBe("package a\nsealed");
  });

  test("a folder of the workspace on PATH neither supplies the sandbox nor widens it", async () => {
    const env = ({ root }) => ({ PATH: `${root}/workspace/bin:${process.env.PATH}` });
    const { bash, write, has, home, root, workspace } = sandboxed({}, { env });
    write("bin/bwrap", `#!/bin/sh\ntouch ${root}/ran`, 0o755);
    write("../home/key", "SECRET");
    symlinkSync(join(home, "key"), join(workspace, "bin/key"));
    expect([(await bash("cat bin/key 2>/dev/null || echo hidden")).output, has("../ran")]).toEqual(["hidden", false]);
  });

  test("mounts are readable, and can uncover a .env file", async () => {
    const { bash, write, read } = sandboxed({ sandbox: { kind: "bubblewrap", mounts: ["~/models", ".env.test"] } });
    write("../home/models/a", "A");
    write(".env.test", "B");
    expect((await bash("echo x > ~/models/a; cat ~/models/a .env.test")).output).toMatch(
      /^AB\n.*Read-only file system$/,
    );
    expect(read("../home/models/a")).toBe("A");
    const missing = await sandboxed({ sandbox: { kind: "bubblewrap", mounts: ["~/absent"] } }).bash("true");
    expect(missing).toEqual({ status: "broken", output: expect.stringContaining("sandbox.mounts") });
  });

  test("a .env template is an ordinary file, unless a .env file links to it", async () => {
    const { call, write, read, workspace } = bench({ sandbox: "bubblewrap" });
    write(".env.sample", "KEY=linked\n");
    symlinkSync(".env.sample", join(workspace, ".env"));
    write(".env.example", "KEY=\n");
    write(".env.local", "KEY=secret\n");
    const { output } = await call("bash", { command: "exec 2>/dev/null; echo x >> .env.example; cat .env.*" });
    expect([output, read(".env.example")]).toEqual(["KEY=\nx", "KEY=\nx\n"]);
  });

  test("there is no network unless the team or the tool gives it", async () => {
    const { url, requests } = await serve((_, response) => response.end());
    const command = ["node", "-e", `fetch("${url}")`];
    const tools = { closed: { command }, open: { command, network: true }, free: { command, sandbox: false } };
    const { call } = sandboxed({ tools });
    expect([(await call("closed")).status, requests.length]).toEqual(["failed", 0]);
    expect([(await call("open")).status, (await call("free")).status]).toEqual(["ok", "ok"]);
    expect((await sandboxed({ tools, sandbox: { kind: "bubblewrap", network: true } }).call("closed")).status).toBe(
      "ok",
    );
  });

  test("protected paths, .git and the team file withstand writing, removing and renaming", async () => {
    const { bash, write, read, workspace } = sandboxed({ protect: ["a/tools/**", "**/*.lock"] });
    const paths = [
      "a/tools/m.py",
      "a/tools/deep/.env",
      "b/yarn.lock",
      ".git/config",
      "sub/.git/config",
      "artel.yaml",
      "src/real.py",
    ];
    for (const path of paths) write(path, "KEPT");
    symlinkSync("../../src/real.py", join(workspace, "a/tools/link.py"));
    await bash(
      `mv a a2; mv b b2; for f in ${paths.join(" ")} a/tools/deep/new; do ln $f h; echo x > h; rm -f h $f; echo x > $f; done; echo ok > a/free`,
    );
    expect(paths.map(read)).toEqual(paths.map(() => "KEPT"));
    expect([read("a/free"), readdirSync(join(workspace, "a/tools/deep"))]).toEqual(["ok\n", [".env"]]);
  });

  test("protected folders that do not exist cannot be made, and no trace of them is left", async () => {
    const { bash, workspace } = sandboxed({ protect: ["a/tools/**"] });
    const { output } = await bash(
      "for f in a/tools .git; do mkdir -p $f; touch $f/x 2>/dev/null || echo refused; done",
    );
    expect([output, readdirSync(workspace)]).toEqual(["refused\nrefused", [".artel", "artel.yaml"]]);
  });

  test("a missing folder stays closed to one command when another ends", async () => {
    const { bash, has, write } = sandboxed({ protect: ["tools/**"] });
    const first = bash("touch first; until [ -e second ]; do sleep 0.05; done");
    await until(() => has("first"));
    const second = bash(
      "touch second; until [ -e go ]; do sleep 0.05; done; mkdir -p tools; touch tools/x 2>/dev/null || echo refused",
    );
    await first;
    write("go", "");
    expect([(await second).output, has("tools")]).toEqual(["refused", false]);
  });

  test("new protected files are set aside, and a protected link is put back", async () => {
    const { bash, write, read, has, workspace, data } = sandboxed({ protect: ["**/*.lock", "deploy.sh", "shared/**"] });
    write("lib/x", "KEPT");
    symlinkSync("lib", join(workspace, "shared"));
    const outcome = await bash(
      "mkdir -p n/.git; echo x | tee n/a.lock deploy.sh; chmod 111 n; rm shared; mkdir shared; echo x > shared/x",
    );
    expect(outcome).toEqual({
      status: "failed",
      output: expect.stringContaining("deploy.sh, shared, n/.git, n/a.lock"),
    });
    expect([
      has("deploy.sh"),
      has("n/a.lock"),
      has("n/.git"),
      read("shared/x"),
      readlinkSync(join(workspace, "shared")),
    ]).toEqual([false, false, false, "KEPT", "lib"]);
    const [aside] = readdirSync(join(data, "set-aside"));
    expect(read(join(data, "set-aside", aside, "deploy.sh"))).toBe("x\n");
  });

  test("in a worktree inside the data folder, git can read, and the rest stays hidden", async () => {
    const { bash, write, read, workspace, data } = sandboxed();
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], { cwd: workspace });
    const folder = join(data, "worktrees/a");
    git("init", "-q");
    git("add", "artel.yaml");
    git("commit", "-qm", "Start");
    git("worktree", "add", "-q", "--detach", folder);
    for (const path of [".env", ".artel/log"]) write(path, "SECRET");
    const command = `echo x > new; echo x > artel.yaml; grep -rs SECRET ${workspace}; git status --short`;
    expect((await bash(command, { folder })).output).toMatch(/^\?\? new\n.*artel.yaml: Read-only file system$/);
    expect(read(join(folder, "new"))).toBe("x\n");
  });
});
