import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RunState } from "../../packages/core/index.ts";
import { awaitedRequest } from "../../packages/core/task/advance.ts";
import { encodeRequest } from "../../packages/models/index.ts";
import { defineTeam, openArtel } from "../../packages/sdk/index.ts";
import { scriptedModel } from "../../packages/sdk/testing/index.ts";
import { EVERYTHING } from "../../packages/tools/mcp/servers.fixture.ts";
import { pdfOf } from "../../packages/tools/pdf.fixture.ts";
import { byTurn, call, inOrder, type Scene, say, scene, scratchFolder } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const PNG = readFileSync("docs/console.png");
const PNG_URL = `data:image/png;base64,${PNG.toString("base64")}`;
const urlsIn = ({ body }) =>
  body.messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap((part) => part.image_url?.url ?? []);
const cannotSee = {
  respond: (response) =>
    response.writeHead(400).end('{"error":{"message":"This model does not support image input."}}'),
};

function attach({ root }: Scene, files: Record<string, Buffer | string>) {
  return Object.entries(files).flatMap(([name, content]) => {
    writeFileSync(join(root, name), content);
    return ["--attach", join(root, name)];
  });
}

test("a picture, a PDF and a text file reach each API in its own form", async () => {
  const world = await scene(
    { roles: { a: { tools: ["read_file"] } } },
    { a: byTurn(call("read_file", { path: "p.png" }), say("Seen.")) },
  );
  writeFileSync(join(world.workspace, "p.png"), PNG);
  const notes = Buffer.from("\ufeffGrüße\r\n", "utf16le");
  await world.artel([
    ...world.runArgs(),
    ...attach(world, { "shot.dat": PNG, "spec.pdf": pdfOf(["The spec."]), "notes.txt": notes }),
  ]);
  expect(world.requests().map(urlsIn)).toEqual([[PNG_URL], [PNG_URL, PNG_URL]]);
  expect(world.requests()[0]?.text).toMatch(/The spec\.[\s\S]*<attachment of="notes.txt">\nGrüße\n/);
  expect((await world.show()).attachments).toEqual(["shot.dat", "spec.pdf", "notes.txt"]);

  const events = await world.events();
  expect(JSON.stringify(events).split(PNG.toString("base64"))).toHaveLength(2);
  const state = RunState.from(events.slice(0, events.findLastIndex(({ type }) => type === "model.requested") + 1));
  const request = awaitedRequest(state, state.tasks.get("a"));
  const bodyFor = (api: string) =>
    JSON.parse(encodeRequest({ providers: { p: { api } } }, { ...request, provider: "p" }).body);
  const typesOf = (parts) => parts.map(({ type }) => type);
  const [claude, responses, ollama] = ["anthropic", "openai-responses", "ollama"].map(bodyFor);
  expect(typesOf(claude.messages[0].content)).toEqual(["text", "image", "text", "document", "text", "text"]);
  expect(typesOf(claude.messages[2].content[0].content)).toEqual(["text", "image"]);
  expect(typesOf(responses.input[0].content)).toEqual([
    "input_text",
    "input_image",
    "input_text",
    "input_file",
    "input_text",
  ]);
  expect(typesOf(responses.input.at(-1).output)).toEqual(["input_text", "input_image"]);
  expect(ollama.messages.map(({ role, images = [] }) => `${role} ${images.length}`)).toEqual([
    "system 0",
    "user 1",
    "assistant 0",
    "tool 0",
    "user 1",
  ]);
});

test("an MCP tool's picture is shown, and left out for a model that refuses it", async () => {
  const world = await scene(
    { mcp: { lab: { command: EVERYTHING } }, roles: { a: { tools: ["lab.get-tiny-image"] } } },
    { a: inOrder(call("lab__get-tiny-image"), cannotSee, say("Done.")) },
  );
  await world.run();
  expect(world.requests().map((asked) => urlsIn(asked).length)).toEqual([0, 1, 0]);
  expect(world.requests()[2]?.latest).toContain("your model cannot see pictures");
});

test.each([
  ["big.png", Buffer.concat([PNG, Buffer.alloc(4e6)]), /too large/],
  ["moving.gif", Buffer.from("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==", "base64"), /GIF picture/],
  ["archive.zip", Buffer.from("PK\x03\x04".padEnd(200, "\0")), /unknown kind/],
  ["cut.pdf", "%PDF-1.7\n", /may be damaged/],
  ["old.txt", Buffer.from("café", "latin1"), /not text in UTF-8/],
  ["empty.txt", "", /is empty/],
])("%s is refused with the cause, before anything is recorded", async (name, content, cause) => {
  const world = await scene({}, { a: say("Done.") });
  expect((await world.artel([...world.runArgs(), ...attach(world, { [name]: content })], 2)).stderr).toMatch(cause);
  expect(JSON.parse((await world.artel(["runs", "--json"])).stdout)).toEqual([]);
});

test("a model that cannot see the user's picture is refused if that is known, and fails its task otherwise", async () => {
  const world = await scene({}, { a: cannotSee });
  const args = [...world.runArgs(), ...attach(world, { "p.png": PNG })];
  expect((await world.artel([...args, "--model", "openai/gpt-oss-120b"], 2)).stderr).toContain("cannot see pictures");
  expect((await world.artel(args, 1)).stderr).toContain("cannot see pictures");
  expect(world.requests()).toHaveLength(1);
});

test("attachments and follow-ups work over HTTP", async () => {
  const world = await scene({}, { a: byTurn(say("First."), say("Second.")) });
  const gateway = await startGateway(world);
  const attachments = [{ name: "p.png", content: { base64: PNG.toString("base64") } }];
  const statuses = [];
  for (const given of [attachments, attachments, []])
    statuses.push((await gateway.start("r1", { attachments: given })).status);
  expect(statuses).toEqual([202, 202, 409]);
  await gateway.reaches("completed");
  for (const _ of [1, 2]) await gateway.post("/v1/runs/r1/tell", { text: "More." }, { "idempotency-key": "k" });
  expect(await gateway.reaches("completed")).toMatchObject({ output: "Second.", amendments: ["More."] });
  expect(world.requests().map(urlsIn)).toEqual([[PNG_URL], [PNG_URL]]);
});

test("and from the library", async () => {
  const team = defineTeam({ name: "t", model: scriptedModel(["First.", "Second."]), lead: "a", roles: { a: {} } });
  const artel = await openArtel({ data: scratchFolder(), teams: [team] });
  const { id } = await artel.run({
    team: "t",
    request: "Look.",
    attachments: ["docs/console.png", { name: "n", content: "Text." }],
  });
  await artel.tell(id, "More.");
  expect(await artel.resume(id)).toMatchObject({ output: "Second.", attachments: ["console.png", "n"] });
  await artel.close();
});
