import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, inOrder, jsonLines, say, scene, scratchFolder, until } from "../support/scene.ts";

const AGENT = resolve("test/e2e/acp-agent.fixture.mjs");
const code = { id: "code", role: "coder" };

/** The role `coder` is the scripted agent, and the other roles are scripted models. */
async function hiring(script: object, { role = {}, agent = {}, team = {}, models = {} } = {}) {
  const record = join(scratchFolder(), "record");
  const command = [process.execPath, AGENT, JSON.stringify({ record, ...script })];
  const roles = { ...team.roles, coder: { model: undefined, agent: { command, ...agent }, ...role } };
  const world = await scene({ plan: [code], ...team, roles }, { ...models, coder: say("") });
  return { ...world, prompts: () => (existsSync(record) ? jsonLines(readFileSync(record, "utf8")) : []) };
}

const isAlive = (pid: number) => existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));

test("isolated, its files are merged and shown, and its calls and usage are in the log", async () => {
  const prompts = [[{ say: "First this." }, { write: "a.txt" }, { cost: 0.25 }, { say: "Written." }]];
  const world = await hiring({ prompts }, { role: { workspace: "isolated" } });
  repository(world.workspace);
  expect(await world.run()).toMatchObject({
    output: "Written.",
    usage: { inputTokens: 70, outputTokens: 7, cost: 0.25 },
  });
  expect((await world.artel(["changes", "r1"])).stdout).toContain("+Prompt 0");
  const actions = (await world.events()).flatMap(({ type, data }) =>
    type === "agent.acted" ? `${data.title} ${data.status}` : [],
  );
  expect(actions).toEqual(["Write a.txt started", "Write a.txt completed"]);
});

test("isolated, it is told that it works in a copy, and once what will not be merged", async () => {
  const prompts = [[{ write: "a.log" }, { say: "Written." }], [{ say: "It is in a.log." }]];
  const world = await hiring({ prompts }, { role: { workspace: "isolated" } });
  world.write(".gitignore", "*.log\n");
  repository(world.workspace);
  expect((await world.run()).output).toBe("It is in a.log.");
  expect(world.prompts().map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining("You work in a copy"),
    expect.stringContaining("- a.log: git ignores it"),
  ]);
  expect((await world.artel(["changes", "r1", "code"])).stdout).toContain("+Prompt 0");
});

test("what it changes in the workspace itself can be undone", async () => {
  const world = await hiring({ prompts: [[{ write: "a.txt" }, { say: "Written." }]] });
  repository(world.workspace);
  await world.run();
  await world.artel(["undo", "r1"]);
  expect(existsSync(join(world.workspace, "a.txt"))).toBe(false);
});

test.each([
  ["as JSON", (args) => ({ say: JSON.stringify(args) })],
  ["by MCP", (args) => ({ mcp: ["review", args] })],
  ["by its command", (args) => ({ shell: `artel-tool review '${JSON.stringify(args)}'` })],
])("as a reviewer it gives its verdict %s", async (_, move) => {
  const verdicts = [
    { verdict: "rework", feedback: "Shorter." },
    { verdict: "accept", feedback: "Good." },
  ];
  const team = {
    plan: [
      { id: "draft", role: "writer" },
      { ...code, reviews: ["draft"] },
    ],
    result: "draft",
  };
  const world = await hiring(
    { prompts: verdicts.map((each) => [move(each)]) },
    { team, models: { writer: inOrder(say("Long."), say("Short.")) } },
  );
  expect((await world.run()).output).toBe("Short.");
  expect(world.requests("writer")[1]?.latest).toContain("Shorter.");
});

test("chunks with ids of their own make one sentence, which a blank message does not wipe", async () => {
  const chunks = ["Let me see.", "The total ", "is 12", "50 euros.", "\n"];
  const world = await hiring({ prompts: [chunks.map((sayApart) => ({ sayApart }))] });
  expect((await world.run()).output).toBe("The total is 1250 euros.");
});

test("a turn that ends for an unknown reason gives no result", async () => {
  const world = await hiring({ prompts: [[{ say: "The total is 12" }, { stop: "error" }]] }, { role: { retries: 0 } });
  expect((await world.run(1)).error.message).toContain('stop reason "error"');
});

