import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LOCKED, pageOf, pdfOf } from "../../packages/tools/pdf.fixture.ts";
import { call, inOrder, say, scene } from "../support/scene.ts";
import { chatAt, fromUser } from "./chat.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";

const LIBRARY = new URL("../../dist/packages/sdk/index.js", import.meta.url);
const READER = { roles: { agent: { tools: ["read_file"] } } };
const DONE = { agent: say("Done.") };

test("a request cannot replace the team's files, and leaves nothing behind when it tries", async () => {
  const world = await scene({ ...READER, files: "starter" }, DONE);
  mkdirSync(join(world.teams, "starter"));
  writeFileSync(join(world.teams, "starter/AGENTS.md"), "The team's rules.");
  const gateway = await startGateway(world);
  for (const files of [{ "AGENTS.md": "" }, { "./agents.MD": "" }, { a: "", "./a": "" }]) {
    const answer = await gateway.start("r1", { files });
    expect([answer.status, (await answer.json()).error.field]).toEqual([400, `files.${Object.keys(files).at(-1)}`]);
  }
  expect(readdirSync(gateway.workspaces)).toEqual([]);
  await gateway.start("r1", { files: { "notes.md": "" } });
  await gateway.reaches("completed");
  expect(world.requests()[0].text).toContain("The team's rules.");
});

