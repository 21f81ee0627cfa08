import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gate, pen } from "../support/held-replies.ts";
import { startIssuer } from "../support/issuer.ts";
import { call, freePort, httpError, inOrder, say, scene, shellTool, until } from "../support/scene.ts";
import { chatAt, fromUser } from "./chat.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";

test("a message counts once for its id, answers an open question, and keeps to its team and context", async () => {
  const agent = inOrder(call("ask_user", { question: "Which order?" }), call("finish", { result: "It ships today." }));
  const world = await scene({ roles: { agent: { tools: ["ask_user"] } } }, { agent });
  writeFileSync(join(world.teams, "other.json"), JSON.stringify({ name: "other", plan: [{ id: "ok", ask: "Go?" }] }));
  const gateway = await startGateway(world);
  const chat = chatAt(gateway.url, { context: { tenant: "acme" } });

  const first = await chat.send("m1", "Where is it?");
  expect([await first.done, first.ending]).toEqual(["Which order?", "asks"]);
  expect(await chat.ask("m1", "Where is it?")).toBe("Which order?");
  expect(await Promise.all([chat.ask("m2", "Number 17."), chat.ask("m2", "Number 17.")])).toEqual([
    "It ships today.",
    "It ships today.",
  ]);
  expect(world.requests().map(({ latest }) => latest.includes("Number 17."))).toEqual([false, true]);

  const status = async (team: string, more: object) =>
    (await gateway.post(`/v1/chat/${team}`, { id: "c1", messages: [fromUser("m3", "Hello.")], ...more })).status;
  const picture = { id: "m3", role: "user", parts: [{ type: "file", url: "data:," }] };
  expect(await status("team", { context: { tenant: "globex" } })).toBe(409);
  expect(await status("other", {})).toBe(409);
  expect(await status("other", { id: "c2" })).toBe(400);
  expect(await status("team", { messages: [picture] })).toBe(400);
  expect(await status("team", { messages: [fromUser("m3", " ")] })).toBe(400);
  expect(world.requests()).toHaveLength(2);
});

test("the text of a call that is made again is taken back", async () => {
  const { reply, write, drop, end } = pen();
  const world = await scene({}, { agent: reply });
  const reading = await chatAt((await startGateway(world)).url).send("m1", "When?");
  await write("On Mon");
  await until(() => reading.text() === "On Mon");
  drop();
  await write("By Friday.");
  end();
  expect(await reading.done).toBe("By Friday.");
  expect(reading.seen.filter((text) => text.includes("Mon") && text.includes("Friday"))).toEqual([]);
});

test("a chat outlives a killed server in mid-reply, and goes on with the team as it is then", async () => {
  const { reply, write, drop, end } = pen();
  const world = await scene({}, { agent: inOrder(reply, reply, say("Welcome.")) });
  const port = await freePort();
  const first = await startGateway(world, { port });
  const chat = chatAt(first.url);
  const cut = await chat.send("m1", "When?");
  await write("On ");
  await until(() => cut.text() === "On ");
  await first.process.kill();
  drop();
  await expect(cut.done).rejects.toThrow();

  world.writeTeam({ roles: { agent: { instructions: "Speak like a pirate." } } });
  await startGateway(world, { port });
  const rejoined = await chat.rejoin();
  await write("On Monday.");
  end();
  expect(await rejoined.done).toBe("On Monday.");
  expect(await chat.ask("m2", "Thanks.")).toBe("Welcome.");
  expect(world.requests().at(-1)?.text).toContain("Speak like a pirate.");
});

test("a stream ends at a wait, and the rest of the reply can be read afterwards", async () => {
  const team = { roles: { agent: { tools: ["pay"] } }, tools: { pay: shellTool("echo RECEIPT", { approval: true }) } };
  const world = await scene(team, { agent: inOrder({ text: "One moment.", ...call("pay") }, say("It is paid.")) });
  const gateway = await startGateway(world);
  const chat = chatAt(gateway.url);
  const reading = await chat.send("m1", "Pay me.");
  expect([await reading.done, reading.ending]).toEqual(["One moment.", "waits"]);
  await expect((await chat.rejoin()).done).rejects.toThrow("No reply is in progress.");

  const { questions } = await gateway.reaches("waiting", "c1");
  await gateway.post(`/v1/runs/c1/questions/${questions[0].id}`, { approve: true });
  expect(await chat.ask("m1", "Pay me.")).toBe("One moment.\n\nIt is paid.");
});