test("a team's tool answers it within one prompt", async () => {
  const team = { tools: { count: { command: ["echo", "17"], effect: "none" } } };
  const world = await hiring({ prompts: [[{ mcp: ["count", {}] }]] }, { team, role: { tools: ["count"] } });
  expect([(await world.run()).output, world.prompts().length]).toEqual(["17", 1]);
});

test("it is a child, and is asked a question in its own session", async () => {
  const lead = byTurn(
    call("delegate", { role: "coder", task: "Code." }),
    call("ask_agent", { to: "coder", question: "Why so?", wait: true }),
    ({ latest }) => say(latest),
  );
  const team = { plan: undefined, lead: "lead", roles: { lead: { delegates: ["coder"], tools: ["ask_agent"] } } };
  const world = await hiring({ prompts: [[{ say: "Coded." }], [{ say: "Because." }]] }, { team, models: { lead } });
  expect((await world.run()).output).toContain("Because.");
  const [first, second] = world.prompts();
  expect(second).toMatchObject({ sessionId: first.sessionId, prompt: expect.stringContaining("Why so?") });
});

test.each([
  ["approve", true],
  ["deny", false],
])("with approval, a person may %s a call, days later", async (verdict, isWritten) => {
  const world = await hiring({ prompts: [[{ write: "a.txt" }, { say: "Done." }]] }, { agent: { approval: true } });
  const { questions } = await world.run(3);
  expect(questions).toMatchObject([{ kind: "approval", text: expect.stringContaining("Write a.txt") }]);
  expect(existsSync(join(world.workspace, "a.txt"))).toBe(false);
  await world.artel([verdict, "r1", questions[0].id]);
  await world.resume();
  expect(existsSync(join(world.workspace, "a.txt"))).toBe(isWritten);
});

test("after a crash, one that cannot load its session is told what the log knows", async () => {
  const world = await hiring({ canLoad: false, prompts: [[{ write: "a.txt" }, { hang: true }], [{ say: "Done." }]] });
  const running = world.start(world.runArgs());
  await until(async () => world.prompts().length && JSON.stringify(await world.events()).includes('"completed"'));
  await running.kill();
  await world.resume();
  const [first, second] = world.prompts();
  expect(second.prompt).toMatch(/Do the job.*Write a.txt \(completed\)/s);
  expect([second.sessionId === first.sessionId, isAlive(first.pid)]).toEqual([false, false]);
});

test("one that cannot load its session is kept for rework, and invalidation begins a new one", async () => {
  const plan = [
    { id: "study", role: "scout" },
    { ...code, needs: ["study"] },
    { id: "check", role: "critic", reviews: ["study", "code"] },
  ];
  const back = (step: string) => call("review", { verdict: "rework", feedback: "Again.", steps: [step] });
  const models = {
    scout: inOrder(say("A."), say("B.")),
    critic: inOrder(back("code"), back("study"), call("review", { verdict: "accept", feedback: "" })),
  };
  const world = await hiring({ canLoad: false, prompts: [[{ say: "Done." }]] }, { team: { plan }, models });
  await world.run();
  const [first, second, third] = world.prompts().map(({ sessionId }) => sessionId);
  expect([second === first, third === first]).toEqual([true, false]);
});

test("text that comes just after the end of its turn is in its result, and odd usage is estimated", async () => {
  const prompts = [[{ say: "The total is 12" }, { sayLate: "50 euros." }]];
  const world = await hiring({ prompts, usage: { inputTokens: "many" } });
  expect((await world.run()).output).toBe("The total is 1250 euros.");
  expect((await world.events()).find(({ type }) => type === "model.replied").data.usage.estimated).toBe(true);
});

test("it is signed in with its key, for a new session and for one that is loaded", async () => {
  const prompts = [[{ write: "a.txt" }, { say: "Done." }]];
  const agent = { env: ["AGENT_KEY"], approval: true };
  const world = await hiring({ prompts, wantsLogin: true, key: "AGENT_KEY" }, { agent });
  Object.assign(world.env, { AGENT_KEY: "scripted" });
  await world.artel(["approve", "r1", (await world.run(3)).questions[0].id]);
  expect((await world.resume()).output).toBe("Done.");
  expect(new Set(world.prompts().map(({ sessionId }) => sessionId)).size).toBe(1);
});

