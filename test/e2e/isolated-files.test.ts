import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn, call, type Scene, say, scene } from "../support/scene.ts";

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
