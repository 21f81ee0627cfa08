import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { hostedService } from "../../packages/models/hosted.fixture.ts";
import { rebuildRequest } from "../../services/cli/debugging/request.ts";
import { byTurn, call, hang, httpError, inOrder, say, scene, shellTool, until } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const key = (value: string) => ({ "idempotency-key": value });

test("a conversation moves between providers with its calls, and without the other's reasoning", async () => {
  const claude = await hostedService(({ nth }) => (nth === 0 ? call("tap") : { status: 529 }));
  const role = { model: "anthropic/big", fallback: ["openai/agent"], retries: 0, tools: ["tap"] };
  const tools = { tap: shellTool("echo water") };
  const world = await scene({ roles: { agent: role }, tools }, { agent: say("Done.") });
  Object.assign(world.env, { ANTHROPIC_BASE_URL: claude.url });
  expect((await world.run()).output).toBe("Done.");
  const [{ body, latest }] = world.requests();
  expect([latest, body.messages.at(-2).tool_calls[0].function.name]).toEqual(["water", "tap"]);
  expect(JSON.stringify(body)).not.toMatch(/thinking|signature|reasoning/);
  const events = await world.events();
  expect(JSON.stringify(events)).toContain("signature");
  const requests = events.filter(({ type }) => type === "model.requested");
  expect(requests.map(({ seq }) => rebuildRequest(events, seq).matches)).toEqual([true, true, true]);
});

test("a wait for a model is named by why and by the progress lines, and ends by itself", async () => {
  let isAway = true;
  const world = await scene(
    { roles: { agent: { retries: 0, patience: "1h" } } },
    { agent: () => (isAway ? httpError(503) : say("Done.")) },
  );
  const running = world.start(["run", "Go.", "-t", world.teamFile, "--id", "r1"]);
  await until(() => /waits for openai\/agent, next try in/.test(running.output.stderr));
  expect((await world.artel(["why", "r1", "agent"])).stdout).toMatch(/openai\/agent[^\n]*next try/i);
  isAway = false;
  expect((await running.done).stdout).toBe("Done.\n");
});

test("live says whether a process is at work on the run", async () => {
  const world = await scene({}, { agent: inOrder(hang, say("Done.")) });
  const running = world.start(world.runArgs());
  await until(() => world.requests().length);
  expect(await world.show()).toMatchObject({ status: "running", live: true });
  await running.kill();
  expect(await world.show()).toMatchObject({ status: "running", live: false });
  expect(await world.resume()).toMatchObject({ status: "completed", live: false });
});

test("each POST acts once for one key, also after a restart, and a key is refused for another request", async () => {
  const script = byTurn(call("ask_user", { question: "Which?" }), say("Done."));
  const world = await scene({ roles: { agent: { tools: ["ask_user"] } } }, { agent: script });
  let gateway = await startGateway(world);
  const twice = async (path: string, body: object) => {
    const send = () => gateway.post(`/v1/runs${path}`, body, key(path || "start"));
    const answers = [...(await Promise.all([send(), send()])), await send()];
    expect(answers.map(({ ok }) => ok)).toEqual([true, true, true]);
    const ids = await Promise.all(answers.map(async (answer) => ((await answer.json()) as { id: string }).id));
    expect(new Set(ids).size).toBe(1);
    return ids[0];
  };
  const id = await twice("", { team: "team", request: "Go." });
  await twice(`/${id}/questions/${(await gateway.reaches("waiting", id)).questions[0].id}`, { text: "That." });
  await gateway.reaches("completed", id);
  await twice(`/${id}/rework`, { step: "agent", feedback: "Again." });
  await gateway.reaches("completed", id);
  await twice(`/${id}/fork`, { at: 2 });

  await gateway.process.kill();
  gateway = await startGateway(world);
  await twice(`/${id}/rework`, { step: "agent", feedback: "Again." });
  const other = await gateway.post(`/v1/runs/${id}/rework`, { step: "agent", feedback: "Else." }, key(`/${id}/rework`));
  expect(other.status).toBe(409);
  expect((await world.events(id)).filter(({ type }) => type === "task.sent_back")).toHaveLength(1);
  expect((await gateway.read("/v1/runs")).runs).toHaveLength(2);
});

test("of the runs that were in flight at five crashes, only the one that never gets on fails", async () => {
  let crashes = 0;
  const world = await scene(
    {},
    { agent: ({ text }) => (text.includes("Culprit") || crashes < 3 ? hang : say("Done.")) },
  );
  let gateway = await startGateway(world);
  await gateway.start("bystander");
  await gateway.start("culprit", { request: "Culprit." });
  const open = () => world.requests().filter(({ isOpen }) => isOpen);
  for (; crashes < 5; gateway = await startGateway(world)) {
    await until(() => open().length === (crashes < 3 ? 2 : 1) && open().some(({ text }) => text.includes("Culprit")));
    await gateway.process.kill();
    await until(() => open().length === 0);
    crashes++;
  }
  expect((await gateway.reaches("failed", "culprit")).error.code).toBe("crash_loop");
  await gateway.reaches("completed", "bystander");
});

test("a run that is resumed without -t asks for the approval that its team's file has gained", async () => {
  const plan = [
    { id: "ok", ask: "Pay?" },
    { id: "pay", tool: "pay", needs: ["ok"] },
  ];
  const world = await scene({ plan, tools: { pay: shellTool("echo paid >> payments") } }, { unused: say("") });
  await world.artel(["approve", "r1", (await world.run(3)).questions[0]?.id ?? ""]);
  const team = JSON.parse(readFileSync(world.teamFile, "utf8"));
  writeFileSync(world.teamFile, JSON.stringify({ ...team, tools: { pay: { ...team.tools.pay, approval: true } } }));
  expect(await world.resume(3)).toMatchObject({ questions: [{ tool: "pay" }], effects: [] });
});

test("a log that is imported with an unused approval does not pay beside its original", async () => {
  const tools = { pay: shellTool("echo paid >> payments", { approval: true }) };
  const world = await scene({ plan: [{ id: "pay", tool: "pay" }], tools }, { unused: say("") });
  await world.artel(["approve", "r1", (await world.run(3)).questions[0]?.id ?? ""]);
  world.write("r1.jsonl", (await world.artel(["log", "r1"])).stdout);
  await world.resume();
  await world.artel(["import", "r1.jsonl", "--data", "../other"]);
  await world.artel(["resume", "r1", "--data", "../other"], 3);
  expect(world.read("payments")).toBe("paid\n");
});
