import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startCollector } from "../e2e/collector.fixture.ts";
import { repository } from "../support/repository.ts";
import { ARTEL, type Asked, byTurn, call, type Scene, say, scene, shellTool, until } from "../support/scene.ts";
import { blocks, examplesOf, PAGES, ROOT, read } from "./pages.ts";

const DEBUGGING = "docs/debugging.md";
const EVALUATING = "docs/evaluating.md";
const examples = examplesOf(
  DEBUGGING,
  EVALUATING,
  "docs/tracing.md",
  "docs/console.md",
  "docs/architecture.md",
  "docs/developing.md",
  "docs/benchmarks.md",
  "docs/upgrading.md",
  "docs/glossary.md",
);

/** Runs the lines as a shell does, up to the first that fails, and returns what they print. */
async function follow(world: Scene, lines: string, env = {}) {
  const script = `artel() { "${process.execPath}" "${ARTEL}" "$@"; }\n${lines}`;
  const shell = spawn("bash", ["-ec", script], {
    cwd: world.workspace,
    env: { ...world.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const [stdout, stderr, [code]] = await Promise.all([
    textOf(shell.stdout),
    textOf(shell.stderr),
    once(shell, "close"),
  ]);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

const teamOf = (world: Scene) => readFileSync(world.teamFile, "utf8");

/** The run r1, whose draft was sent back once, and a better team beside it. */
async function reworkedRun(tools: string[] = []) {
  const plan = [
    { id: "draft", role: "writer", task: "Write." },
    { id: "index", role: "indexer", task: "Index.", needs: ["draft"] },
    { id: "review", role: "reviewer", task: "Review.", needs: ["index"], reviews: ["draft"] },
  ];
  const world = await scene(
    { plan, result: "draft", roles: { writer: { tools } } },
    {
      writer: byTurn(say("Formal draft."), say("Plain draft."), say("Short draft.")),
      indexer: ({ text }) => say(text.includes("Be brief.") ? "Brief index." : "Long index."),
      reviewer: ({ turn, text }) =>
        call("review", {
          verdict: turn === 0 && text.includes("Formal draft.") ? "rework" : "accept",
          feedback: "Too formal.",
        }),
    },
  );
  world.write("better.yaml", teamOf(world).replace("Be the indexer.", "Be brief."));
  world.write("notes.txt", "As the run found it.");
  repository(world.workspace);
  await world.run();
  return world;
}

test("a run is explained, forked with another team and compared", async () => {
  const world = await reworkedRun();
  const printed = await follow(world, examples.take(DEBUGGING, "artel diagnose"));
  const timeless = (text: string) => text.replace(/\d\d:\d\d:\d\d/g, "TIME");
  expect(timeless(printed)).toContain(timeless(blocks(DEBUGGING, "text").join("")));
  expect(printed).toContain(JSON.stringify(world.requests("indexer")[0]?.body));
  expect(printed).toContain('tasks.index.output: "Long index." → "Brief index."');
  expect(world.requests("writer")).toHaveLength(2);
});

test("a log is filtered, exported and replayed, and a step is sent back", async () => {
  const world = await reworkedRun();
  const printed = await follow(world, examples.take(DEBUGGING, "r1.jsonl"));
  const logged = printed.split("\n").filter((line) => line.startsWith("{"));
  expect(logged.map((line) => JSON.parse(line).task)).toEqual(["draft", "draft", "draft", "draft"]);
  expect(printed).toMatch(/running.*completed.*Plain draft\./s);

  expect(await follow(world, examples.take(DEBUGGING, "artel rework"))).toContain("Short draft.");
  expect(world.requests("writer").at(-1)?.latest).toContain("Make it shorter.");
});

test("a restored fork has the files as they were", async () => {
  const world = await reworkedRun(["write_file"]);
  world.write("notes.txt", "Edited since.");
  await follow(world, examples.take(DEBUGGING, "--restore"));
  expect(readFileSync(join(world.root, "try/notes.txt"), "utf8")).toBe("As the run found it.");
  expect((await world.show("r3")).status).toBe("completed");
});

test("the doctor calls the team's model, and records no run", async () => {
  const world = await scene({}, { agent: ({ tools }) => call(tools[0] ?? "") });
  world.write("better.yaml", teamOf(world));
  expect(await follow(world, examples.take(DEBUGGING, "artel doctor"))).toContain("openai/agent");
  expect(world.requests()).toHaveLength(1);
  expect((await world.artel(["runs", "--json"])).stdout).not.toContain('"id"');
});

test("a new run and a past one are traced", async () => {
  const world = await scene({}, { agent: say("Done.") });
  world.write("artel.yaml", teamOf(world));
  await world.run(0, "r0");
  const { env, named } = await startCollector();
  const lines = examples.take("docs/tracing.md", "artel trace").replace(/http:\S+/, env.OTEL_EXPORTER_OTLP_ENDPOINT);
  await follow(world, lines, { OTEL_EXPORTER_OTLP_PROTOCOL: env.OTEL_EXPORTER_OTLP_PROTOCOL });
  const traced = named("invoke_workflow team").map(({ attributes }) => attributes["gen_ai.conversation.id"]);
  expect(traced).toEqual(["r1", "r0"]);
});

/** A team that refunds, and notes each real payment in a file. */
async function shop() {
  const refunding = byTurn(call("refund"), say("Refunded order 17."));
  const clerk = ({ text }: Asked) => {
    if (text.includes("<claim>")) return say(JSON.stringify({ reason: "It does.", holds: true }));
    return text.includes("Is order 17 late?") ? say("It is late.") : refunding;
  };
  const world = await scene({}, { clerk });
  const payments = join(world.root, "payments");
  world.writeTeam({
    roles: { clerk: { tools: ["refund"] } },
    tools: { refund: shellTool(`echo paid >> "${payments}"; echo Refunded.`) },
  });
  world.write("artel.yaml", teamOf(world));
  return { ...world, payments };
}

test("cases are tried on two teams, and nothing is paid", async () => {
  const world = await shop();
  await world.run(0, "r17", "Refund order 17.");
  world.write("shorter.yaml", teamOf(world).replace("Be the clerk.", "Be short."));
  world.write("cases.yaml", examples.take(EVALUATING, "cases:"));
  const printed = await follow(world, examples.take(EVALUATING, "artel eval"));
  expect(printed).toMatch(/small refund \* +5\/5 +5\/5.*last week +5\/5 +5\/5/s);
  expect(readFileSync(world.payments, "utf8")).toBe("paid\n");
});

test("a table holds cases too", async () => {
  const world = await shop();
  world.write("cases.csv", examples.take(EVALUATING, "name,request"));
  const { stdout } = await world.artel(["eval", "cases.csv", "-t", "artel.yaml"]);
  expect(stdout).toMatch(/small refund +1\/1.*only a question +1\/1/s);
  expect(existsSync(world.payments)).toBe(false);
});

test("the console is served with the folder's teams", async () => {
  const world = await scene({}, { agent: say("Done.") });
  world.write("teams/team.json", teamOf(world));
  const [, ...args] = examples.take("docs/console.md", "artel ui").replace(/#.*/, "").trim().split(" ");
  const { output } = world.start([...args, "--no-open"]);
  const printed = () => /(http:\S+)#token=(\S+)/.exec(output.stdout + output.stderr);
  await until(printed);
  const [, address = "", token] = printed() ?? [];
  expect(await (await fetch(address)).text()).toMatch(/<!doctype html>/i);
  const teams = await fetch(new URL("v1/teams", address), { headers: { authorization: `Bearer ${token}` } });
  expect(await teams.text()).toContain('"name":"team"');
});

const matchesIn = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found = ""]) => found);
const MANUAL = PAGES.map(read).join("\n");

test("every npm script that the manual names exists", () => {
  const { scripts } = JSON.parse(read("package.json"));
  const named = matchesIn(MANUAL, /npm\s+run\s+(?:-s\s+)?([a-z][\w:-]*)/g);
  expect(named).toContain("bench");
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});

test("every benchmark that the manual names exists", () => {
  const commanded = matchesIn(MANUAL, /npm\s+run\s+bench\s+--\s+([a-z][a-z -]*)/g).flatMap((names) =>
    names.trim().split(" "),
  );
  const listed = matchesIn(read("docs/benchmarks.md"), /^[|-] `([a-z-]+)`(?: †)?(?::| \|)/gm);
  const files = [
    ...[...commanded, ...listed].map((name) => `test/bench/${name}.mjs`),
    ...matchesIn(MANUAL, /(test\/bench\/[\w/-]+\.mjs)/g),
  ];
  expect(files).toEqual(expect.arrayContaining(["test/bench/bill.mjs", "test/bench/replay.mjs"]));
  expect(files.filter((file) => !existsSync(join(ROOT, file)))).toEqual([]);
});

test("every example of these pages is run", () => {
  expect(examples.untaken()).toEqual([]);
});