test("a login shell of its own finds the team's tools", async () => {
  const team = { tools: { count: { command: ["echo", "17"], effect: "none" } } };
  const prompts = [[{ shell: "sh -lc 'artel-tool count'" }]];
  expect((await (await hiring({ prompts }, { team, role: { tools: ["count"] } })).run()).output).toMatch(/17\s*$/);
});

test("cancelling ends it", async () => {
  const world = await hiring({ prompts: [[{ hang: true }]] });
  const running = world.start(world.runArgs());
  const { pid } = await until(() => world.prompts()[0]);
  await world.artel(["cancel", "r1"]);
  await running.done;
  expect(isAlive(pid)).toBe(false);
});

test.each([
  ["is missing", {}, { agent: { command: ["no-such-agent"] } }, "agent_error", /no-such-agent was not found/],
  ["numbers its session", { sessionId: 7 }, {}, "agent_error", /"sessionId" is 7/],
  ["wants a login", { wantsLogin: true }, {}, "agent_error", /wants a login.*agent\.env/],
  [
    "exits",
    { prompts: [[{ complain: "No credit." }, { exit: 3 }]] },
    {},
    "agent_error",
    /exited with code 3.*No credit/s,
  ],
  [
    "hangs",
    { prompts: [[{ complain: "Stuck." }, { hang: 1 }]] },
    { role: { stall: "8s" } },
    "agent_error",
    /silent for 8s.*Stuck/s,
  ],
  [
    "prints junk",
    { prompts: [[{ junk: "Usage: x" }, { hang: 1 }]] },
    {},
    "agent_error",
    /not the Agent Client Protocol.*Usage: x/s,
  ],
  ["passes its deadline", { prompts: [[{ hang: 1 }]] }, { role: { deadline: "1s" } }, "deadline_exceeded", /1s/],
  [
    "spends the budget",
    { prompts: [[{ cost: 2 }, { hang: 1 }]] },
    { team: { limits: { cost: 1 } } },
    "budget_exceeded",
    /cost/,
  ],
])("one that %s fails with the cause", async (_, script, parts, code, message) => {
  expect((await (await hiring(script, parts)).run(1)).error).toEqual({ code, message: expect.stringMatching(message) });
});

test("check names the mistakes in a role with an agent", async () => {
  const world = await hiring(
    {},
    { role: { model: "openai/m", queue: "q" }, agent: { tokenEnv: "T", files: { "../x": "team.json", y: "nowhere" } } },
  );
  const { stderr } = await world.artel(["check", "-t", world.teamFile], 2);
  for (const said of ['no "model"', 'no "queue"', '"tokenEnv" is for', "top of its home", "There is no file"])
    expect(stderr).toContain(said);
});

describe.runIf(needs("bubblewrap", canRun("bwrap", "--ro-bind", "/", "/", "--unshare-all", "true")))(
  "in the sandbox",
  () => {
    test("it has its settings, its variables and the team's tools, and no more", async () => {
      const secret = join(scratchFolder(), "secret");
      writeFileSync(secret, "Hidden.");
      const shell = `cat ~/.config/a.json; echo " $GIVEN$OPENAI_API_KEY"; cat ${secret} .npmrc 2>/dev/null; touch ~/kept; artel-tool count`;
      const team = {
        sandbox: { kind: "bubblewrap", mounts: [resolve(".")] },
        tools: { count: { command: ["echo", "17"] } },
      };
      const agent = { env: ["GIVEN"], files: { ".config/a.json": "a.txt" } };
      const world = await hiring(
        { record: undefined, prompts: [[{ shell }]] },
        { team, agent, role: { tools: ["count"] } },
      );
      writeFileSync(join(world.teams, "a.txt"), "Settings");
      world.write(".npmrc", "Hidden.");
      expect(JSON.parse((await world.artel(world.runArgs(), 0, { GIVEN: "given" })).stdout).output.trim()).toBe(
        "Settings given\n17",
      );
      await world.artel(["delete", "r1"]);
      expect(readdirSync(join(world.data, "homes"))).toEqual([]);
    });
  },
);

test("doctor tries it", async () => {
  const sound = await hiring({});
  const missing = await hiring({}, { agent: { command: ["no-such-agent"] } });
  expect((await sound.artel(["doctor", "-t", sound.teamFile])).stdout).toContain("opens a session");
  expect((await missing.artel(["doctor", "-t", missing.teamFile], 1)).stdout).toContain("no-such-agent was not found");
});
