import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openEmbedded } from "../../packages/sdk/embedded.ts";
import type { Event } from "../../schemas/events.ts";
import { rebuildRequest } from "../../services/cli/debugging/request.ts";
import { byTurn, call, httpError, inOrder, type Scene, say, scene, shellTool, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const plan = [
  { id: "draft", role: "writer", task: "Write." },
  { id: "index", role: "indexer", task: "Index.", needs: ["draft"] },
  { id: "review", role: "reviewer", task: "Review.", needs: ["index"], reviews: ["draft"] },
];
const team = { plan, result: "draft", roles: { writer: { tools: ["write_file"] } } };
const write = (content: string) => call("write_file", { path: "draft.txt", content });
/** Each reply depends on the conversation alone, so a fork gets the same ones. */
const scripts = {
  writer: byTurn(write("first"), say("Draft 1."), write("second"), say("Draft 2.")),
  indexer: say("Index."),
  reviewer: ({ text }: { text: string }) =>
    call("review", { verdict: text.includes("Draft 2.") ? "accept" : "rework", feedback: "Too formal." }),
};

const seqOf = (events: Event[], type: string, task?: string) =>
  String(events.find((event) => event.type === type && (!task || event.task === task))?.seq);
const json = async (world: Scene, ...args: string[]) => JSON.parse((await world.artel([...args, "--json"])).stdout);

/** Forks r1 at each of its events and works on the fork. In this process, as starting the command would take minutes. */
async function* everyFork(world: Scene) {
  for (const name of ["OPENAI_BASE_URL", "OPENAI_API_KEY"] as const) vi.stubEnv(name, world.env[name]);
  const runs = openEmbedded({ data: world.data });
  onTestFinished(async () => {
    await runs.close();
    vi.unstubAllEnvs();
  });
  for (const { seq } of await world.events()) {
    const id = `at${seq}`;
    await runs.fork({ from: "r1", at: seq, id });
    await runs.host.work({ type: "resume", id: `resume ${id}`, run: id }, { whenWaiting: "return" });
    yield { seq, summary: await runs.summary(id) };
  }
}

test("a fork at any event of a run with rework reaches the same end, and pays only for the rest", async () => {
  const world = await scene(team, scripts);
  await world.run();
  const replies = (await world.events()).filter(({ type }) => type === "model.replied");
  let paid = replies.length;
  for await (const { seq, summary } of everyFork(world)) {
    paid += replies.filter((reply) => reply.seq > seq).length;
    expect([seq, summary.status, summary.output, world.requests().length]).toEqual([
      seq,
      "completed",
      "Draft 2.",
      paid,
    ]);
  }
}, 300_000);

const pay = shellTool("echo paid >> payments");

test.each([
  ["an agent's call", { roles: { clerk: { tools: ["pay"] } } }, byTurn(call("pay"), say("Paid."))],
  ["a tool step", { plan: [{ id: "ship", tool: "pay" }] }, say("Unused.")],
])("no fork repeats the once effect of %s unasked", async (_, parts, clerk) => {
  const world = await scene({ ...parts, tools: { pay } }, { clerk });
  await world.run();
  const startedSeq = Number(seqOf(await world.events(), "tool.started"));
  for await (const { seq, summary } of everyFork(world)) {
    expect([seq, world.read("payments")]).toEqual([seq, "paid\n"]);
    if (seq < startedSeq) expect(summary.questions[0]?.text).toMatch(/fork of r1.*had already made these/);
  }
  await world.artel(["approve", "at2", (await world.show("at2")).questions[0]?.id ?? ""]);
  await world.resume(0, "at2");
  expect(world.read("payments")).toBe("paid\npaid\n");
});

test.each([
  ["an agent's call", { roles: { clerk: { tools: ["pay"] } } }],
  ["a tool step", { plan: [{ id: "ship", tool: "pay" }] }],
])("an approval of %s that the parent has used does not serve a fork", async (_, parts) => {
  const tools = { pay: { ...pay, approval: true } };
  const world = await scene({ ...parts, tools }, { clerk: byTurn(call("pay"), say("Paid.")) });
  await world.artel(["approve", "r1", (await world.run(3)).questions[0]?.id ?? ""]);
  await world.resume();
  const events = await world.events();
  const repliedSeq = Number(seqOf(events, "person.replied"));
  const startedSeq = Number(seqOf(events, "tool.started"));
  for await (const { seq, summary } of everyFork(world)) {
    expect([seq, world.read("payments")]).toEqual([seq, "paid\n"]);
    if (seq < startedSeq) expect([seq, summary.questions.length]).toEqual([seq, 1]);
  }
  const fork = `at${repliedSeq}`;
  const [question] = (await world.show(fork)).questions;
  expect(question?.text).toMatch(/fork of r1.*had already made these/);
  await world.artel(["approve", fork, question?.id ?? ""]);
  await world.resume(0, fork);
  expect(world.read("payments")).toBe("paid\npaid\n");
});

test("nor does an approval to repeat a step that was in doubt", async () => {
  const slowAtFirst = shellTool("test -e tried || { touch tried; sleep 600; }; echo paid >> payments");
  const world = await scene({ plan: [{ id: "ship", tool: "pay" }], tools: { pay: slowAtFirst } }, {});
  const victim = world.start(world.runArgs());
  await until(() => existsSync(join(world.workspace, "tried")));
  await victim.kill();
  await world.artel(["approve", "r1", (await world.resume(3)).questions[0]?.id ?? ""]);
  await world.resume();
  for await (const { seq } of everyFork(world)) expect([seq, world.read("payments")]).toEqual([seq, "paid\n"]);
});

test("a fork of a fork, taken before the point where that one parted, repeats no effect either", async () => {
  const world = await scene({ plan: [{ id: "ship", tool: "pay" }], tools: { pay } }, { clerk: say("Unused.") });
  await world.run();
  await world.artel(["fork", "r1", "--at", "2", "--id", "r2"]);
  await world.artel(["fork", "r2", "--at", "1", "--id", "r3"]);
  await world.resume(3, "r3");
  expect(world.read("payments")).toBe("paid\n");
});

test("--restore gives a fork the files of its time, in a folder of its own", async () => {
  const world = await scene({ ...team, commit: true }, scripts);
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  await world.run();
  const at = seqOf(await world.events(), "task.completed", "review");
  const fork = (seq: string, id: string, folder: string, exit = 0) =>
    world.artel(["fork", "r1", "--at", seq, "--id", id, "--restore", join(world.root, folder)], exit);
  const draftIn = (folder: string) => readFileSync(join(world.root, folder, "draft.txt"), "utf8");
  await fork(at, "r2", "then");
  expect([draftIn("then"), world.read("draft.txt")]).toEqual(["first", "second"]);
  world.write("draft.txt", "The user's.");
  await world.resume(0, "r2");
  expect([draftIn("then"), world.read("draft.txt")]).toEqual(["second", "The user's."]);

  await fork("1", "r3", "start");
  expect(existsSync(join(world.root, "start/draft.txt"))).toBe(false);
  expect((await fork(at, "r4", "then", 2)).stderr).toContain("is not empty");
  expect((await fork(at, "r2", "refused", 2)).stderr).toContain("Run r2 exists");
  expect(existsSync(join(world.root, "refused"))).toBe(false);
});

test("a fork of a restored fork stays out of the first run's folder, wherever it is cut", async () => {
  const world = await scene(team, scripts);
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  await world.run();
  world.write("draft.txt", "The user's.");
  await world.artel(["fork", "r1", "--at", "2", "--id", "r2", "--restore", join(world.root, "then")]);
  await world.artel(["fork", "r2", "--at", "1", "--id", "r3"]);
  await world.resume(0, "r3");
  expect([world.read("../then/draft.txt"), world.read("draft.txt")]).toEqual(["second", "The user's."]);
});

const editing = () =>
  scene(
    { roles: { editor: { tools: ["edit_file"] } } },
    { editor: byTurn(call("edit_file", { path: "list.txt", old: "one", new: "one, two" }), say("Edited.")) },
  );

test("an edit of restored files needs no approval, also in a fork of a fork", async () => {
  const world = await editing();
  world.write("list.txt", "one");
  execFileSync("git", ["init", "-q"], { cwd: world.workspace });
  await world.run();
  const at = Number(seqOf(await world.events(), "model.requested"));
  await world.artel(["fork", "r1", "--at", String(at), "--id", "r2"]);
  await world.artel(["fork", "r2", "--at", String(at - 1), "--id", "r3", "--restore", join(world.root, "then")]);
  await world.resume(0, "r3");
  expect(world.read("../then/list.txt")).toBe("one, two");
});

test("a server's fork makes an edit again, on the files as they were before it", async () => {
  const world = await editing();
  const gateway = await startGateway(world);
  await gateway.start("r1", { files: { "list.txt": "one" } });
  await gateway.reaches("completed");
  await gateway.post("/v1/runs/r1/fork", { at: 2, id: "r2" });
  await gateway.post("/v1/runs/r2/resume", {});
  await gateway.reaches("completed", "r2");
  expect((await world.artel(["changes", "r2", "--server", gateway.url], 0, { ARTEL_TOKEN: TOKEN })).stdout).toMatch(
    /^-one\n.*^\+one, two$/ms,
  );
});

test("request prints what each model call was sent, also in a fork with a new team", async () => {
  const world = await scene(team, scripts);
  await world.run();
  const events = await world.events();
  const calls = events.filter(({ type }) => type === "model.requested");
  for (const [nth, { seq }] of calls.entries()) {
    const { body, matches } = rebuildRequest(events, seq);
    expect([JSON.parse(body), matches]).toEqual([world.requests()[nth]?.body, true]);
  }
  const edited = JSON.parse(JSON.stringify(events).replace("Do the job.", "Do no job."));
  expect(rebuildRequest(edited, calls[0]?.seq ?? 0).matches).toBe(false);
  expect((await world.artel(["request", "r1", "1"], 2)).stderr).toMatch(
    /not a model call.*nearest model calls are \d+/,
  );
  const noFiles = await world.artel(["fork", "r1", "--at", "9", "--id", "r2", "--restore", "../then"], 2);
  expect(noFiles.stderr).toContain("has no snapshot");

  const at = seqOf(events, "model.requested", "index");
  world.writeTeam({ ...team, roles: { ...team.roles, indexer: { instructions: "Be brief." } } });
  await world.artel(["fork", "r1", "--at", at, "--id", "r2", "-t", world.teamFile]);
  await world.resume(0, "r2");
  expect(await json(world, "request", "r2", at)).toMatchObject({ task: "index", matches: null });
  const replied = seqOf(await world.events("r2"), "model.replied", "index");
  const { stdout, stderr } = await world.artel(["request", "r2", replied]);
  expect([stdout.includes("Be brief."), /matches the recorded hash/.test(stderr)]).toEqual([true, true]);

  const { sharedEvents, differences } = await json(world, "diff", "r1", "r2");
  expect([sharedEvents, differences[0]]).toEqual([
    Number(at),
    { path: ["team", "roles", "indexer", "instructions"], first: "Be the indexer.", second: "Be brief." },
  ]);
  expect((await world.artel(["diff", "r1", "r1"])).stdout).toContain("They do not differ.");
});

test("log names a mistyped task also with --after, and is silent on one that had ended by then", async () => {
  const world = await scene(team, scripts);
  await world.run();
  const after = String((await world.events()).length - 1);
  const log = (task: string, exit: number) => world.artel(["log", "r1", "--task", task, "--after", after], exit);
  expect((await log("indx", 2)).stderr).toContain('Did you mean "index"?');
  expect((await log("index", 0)).stdout).toBe("");
});

test("why traces a second attempt back to the review that caused it", async () => {
  const world = await scene(team, scripts);
  await world.run();
  const { stdout } = await world.artel(["why", "r1", "indexer"]);
  expect(stdout).toMatch(
    /^index completed, in 2 attempts\..*review asked for rework of draft: Too formal\..*draft was sent back by review.*index was invalidated.*index started attempt 2/s,
  );
  expect((await world.artel(["why", "r1", "indx"], 2)).stderr).toContain('Did you mean "index"?');
});

test("why traces a skipped step back to the model's error, whose text cannot drive the terminal", async () => {
  const giveUp = call("give_up", { reason: "No\u001b[2J luck." });
  const world = await scene(team, { ...scripts, writer: inOrder(httpError(503), giveUp) });
  await world.run(1);
  const { status, chain } = await json(world, "why", "r1", "index");
  expect([status, ...chain.map(({ task, type }: Event) => `${task} ${type}`)]).toEqual([
    "skipped",
    "draft model.failed",
    "draft task.failed",
    "index task.skipped",
  ]);
  expect((await world.artel(["why", "r1", "review"])).stdout).toContain("No\\u001b[2J luck.");
});

test("why follows a wait down to the person whom it hangs on", async () => {
  const world = await scene(
    { roles: { lead: { delegates: ["worker"] }, worker: { tools: ["ask_user"] } } },
    { lead: call("delegate", { role: "worker", task: "Ask." }), worker: call("ask_user", { question: "Which one?" }) },
  );
  await world.run(3);
  expect((await world.artel(["why", "r1", "lead"])).stdout).toMatch(
    /^lead is waiting for .*worker.*a person.*Which one\?/s,
  );
});

test("why names who was ahead in the queue, and who had the workspace", async () => {
  const steps = ["a", "b", "c"].map((id) => ({ id, role: "writer", task: "Write." }));
  // With no file to fetch first, the third asks for the workspace while the second still has it.
  const roles = { writer: { ...team.roles.writer, include: [] } };
  const world = await scene({ plan: steps, roles, limits: { children: 2 } }, { writer: say("Done.") });
  await world.run();
  expect((await world.artel(["why", "r1", "c"])).stdout).toMatch(
    /c was queued behind a, b: limits.children is 2.*c waited [\d.]+s for its turn on the workspace, which [ab] had last/s,
  );
  expect((await world.artel(["why", "r1", "writer"], 2)).stderr).toMatch(/several tasks.*a, b, c/);
});

test("all of them work through a server", async () => {
  const world = await scene({ ...team, commit: true }, scripts);
  const { output } = world.start(["serve", "--teams", world.teams, "--port", "0", "--json"]);
  const { url } = JSON.parse(await until(() => output.stdout));
  const remote = async (exit: number, ...args: string[]) =>
    (await world.artel([...args, "--server", url], exit, { ARTEL_DATA: join(world.root, "unused") })).stdout;
  await remote(0, ...world.runArgs());
  const at = seqOf(await world.events(), "model.requested", "review");
  await remote(2, "fork", "r1", "--at", at, "--id", "r2", "--restore", "then");
  await remote(0, "fork", "r1", "--at", at, "--id", "r2", "-t", "team");
  expect(await remote(0, "resume", "r2")).toContain("Draft 2.");
  expect(await remote(0, "why", "r2", "draft")).toContain("was sent back by review");
  expect(await remote(0, "diff", "r1", "r2")).toContain(`share events 1 to ${at}`);
  expect(JSON.parse(await remote(0, "request", "r1", at, "--json")).matches).toBe(true);
});
