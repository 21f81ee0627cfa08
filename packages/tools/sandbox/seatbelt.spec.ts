import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { wrapCommandWithSandboxLinux } from "@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js";
import { quote } from "@anthropic-ai/sandbox-runtime/dist/utils/shell-quote.js";
import { describe, expect, onTestFinished, test } from "vitest";
import { builtinTool } from "../../core/toolset/builtins.ts";
import { LOCAL_PORTS } from "../../core/toolset/network.ts";
import { announced, execute, outcomeOf } from "../process/execute.ts";
import { Groups } from "../process/groups.ts";
import { bench, hasBubblewrap, serve } from "../tools.fixture.ts";
import { confined } from "./confine.ts";
import { candidates } from "./detect.ts";
import { forMacOS, seatbelt } from "./seatbelt.ts";

/** Runs commands under the policy that a Mac gets. By default, the library's Linux side enforces it. */
function underPolicy(team = {}, wrap = wrapCommandWithSandboxLinux) {
  const world = bench({ sandbox: "auto", ...team });
  const { root, home, workspace, data, place } = world;
  const scratch = join(root, "scratch");
  mkdirSync(scratch);
  const groups = new Groups();
  onTestFinished(() => groups.close());
  const env = { HOME: home, PATH: `${workspace}/bin:${home}/.pyenv/bin:${process.env.PATH}` };
  const engine = seatbelt(env, env.PATH.split(":").slice(1), wrap);
  function bash(command, { folder = workspace, network = false, ...more } = {}) {
    const invocation = { ...place, tool: builtinTool("bash"), args: { command, network }, approval: {}, ...more };
    const launch = { argv: announced(["bash", "--norc", "-c", command]), cwd: folder, env };
    return confined({ engine, hideouts: { data, env }, invocation, launch, scratch }, async (cell) => {
      const ending = await execute(groups, cell, "", new AbortController().signal);
      return outcomeOf(ending, { wasStopped: false, isSandboxed: true }, invocation);
    });
  }
  return { ...world, bash };
}

describe.runIf(hasBubblewrap())("the policy for macOS, enforced by the library on Linux", () => {
  test("only the workspace is written, and not what is protected there", async () => {
    const { bash, write, read, has } = underPolicy({ protect: ["tools/**", "*.lock"] });
    for (const path of ["tools/a", ".git/HEAD"]) write(path, "kept");
    await bash("for f in in ../out ../home/out tools/a .git/HEAD artel.yaml .artel/x new.lock; do echo x > $f; done");
    expect(["in", "tools/a", ".git/HEAD", "artel.yaml"].map(read)).toEqual(["x\n", "kept", "kept", "name: test\n"]);
    expect(["../out", "../home/out", ".artel/x", "new.lock"].filter(has)).toEqual([]);
  });

  test("secrets are out of sight, while toolchains and a home of its own work", async () => {
    const { bash, write } = underPolicy();
    for (const path of ["../home/.ssh/id", ".artel/log", ".env", "app/[id]/.env.local"]) write(path, "SECRET");
    write("../home/.pyenv/bin/tool", "#!/bin/sh\ncat ~/.pyenv/version", 0o755);
    write("../home/.pyenv/version", "3.12");
    const { output } = await bash("grep -rs SECRET .. ~; echo x > ~/a && echo x > $TMPDIR/a && tool");
    expect(output).toBe("3.12");
  });

  test("an isolated task works inside the data folder, and sees no more of it", async () => {
    const { bash, write, read, data } = underPolicy();
    write(".artel/runs/r1/tree/a", "mine");
    for (const path of [".artel/log", "other"]) write(path, "SECRET");
    const folder = join(data, "runs/r1/tree");
    expect((await bash("grep -rs SECRET ../../../..; cat a; echo x > b", { folder })).output).toBe("mine");
    expect(read(join(folder, "b"))).toBe("x\n");
  });

  test("there is no network, unless it is given", async () => {
    const { bash } = underPolicy();
    const { url, requests } = await serve((_, response) => response.end());
    await bash(`node -e 'fetch("${url}/unasked")'`);
    await bash(`node -e 'fetch("${url}/allowed")'`, { network: true });
    expect(requests).toEqual(["/allowed"]);
  });

  test("no program of the workspace runs before the sandbox does", async () => {
    const { bash, write, has, root } = underPolicy();
    for (const name of ["env", "bwrap"]) write(`bin/${name}`, `#!/bin/sh\n: > ${root}/out`, 0o755);
    expect([(await bash("echo in")).output, has("../out")]).toEqual(["in", false]);
  });
});

test("the profile for macOS denies secrets after it allows the workspace, and allows no port", async () => {
  let line = "";
  const { bash, write, workspace } = underPolicy({}, (policy) => {
    line = forMacOS(policy);
    return "true";
  });
  for (const path of [".env", "app/[id]/.env"]) write(path, "SECRET");
  await bash("true");
  const rules = (kind) => line.split(/\n(?=\(|;)/).filter((rule) => rule.startsWith(`(${kind}\n`));
  expect(rules("allow file-read*").at(-1)).toContain(`(subpath "${workspace}")`);
  expect(line.lastIndexOf("(deny file-read*\n")).toBeGreaterThan(line.lastIndexOf("(allow file-read*\n"));
  for (const rule of [rules("deny file-read*").at(-1), rules("deny file-write*").at(-1)]) {
    for (const name of [".env", ".artel"]) expect(rule).toContain(`(subpath "${workspace}/${name}")`);
    expect(rule).toContain("/app/[^/]id[^/]/");
  }
  expect(line).not.toMatch(/\(allow network\*|(local|remote) ip/);
});

test.each([
  "Error: listen EPERM: operation not permitted 127.0.0.1",
  "httptest: failed to listen on a port: listen tcp6 [::1]:0: bind: operation not permitted",
  "    self.socket.bind(self.server_address)\nPermissionError: [Errno 1] Operation not permitted",
])("a check that is refused a port is held for a person, and gets ports only by their leave: %s", async (refusal) => {
  let line = "";
  const { bash } = underPolicy({}, (policy) => {
    line = forMacOS(policy);
    return `sh -c ${quote([policy.command])}`;
  });
  const suite = `echo ${quote([refusal])}; exit 1`;
  const asCheck = { isCheck: true, tool: { ...builtinTool("bash"), effect: "idempotent" } };
  expect((await bash(suite)).status).toBe("failed");
  expect(await bash(suite, asCheck)).toMatchObject({ status: "held", token: LOCAL_PORTS });
  expect(line).not.toMatch(/(local|remote) ip/);
  expect((await bash(suite, { ...asCheck, mayUsePorts: true })).status).toBe("failed");
  expect(line.match(/\(allow network\*|\(remote ip .*?\)/g)).toEqual(['(remote ip "localhost:*")']);
});

test("a Mac tries its own sandbox first, but not for an image or an outside agent", () => {
  expect(candidates({ kind: "auto" }, "darwin", false)).toEqual(["seatbelt", "docker"]);
  expect(candidates({ kind: "auto", image: "node" }, "darwin", false)).toEqual(["docker", "seatbelt"]);
  expect(candidates({ kind: "auto" }, "darwin", true)).toEqual(["docker"]);
});