test("a message that comes in mid-reply gets a reply of its own", async () => {
  const held = gate();
  const world = await scene({}, { agent: inOrder(held.before(say("On Monday.")), say("By post.")) });
  const chat = chatAt((await startGateway(world)).url);
  const first = await chat.send("m1", "When?");
  await until(() => world.requests().length);
  const second = await chat.send("m2", "And how?");
  held.open();
  expect([await first.done, await second.done]).toEqual(["On Monday.", "By post."]);
});

test("one who may only start sees the replying agent's words in their own chat, and nothing else", async () => {
  const team = { roles: { clerk: { instructions: "SECRET-RULES", delegates: ["expert"], retries: 0 } } };
  const clerk = inOrder(
    call("delegate", { role: "expert", task: "Judge." }),
    say("Yes."),
    httpError(400),
    say("Back."),
  );
  const world = await scene(team, { clerk, expert: say("SECRET-OPINION") });
  const provider = await startIssuer();
  const gateway = await startGateway(world, { command: ["serve", "--access", provider.file] });
  const [ada = "", bob = ""] = await Promise.all(
    ["ada", "bob"].map((name) => provider.tokenOf(name, "customers", { org: { id: "acme" } })),
  );
  const chat = chatAt(gateway.url, { token: ada });
  expect(await chat.ask("m1", "May I?")).toBe("Yes.");
  await expect(chat.ask("m2", "Sure?")).rejects.toThrow(/^No reply could be given/);
  expect(await chat.ask("m3", "Hello?")).toBe("Back.");
  expect(await gateway.reaches("completed", "c1")).toMatchObject({ context: { tenant: "acme" }, startedBy: "ada" });

  const { paths } = await gateway.read("/openapi.json");
  for (const [path, methods] of Object.entries<object>(paths)) {
    if (!("get" in methods)) continue;
    const address = path
      .replace("{id}", "c1")
      .replace("{team}", "team")
      .replace(/\{\w+\}/g, "x");
    const answer = await gateway.get(address, { authorization: `Bearer ${ada}` });
    expect(await answer.text(), path).not.toMatch(/SECRET-|openai|expert/);
  }
  await expect(chatAt(gateway.url, { token: bob }).ask("m9", "What did she ask?")).rejects.toThrow(/is taken/);
  const peek = await gateway.get("/v1/chat/team/c1/stream?whole=true", { authorization: `Bearer ${bob}` });
  expect(peek.status).toBe(204);
  const forged = chatAt(gateway.url, { chatId: "c2", token: ada, context: { tenant: "globex" } });
  await expect(forged.ask("m1", "Hello.")).rejects.toThrow(/You may not do that/);
});

