import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn, call, inOrder, type Scene, say, scene, shellTool, until } from "../support/scene.ts";

const bash = (command: string) => call("bash", { command });
const done = say("Done.");
const accept = call("review", { verdict: "accept", feedback: "Good." });
const shell = { tools: ["bash"] };
const code = { id: "code", role: "coder", task: "Write it." };
const check = { id: "test", tool: "suite", reviews: ["code"] };

function commit({ workspace }: Scene, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(workspace, name), text);
  const script = "git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm start";
  execFileSync("sh", ["-c", script], { cwd: workspace });
}

test("a person is shown the reviewed files as they are, with what checks and reviewers wrote, and no other step's", async () => {
  const world = await scene(
    {
      plan: [
        code,
        check,
        { id: "review", role: "reviewer", reviews: ["code"], needs: ["test"] },
        { id: "polish", role: "polisher", needs: ["review"] },
        { id: "ship", ask: "Ship it?", reviews: ["code"], needs: ["polish"] },
      ],
      roles: { coder: shell, reviewer: shell, polisher: shell },
      tools: { suite: shellTool("wc -l < f > f.snap") },
    },
    {
      coder: byTurn(bash("echo coded >> f"), done),
      reviewer: inOrder(bash("echo reviewed > g"), accept, accept),
      polisher: byTurn(bash("echo polished >> f; echo aside > h"), done),
    },
  );
  commit(world, { f: "" });
  const { stdout } = await world.artel(["run", "Go.", "-t", world.teamFile, "--id", "r1", "--json"], 3);
  const { questions, tasks } = JSON.parse(stdout);
  expect(questions[0].text).toMatch(/\+coded\n\+polished.*f\.snap.*\+2.*\+reviewed/s);
  expect(questions[0].text).not.toContain("aside");
  expect(tasks.map(({ attempts }) => attempts)).toEqual([1, 2, 2, 1, 1]);
});

test.each(["idempotent", "none"])(
  "another run cannot come between a change and its check, whose effect is %s",
  async (effect) => {
    let finish = () => {};
    const mayFinish = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const world = await scene(
      {
        plan: [code, check],
        roles: { coder: shell },
        tools: { suite: { ...shellTool("sleep 0.2; ! grep broken f"), effect } },
      },
      {
        coder: inOrder(
          bash("echo first > g"),
          () => mayFinish.then(() => done),
          bash("echo broken > f"),
          done,
          bash("echo mended > f"),
          done,
        ),
      },
    );
    commit(world, { f: "" });
    const start = (id: string) => world.start(["run", "Go.", "-t", world.teamFile, "--id", id, "--json"]);
    const first = start("r1");
    await until(() => world.requests().length === 2);
    const second = start("r2");
    await until(async () => /waiting for the workspace/.test((await world.start(["why", "r2", "code"]).done).stdout));
    finish();
    const ends = await Promise.all([first.done, second.done]);
    expect(ends.map(({ stdout }) => JSON.parse(stdout).tasks[0].attempts)).toEqual([1, 2]);
  },
);

test.each(["a repository", "a plain folder"])(
  "in %s, a baseline is tried on a copy of all the files as found",
  async (place) => {
    const world = await scene(
      {
        plan: [code, { ...check, baseline: true }],
        roles: { coder: shell },
        tools: { suite: shellTool("echo not ok: $(cat f dirty lib); cat f >> trace; exit 1") },
      },
      { coder: inOrder(bash("echo new > f; rm dirty"), done, say("Not mine.")) },
    );
    commit(world, { f: "old\n", ".gitignore": "lib\ntrace\n", lib: "ignored\n" });
    if (place === "a plain folder") rmSync(join(world.workspace, ".git"), { recursive: true });
    writeFileSync(join(world.workspace, "dirty"), "uncommitted\n");
    const { stdout } = await world.artel(["run", "Go.", "-t", world.teamFile, "--id", "r1", "--json"], 3);
    expect(JSON.parse(stdout).questions[0].text).toMatch(/not ok: old uncommitted ignored.*not ok: new ignored/s);
    expect(readFileSync(join(world.workspace, "trace"), "utf8")).toBe("new\nnew\n");
  },
);

test("an edit that is made while the run waits has the check run again before a guarded step", async () => {
  const world = await scene(
    {
      plan: [
        code,
        check,
        { id: "ship", ask: "Ship it?", needs: ["test"] },
        { id: "push", tool: "push", needs: ["ship"] },
      ],
      roles: { coder: shell },
      tools: { suite: shellTool("! grep broken f"), push: { ...shellTool("cp f pushed"), effect: "once" } },
    },
    { coder: inOrder(bash("echo good > f"), done, bash("echo mended > f"), done) },
  );
  commit(world, { f: "" });
  const { stdout } = await world.artel(["run", "Go.", "-t", world.teamFile, "--id", "r1", "--json"], 3);
  writeFileSync(join(world.workspace, "f"), "broken\n");
  await world.artel(["approve", "r1", JSON.parse(stdout).questions[0].id]);
  await world.resume(3);
  expect(world.requests()[2].latest).toContain('someone outside this run changed "f"');
  expect((await world.events()).filter(({ type, task }) => type === "tool.started" && task === "push")).toEqual([]);
});
