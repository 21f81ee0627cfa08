import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasBubblewrap, processesWith, uniqueSleep } from "../../packages/tools/tools.fixture.ts";
import { byTurn, call, say, scene, scratchFolder, until } from "../support/scene.ts";

const done = say("Done.");
const using = (tools: string[], rest = {}) => ({
  sandbox: "auto",
  protect: ["tools/**"],
  roles: { agent: { tools, ...rest } },
});

describe.runIf(hasBubblewrap())("with bubblewrap", () => {
  test("a saved script is confined like any command", async () => {
    const script = "#!/bin/sh\necho in > in; echo x > ../out; echo x > tools/m.py; ls ../data; env";
    const { run, read, write, root, requests } = await scene(using(["save_script"]), {
      agent: byTurn(call("save_script", { name: "tidy", description: "Tidies.", script }), call("tidy"), done),
    });
    write("tools/m.py", "kept");
    await run();
    expect([read("in"), existsSync(join(root, "out")), read("tools/m.py")]).toEqual(["in\n", false, "kept"]);
    expect(requests()[2]?.latest).toContain("ARTEL_IDEMPOTENCY_KEY");
    expect(requests()[2]?.latest).not.toMatch(/scripted-key|\.db/);
  });

  test("an isolated task's commands work in its worktree, and are merged", async () => {
    const { run, read, write, workspace, requests } = await scene(using(["bash"], { workspace: "isolated" }), {
      agent: byTurn(call("bash", { command: "echo new > new.txt; echo x > tools/m.py; git status --short" }), done),
    });
    write("tools/m.py", "kept");
    for (const args of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "Start"],
    ])
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], { cwd: workspace });
    await run();
    expect([requests()[1]?.latest, read("new.txt"), read("tools/m.py")]).toEqual([
      expect.stringMatching(/^\?\? new.txt\n.*Read-only file system$/),
      "new\n",
      "kept",
    ]);
  });

  test("even a process that leaves its session dies with a killed owner", async () => {
    const sleep = uniqueSleep();
    const { start, runArgs, workspace } = await scene(using(["bash"]), {
      agent: call("bash", { command: `setsid sh -c 'touch ready; exec ${sleep}' & ${sleep}` }),
    });
    const owner = start(runArgs());
    await until(() => existsSync(join(workspace, "ready")));
    await owner.kill();
    await until(() => processesWith(sleep).length === 0);
  });
});

test.each([
  ["approve", true],
  ["deny", false],
])("with no sandbox the person is asked once per run, and may %s", async (reply, hasRun) => {
  const { artel, runArgs, workspace, requests } = await scene(
    { ...using(["mark"]), tools: { mark: { command: ["/bin/sh", "-c", ": > ran"] } } },
    { agent: byTurn(call("mark"), call("mark"), done) },
  );
  const bare = { PATH: scratchFolder() };
  const { questions } = JSON.parse((await artel(runArgs(), 3, bare)).stdout);
  expect([questions.length, questions[0].text, existsSync(join(workspace, "ran"))]).toEqual([
    1,
    expect.stringContaining("unconfined"),
    false,
  ]);
  await artel([reply, "r1", questions[0].id]);
  await artel(["resume", "r1"], 0, bare);
  expect([existsSync(join(workspace, "ran")), requests().length]).toEqual([hasRun, 3]);
});
