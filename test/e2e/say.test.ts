import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { byTurn, call, inOrder, say } from "../support/model-server.ts";
import { scene, until } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const TEAM = { roles: { agent: { tools: ["write_file"] } } };
const put = (path: string) => call("write_file", { path, content: "Text.\n" });
const agent = () => byTurn(put("a.txt"), say("Wrote one."), say("It is short."), put("b.txt"), say("Wrote two."));

test("the command prints an answer or a follow-up's result, and `undo --last` takes back only the follow-up", async () => {
  const world = await scene(TEAM, { agent: agent() });
  await world.run();
  expect((await world.artel(["say", "r1", "Why that name?"])).stdout).toBe("It is short.\n");
  expect(JSON.parse((await world.artel(["show", "r1", "--json"])).stdout).output).toBe("Wrote one.");
  expect((await world.artel(["say", "r1", "Add a second."])).stdout).toBe("Wrote two.\n");
  await world.artel(["undo", "r1", "--last"]);
  expect(readdirSync(world.workspace)).toEqual(["a.txt"]);
});

test("`undo --last` takes back only a message whose command was cancelled", async () => {
  const slow = call("bash", { command: "echo Text > b.txt; sleep 60" });
  const team = { roles: { agent: { tools: ["write_file", "bash"] } } };
  const world = await scene(team, { agent: byTurn(put("a.txt"), say("Wrote one."), slow) });
  await world.run();
  const saying = world.artel(["say", "r1", "Add a second."], 1);
  await until(() => readdirSync(world.workspace).includes("b.txt"));
  await world.artel(["cancel", "r1"]);
  await saying;
  await world.artel(["undo", "r1", "--last"]);
  expect(readdirSync(world.workspace)).toEqual(["a.txt"]);
});

test("only a message that led to work is followed by the files and the review", async () => {
  const plan = [
    { id: "write", role: "agent" },
    { id: "review", role: "reviewer", reviews: ["write"] },
  ];
  const world = await scene(
    { roles: { ...TEAM.roles, reviewer: {} }, plan, result: "write" },
    { agent: agent(), reviewer: call("review", { verdict: "accept", feedback: "Mind the name." }) },
  );
  await world.run();
  expect((await world.artel(["say", "r1", "Why that name?"])).stderr).not.toMatch(/a\.txt|Checks|Mind the name/);
  expect((await world.artel(["say", "r1", "Add a second."])).stderr).toMatch(/2 files changed[\s\S]*Mind the name/);
});

test.each([
  ["waits for a person", { id: "next", needs: ["write"], ask: "Ship it?" }, 3],
  ["fails", { id: "next", needs: ["write"], role: "other" }, 1],
])("the reply is printed though the run then %s", async (_, next, code) => {
  const plan = [{ id: "write", role: "agent" }, next];
  const world = await scene(
    { roles: { ...TEAM.roles, other: {} }, plan, result: "write" },
    { agent: agent(), other: call("give_up", { reason: "No way." }) },
  );
  await world.artel(["run", "Write.", "-t", world.teamFile, "--id", "r1"], code);
  expect((await world.artel(["say", "r1", "Why that name?"], code)).stdout).toBe("It is short.\n");
});

test("two equal messages that are sent at once each get a reply of their own", async () => {
  const bothAreSent = () => until(async () => (await world.show()).messages?.length === 2);
  const world = await scene(TEAM, {
    agent: byTurn(say("Done."), () => bothAreSent().then(() => say("First.")), say("Second.")),
  });
  await world.run();
  const both = await Promise.all([1, 2].map(() => world.artel(["say", "r1", "Well?"])));
  expect(both.map(({ stdout }) => stdout).sort()).toEqual(["First.\n", "Second.\n"]);
});

test("two equal messages each get their own reply", async () => {
  const bothAreSent = () => until(async () => (await world.show()).messages?.length === 2);
  const world = await scene(TEAM, {
    agent: byTurn(say("Done."), () => bothAreSent().then(() => say("First.")), say("Second.")),
  });
  await world.run();
  const first = world.artel(["say", "r1", "Well?"]);
  await until(() => world.requests().length === 2);
  const both = await Promise.all([first, world.artel(["say", "r1", "Well?"])]);
  expect(both.map(({ stdout }) => stdout)).toEqual(["First.\n", "Second.\n"]);
});

test("the library gets the reply from a server", async () => {
  const world = await scene(TEAM, { agent: agent() });
  const gateway = await startGateway(world);
  const artel = await openArtel({ server: gateway.url, token: TOKEN });
  await artel.run({ id: "r1", team: "team", request: "Write." });
  const { output, messages } = await artel.say("r1", "Why that name?");
  await artel.close();
  expect(output).toBe("Wrote one.");
  expect(messages).toEqual([
    { from: "person", text: "Why that name?" },
    { from: "agent", text: "It is short." },
  ]);
});

test("a resume after a reply that failed prints the reply, and a further one the result", async () => {
  const refusal = { respond: (response) => response.writeHead(401).end("{}") };
  const world = await scene(TEAM, { agent: inOrder(put("a.txt"), say("Wrote one."), refusal, say("It is short.")) });
  await world.run();
  await world.artel(["say", "r1", "Why that name?"], 1);
  const { stdout, stderr } = await world.artel(["resume", "r1"]);
  expect([stdout, stderr.includes("file changed")]).toEqual(["It is short.\n", false]);
  expect((await world.artel(["resume", "r1"])).stdout).toBe("Wrote one.\n");
});