test("an uploaded AGENTS.md is a plain file, in a fork too", async () => {
  const world = await scene(READER, DONE);
  const gateway = await startGateway(world);
  expect((await gateway.start("r1", { files: { "./AGENTS.md": "The caller's rules." } })).status).toBe(202);
  await gateway.reaches("completed");
  expect((await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r2", team: "team" })).status).toBe(201);
  await gateway.post("/v1/runs/r2/resume");
  await gateway.reaches("completed", "r2");
  expect(world.requests().map(({ text }) => text.includes("The caller's rules."))).toEqual([false, false]);
  expect(await (await gateway.get("/v1/runs/r2/files/AGENTS.md")).text()).toBe("The caller's rules.");
});

test("a run cannot be given to a team that would run a file of its request", async () => {
  const world = await scene({ plan: [{ id: "ok", ask: "Go on?" }] }, {});
  const gateway = await startGateway(world);
  await gateway.start("r1", { files: { refund: "echo" } });
  await gateway.reaches("waiting");
  await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r2" });
  world.writeTeam({ plan: [{ id: "ok", ask: "Go on?" }], tools: { refund: { command: ["sh", "refund"] } } });
  for (const answer of [
    await gateway.start("r3", { files: { refund: "echo" } }),
    await gateway.post("/v1/runs/r2/fork", { at: 1, team: "team" }),
    await gateway.post("/v1/runs/r2/resume", { team: "team" }),
  ])
    expect([answer.status, await answer.text()]).toEqual([
      400,
      expect.stringContaining("a command of the team runs it"),
    ]);
});

test("a request's files are redacted before they are written", async () => {
  const world = await scene({}, { agent: inOrder(call("read_file", { path: "card-[card].txt" }), say("Done.")) });
  rmSync(world.teamFile);
  writeFileSync(
    join(world.teams, "desk.team.mjs"),
    `import { defineTeam } from "${LIBRARY}";
    export default defineTeam({
      name: "team", model: "openai/agent", lead: "agent", roles: { agent: { tools: ["read_file"] } },
      redact: (text) => text.replace(/4111\\d+/g, "[card]"),
    });`,
  );
  const gateway = await startGateway(world);
  const encoded = (text: string, encoding: BufferEncoding) => ({
    base64: Buffer.from(text, encoding).toString("base64"),
  });
  const pdf = (text: string) => ({ base64: Buffer.from(pageOf([[72, 700, `(${text})`]], {})).toString("base64") });
  const files = {
    "card-41110001.txt": "It is 41110002.",
    wide: encoded("\ufeffÜ 41110003", "utf16le"),
    legacy: encoded("Ü 41110004", "latin1"),
    "order.json": '{ "at": 41110007, "id": 12345678901234567890, "41110008": 1.0, "41110009": "No. 41110007" }',
    "orders.jsonl": '{"at":41110007}\n{"at":1}\n',
    "clean.json": '{ "id":  12345678901234567890, "name": "\\u00dc" }',
    "clean.pdf": pdf("Nothing."),
  };
  await gateway.start("r1", { files });
  await gateway.reaches("completed");
  expect(world.requests().at(-1)?.latest).toContain("It is [card].");
  expect(JSON.stringify(await world.events())).not.toMatch(/4111000/);
  const stored = async (name: string) => ({
    base64: Buffer.from(await (await gateway.get(`/v1/runs/r1/files/${name}`)).arrayBuffer()).toString("base64"),
  });
  expect(await stored("wide")).toEqual(encoded("\ufeffÜ [card]", "utf16le"));
  expect(await stored("legacy")).toEqual(encoded("Ü [card]", "latin1"));
  const order = '{ "at": "[card]", "id": 12345678901234567890, "[card]": 1.0, "[card]-2": "No. [card]" }';
  expect(await stored("order.json")).toEqual(encoded(order, "utf8"));
  expect(await stored("orders.jsonl")).toEqual(encoded('{"at":"[card]"}\n{"at":1}\n', "utf8"));
  expect(await stored("clean.json")).toEqual(encoded(files["clean.json"], "utf8"));
  expect(await stored("clean.pdf")).toEqual(files["clean.pdf"]);

  const refused = await gateway.start("r2", { files: { "bill.pdf": pdf("Card 41110005.") } });
  expect([refused.status, await refused.text()]).toEqual([400, expect.stringContaining("attachments")]);
  const locked = { base64: pdfOf(["Card 41110005."], LOCKED).toString("base64") };
  const unread = await gateway.start("r3", { files: { "bill.pdf": locked } });
  expect([unread.status, await unread.text()]).toEqual([400, expect.stringContaining("encrypted")]);
  const chat = chatAt(gateway.url);
  expect(await chat.ask("m1", "It is 41110006.")).toBe(await chat.ask("m1", "It is 41110006."));
});

test("a chat's message is no edit just because its placeholders are numbered", async () => {
  const world = await scene({}, DONE);
  rmSync(world.teamFile);
  writeFileSync(
    join(world.teams, "desk.team.mjs"),
    `import { defineTeam } from "${LIBRARY}";
    let count = 0;
    export default defineTeam({
      name: "team", model: "openai/agent", lead: "agent", roles: { agent: {} },
      redact: (text) => text.replace(/4111\\d+/g, () => "[card " + ++count + "]"),
    });`,
  );
  const gateway = await startGateway(world);
  const chat = chatAt(gateway.url);
  for (const id of ["m1", "m1", "m2", "m2"]) expect(await chat.ask(id, "Do not charge 41110001.")).toBe("Done.");
  const edited = await gateway.post("/v1/chat/team", { id: "c1", messages: [fromUser("m1", "Do charge 41110001.")] });
  expect([edited.status, world.requests().length]).toEqual([409, 2]);
});

test("a request may be repeated though its placeholders are numbered, and another is still refused", async () => {
  const world = await scene({}, DONE);
  rmSync(world.teamFile);
  writeFileSync(
    join(world.teams, "desk.team.mjs"),
    `import { defineTeam } from "${LIBRARY}";
    let count = 8;
    export default defineTeam({
      name: "team", model: "openai/agent", roles: { agent: {} }, result: "work",
      plan: [
        { id: "work", role: "agent" },
        { id: "card", wait: { for: "card" }, needs: ["work"] },
        { id: "parcel", wait: { for: "parcel" }, needs: ["card"] },
      ],
      redact: (text) => text.replace(/4111\\d+/g, () => "[card " + ++count + "]"),
    });`,
  );
  const gateway = await startGateway(world);
  const asks: [string, (text: string) => object, string?][] = [
    ["/v1/runs", (request) => ({ team: "team", id: "r1", request, constraints: ["Not 41110002."] })],
    ["/v1/runs", (request) => ({ team: "team", request }), "k1"],
    ["/v1/runs/r1/tell", (text) => ({ text }), "k2"],
    ["/v1/runs/r1/send", (text) => ({ name: "card", data: { text } })],
  ];
  for (const [path, body, key] of asks) {
    const statuses: number[] = [];
    for (const cents of [100, 100, 900]) {
      const headers = key === undefined ? {} : { "idempotency-key": key };
      statuses.push((await gateway.post(path, body(`cents=${cents},card=41110001`), headers)).status);
    }
    expect.soft([path, key, statuses]).toEqual([path, key, [202, 202, 409]]);
  }
  expect(JSON.stringify(await world.events())).not.toMatch(/4111000/);
});