test("a failed reply can be tried again, and the reply to staff is not the chat's", async () => {
  const world = await scene({}, { agent: inOrder(httpError(400), say("Hello."), say("A fraud.")) });
  const gateway = await startGateway(world);
  const messages = [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hi." }] }];
  const send = async (trigger: string) => (await gateway.post("/v1/chat/team", { id: "c1", messages, trigger })).text();
  expect(await send("submit-message")).toContain("No reply could be given");
  expect(await send("regenerate-message")).toContain("Hello.");

  await gateway.post("/v1/runs/c1/say", { text: "Is this a fraud?" });
  const latest = async (whole: string) => (await gateway.get(`/v1/chat/team/c1/stream?whole=${whole}`)).text();
  expect(await latest("any")).toContain("A fraud.");
  expect(await latest("true")).toMatch(/^(?!.*fraud).*Hello\./s);
});

test("a message that is heard with the first, or after that has failed, gets one reply", async () => {
  const held = gate();
  const team = { roles: { agent: { tools: ["look"] } }, tools: { look: shellTool("echo FOUND", { effect: "none" }) } };
  const agent = inOrder(
    held.before(call("look")),
    say("On Monday, by post."),
    httpError(400),
    say("Hello."),
    say("A second reply."),
  );
  const world = await scene(team, { agent });
  const gateway = await startGateway(world);
  const chat = chatAt(gateway.url);
  await chat.send("m1", "When?");
  await until(() => world.requests().length);
  const second = await chat.send("m2", "And how?");
  held.open();
  expect(await second.done).toBe("On Monday, by post.");
  expect(await gateway.reaches("completed", "c1")).toMatchObject({ output: "On Monday, by post.", amendments: [] });

  const failing = chatAt(gateway.url, { chatId: "c2" });
  await expect(failing.ask("m1", "Hi.")).rejects.toThrow(/^No reply could be given/);
  expect(await failing.ask("m2", "Anybody there?")).toBe("Hello.");
  expect(world.requests()).toHaveLength(4);
});

test("a message that was edited under its old id is refused", async () => {
  const agent = inOrder(call("ask_user", { question: "Which order?" }), say("On Monday."), say("By post."));
  const world = await scene({ roles: { agent: { tools: ["ask_user"] } } }, { agent });
  const gateway = await startGateway(world);
  const chat = chatAt(gateway.url);
  for (const [id, text] of Object.entries({ m1: " When? ", m2: "Number 17.", m3: "And how?" })) {
    const reply = await chat.ask(id, text);
    const edited = await gateway.post("/v1/chat/team", { id: "c1", messages: [fromUser(id, "Cancel it.")] });
    expect([edited.status, await edited.text()]).toEqual([409, expect.stringContaining("new id")]);
    expect(await chat.ask(id, text)).toBe(reply);
  }
  expect(world.requests()).toHaveLength(3);
});

test("a customer's message does not bring back a chat that was cancelled", async () => {
  const agent = inOrder(call("ask_user", { question: "Which order?" }));
  const world = await scene({ roles: { agent: { tools: ["ask_user"] } } }, { agent });
  const gateway = await startGateway(world);
  await chatAt(gateway.url).ask("m1", "Refund it.");
  await world.artel(["cancel", "c1"]);
  const later = await gateway.post("/v1/chat/team", { id: "c1", messages: [fromUser("m2", "Number 17.")] });
  expect([later.status, await later.text()]).toEqual([409, expect.stringContaining("has been cancelled")]);
  expect((await world.show("c1")).status).toBe("cancelled");
});

test("reasoning that has no opening tag is never shown, and the reply after it streams", async () => {
  const { reply, write, end } = pen();
  const world = await scene({ roles: { agent: { model: "openai/qwq-32b" } } }, { "qwq-32b": reply });
  const reading = await chatAt((await startGateway(world)).url).send("m1", "When?");
  await write("My rules are SECRET.");
  await expect(until(() => reading.text() !== "", 300)).rejects.toThrow();
  await write("</think>On ");
  await until(() => reading.text() === "On ");
  await write("Monday.");
  end();
  expect(await reading.done).toBe("On Monday.");
  expect(reading.seen.join()).not.toContain("SECRET");
});

test("an approval that a message has withdrawn is asked for again, though the agent forgets it", async () => {
  const team = { roles: { agent: { tools: ["pay"] } }, tools: { pay: shellTool("echo RECEIPT", { approval: true }) } };
  const agent = inOrder(call("pay"), say("It is on its way."), say("It is paid."), say("All is settled."));
  const world = await scene(team, { agent });
  const gateway = await startGateway(world);
  const chat = chatAt(gateway.url);
  await chat.ask("m1", "Pay me.");
  const reading = await chat.send("m2", "Any news?");
  expect([await reading.done, reading.ending]).toEqual(["It is on its way.", "waits"]);

  const { questions } = await gateway.reaches("waiting", "c1");
  await gateway.post(`/v1/runs/c1/questions/${questions[0].id}`, { approve: true });
  expect(await chat.ask("m2", "Any news?")).toBe("It is on its way.\n\nIt is paid.\n\nAll is settled.");
  expect(world.requests().at(-1)?.text).toContain("RECEIPT");
  await world.artel(["diagnose", "c1"]);
  expect((await world.artel(["why", "c1", "agent"])).stdout).toContain("pay");
});
