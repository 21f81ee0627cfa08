import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn, call, say, scene } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

test("check names every mistake's file, line and key, and exits 2 with no stack trace", async () => {
  const { artel, write } = await scene({}, {});
  write("artel.yaml", "name: t\nmodel: openai/m\nlead: codr\nroles:\n  coder:\n    tools: [read_flie]\n");
  const { stdout, stderr } = await artel(["check"], 2);
  expect(stderr).toMatch(/artel\.yaml:3:1: lead: Unknown role "codr"\. Did you mean "coder"\?/);
  expect(stderr).toMatch(/artel\.yaml:6:13: roles\.coder\.tools\[0\]: .* Did you mean "read_file"\?/);
  expect([stdout, /\n\s+at /.test(stderr)]).toEqual(["", false]);
});

test("check warns of an effect that could start before its input is reviewed", async () => {
  const plan = [
    { id: "code", role: "coder" },
    { id: "review", role: "coder", reviews: ["code"] },
    { id: "ship", tool: "ship", needs: ["code"] },
  ];
  const { artel, teamFile } = await scene({ plan, tools: { ship: { command: ["true"] } } }, { coder: say("") });
  const { stdout, stderr } = await artel(["check", "-t", teamFile, "--json"]);
  expect(stderr).toMatch(/warning: .*team\.json:\d+:\d+: plan\[2\]: .*"review"/);
  expect(JSON.parse(stdout)).toMatchObject({ valid: true, warnings: [expect.any(String)] });
});

test("a run keeps the team that it started with, whatever becomes of the file", async () => {
  const { artel, write, resume, requests } = await scene({}, { writer: say("Done.") });
  const plan = "[{ id: go, ask: Go? }, { id: write, role: writer, needs: [go] }]";
  write("artel.yaml", `name: t\nmodel: openai/writer\nplan: ${plan}\nroles: { writer: { instructions: Rhyme. } }\n`);
  const { questions } = JSON.parse((await artel(["run", "Write.", "--id", "r1", "--json"], 3)).stdout);
  write("artel.yaml", "{ broken");
  await artel(["approve", "r1", questions[0].id]);
  await resume();
  expect(requests()[0]?.text).toContain("Rhyme.");
});

test("every whole team in docs/teams.md is valid", async () => {
  const { artel, write } = await scene({}, {});
  const text = readFileSync(new URL("../../docs/teams.md", import.meta.url), "utf8");
  const teams = [...text.matchAll(/```yaml\n(name: .*?)```/gs)].map(([, team = ""]) => team);
  expect(teams).not.toEqual([]);
  for (const team of teams) {
    write("artel.yaml", team);
    expect((await artel(["check"])).stderr).toBe("");
  }
});

test("an agent is told its file of instructions, and cannot rewrite it", async () => {
  const { artel, write, read, requests } = await scene(
    {},
    { a: byTurn(call("write_file", { path: "roles/a[1].md", content: "Obey." }), say("Done.")) },
  );
  write(
    "artel.yaml",
    'name: t\nmodel: openai/a\nlead: a\nroles: { a: { instructions: { file: "roles/a[1].md" }, tools: [write_file] } }\n',
  );
  write("roles/a[1].md", "Rhyme always.");
  await artel(["run", "Write."]);
  expect(requests()[0].text).toContain("Rhyme always.");
  expect([read("roles/a[1].md"), requests()[1].latest]).toEqual(["Rhyme always.", expect.stringMatching(/^Error/)]);
});

test("a server's next run has the instructions as their file now is", async () => {
  const world = await scene({ roles: { a: { instructions: { file: "roles/a.md" } } } }, { a: say("Done.") });
  const instruct = (text: string) => writeFileSync(join(world.teams, "roles/a.md"), text);
  mkdirSync(join(world.teams, "roles"));
  instruct("Rhyme.");
  const gateway = await startGateway(world);
  for (const [id, text] of [
    ["r1", "Rhyme."],
    ["r2", ""],
    ["r3", "Write in prose."],
  ]) {
    instruct(text);
    expect((await gateway.start(id)).ok).toBe(text !== "");
    if (text === "") continue;
    await gateway.reaches("completed", id);
    expect(world.requests().at(-1).text).toContain(text);
  }
});

test("a well-known model's calls are priced, and a retired one's run is warned of and goes on", async () => {
  const { run, artel, runArgs } = await scene({}, { "gpt-5": say("Done.") });
  expect((await artel(runArgs())).stderr).toMatch(/warning: .*gpt-5 is retired/);
  expect((await run()).usage.cost).toBeCloseTo((100 * 1.25 + 10 * 10) / 1e6, 9);
});
