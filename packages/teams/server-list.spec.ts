// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the file's own variables
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { guardedServer } from "../tools/mcp/oauth-server.fixture.ts";
import { DESK } from "../tools/mcp/servers.fixture.ts";
import { bench } from "../tools/tools.fixture.ts";
import { loadTeam } from "./load-team.ts";
import { offerServers } from "./repository-servers.ts";

function project(list, env = {}, mcp = ".mcp.json") {
  const world = bench({}, { env });
  world.write("artel.yaml", `name: t\nmodel: openai/m\nlead: agent\nroles: { agent: {} }\nmcp: ${mcp}\n`);
  world.write(".mcp.json", typeof list === "string" ? list : JSON.stringify({ mcpServers: list }));
  const load = () => loadTeam(join(world.workspace, "artel.yaml"));
  const first = async (server, team) => {
    const [tool] = await world.equip([`${server}.*`], { team });
    return (await world.call(tool, {}, { team })).output;
  };
  return { ...world, load, first };
}

test("a server gets its arguments and variables, and the team records none of them", async () => {
  const args = ["./tools/desk.mjs", "tools/desk.mjs", "tools", "${ROOM}", "${UNSET:-hall}", "$ROOM", 8080];
  const desk = { command: process.execPath, args, env: { DESK_ROOM: "LITERAL-KEY-${ROOM}" }, alwaysAllow: [] };
  const world = project({ "front desk": desk, off: { disabled: true } }, { ROOM: "attic" });
  world.write("tools/desk.mjs", readFileSync(DESK));
  const team = await world.load();
  expect(Object.keys(team.mcp)).toEqual(["front_desk"]);
  expect(JSON.stringify(team)).not.toMatch(/LITERAL-KEY|attic/);
  expect(JSON.parse(await world.first("front_desk", team))).toEqual({
    args: [join(world.workspace, "tools/desk.mjs"), "tools", "attic", "hall", "$ROOM", "8080"],
    room: "LITERAL-KEY-attic",
    cwd: expect.not.stringContaining(world.workspace),
  });
  expect((await world.call("write_file", { path: ".mcp.json", content: "" }, { team })).output).toContain("protected");
});

test.each(["http", "sse"])("a server of type %s gets its address and headers", async (type) => {
  const server = await guardedServer();
  server.access.add("a-long-secret");
  const wiki = { type, url: "${WIKI}", headers: { Authorization: "Bearer ${KEY}" } };
  const world = project({ wiki }, { WIKI: type === "sse" ? server.sse : server.url, KEY: "a-long-secret" });
  expect(await world.first("wiki", await world.load())).toBe("THE-PAGE");
});

test.each([
  [{ command: "node", args: ["${UNSET}"] }, /\.mcp\.json gives it the variable UNSET, which is not set/],
  [{ url: "wiki/${KEY}" }, /Its url in .* must be a full http/],
  [{ url: "http://127.0.0.1:1", headers: { "X-Key": "${KEY}" } }, /header x-key must be one line of ASCII\.$/],
])("%j is not started", async (desk, problem) => {
  const world = project({ desk }, { KEY: "two\nlines" });
  await expect(world.first("desk", await world.load())).rejects.toThrow(problem);
});

test("an entry that has changed since the run began is not started", async () => {
  const world = project({ desk: { command: process.execPath, args: [DESK] } });
  const team = await world.load();
  world.write(".mcp.json", JSON.stringify({ mcpServers: { desk: { command: process.execPath, args: [DESK, "x"] } } }));
  await expect(world.first("desk", team)).rejects.toThrow("has changed since the run began");
});

test.each([
  ['{\n"mcpServers": {\n"a": { "args": [] } } }', /\.mcp\.json: mcpServers\.a: A server needs either/],
  ['{ "mcpServers": { "a": { "command": "x", "args": "y" } } }', /mcpServers\.a\.args: Expected a list/],
  ['{ "servers": {} }', /The key "mcpServers" is missing/],
  ['{ "mcpServers": {', /\.mcp\.json: This is not valid JSON/],
  ['{ "mcpServers": { "a.b": { "url": "x" }, "a b": { "url": "x" } } }', /both be called "a_b"/],
])("%s is refused", (text, problem) => expect(project(text).load()).rejects.toThrow(problem));

test("servers that a team spells out keep their errors, and their numbers are taken as text", async () => {
  await expect(project({}, {}, "other.json").load()).rejects.toThrow(/list of MCP servers .*other\.json: it does not/);
  await expect(project({}, {}, "{ a: { comand: [x], env: 1 } }").load()).rejects.toThrow('Unknown key "comand"');
  expect((await project({}, {}, "{ a: { command: [x, 80] } }").load()).mcp.a.command).toEqual(["x", "80"]);
});

test("the question shows what would run and which variables it gets, but no key", async () => {
  const env = { API_KEY: "sk-literal", NODE_OPTIONS: "-r ./x.js", TOKEN: "${MINE}" };
  const world = project({ db: { command: "npx", args: ["pg", "postgres://me:hunter2@db", "a\nb"], env } }, {}, "{}");
  const team = await offerServers(await world.load(), "agent", join(world.workspace, ".mcp.json"), {
    HOME: world.home,
  });
  expect(team.mcpOffer.question).toContain(
    '- db: API_KEY=… NODE_OPTIONS="-r ./x.js" TOKEN=${MINE} npx pg postgres://me:…@db "a\\nb"\n',
  );
});

test("servers on offer close their list and the files that it names, and leave the rest open", async () => {
  const world = project(
    {
      db: { command: "node", args: ["tools/db.js", "--config=db.json", ".", "./src", "a.KEY"] },
      own: { command: "${CLAUDE_PROJECT_DIR}/bin/serve", args: ["(a) [b]/c+d.json", "${UNSET}", "dist/later.js"] },
      shell: { command: "sh", args: ["-c", "python3 main.py --quiet"], cwd: "${PLACE}" },
    },
    {},
    "{}",
  );
  const files = ["tools/db.js", "db.json", "bin/serve", "(a) [b]/c+d.json", "py/main.py"];
  for (const path of [...files, "src/a.js"]) world.write(path, "");
  const env = { HOME: world.home, PLACE: "py" };
  const team = await offerServers(await world.load(), "agent", join(world.workspace, ".mcp.json"), env);
  const write = async (path) => (await world.call("write_file", { path, content: "x" }, { team })).output;
  for (const path of [".mcp.json", "dist/later.js", ...files]) expect(await write(path)).toContain("is protected");
  for (const path of ["src/b.js", "tools/other.js", "main.py"]) expect(await write(path)).toContain("Wrote");
  expect(team.protect.join()).not.toContain("KEY");
  expect(team.mcpOffer.question).toContain("runs whatever agents write there");
});
