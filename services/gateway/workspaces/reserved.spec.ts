import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildTeam } from "../../../packages/teams/index.ts";
import { scratchFolder } from "../../../test/support/scratch.ts";
import { reservedBy } from "./reserved.ts";

async function reservedAmong(paths: string[], parts: object, role = {}) {
  const team = buildTeam({ name: "t", model: "openai/m", lead: "a", roles: { a: role }, ...parts });
  const whyReserved = await reservedBy(team, []);
  return paths.filter(whyReserved);
}

test("the team's files are reserved in any spelling, and so is what their links lead to", async () => {
  const files = scratchFolder();
  mkdirSync(join(files, "docs"));
  writeFileSync(join(files, "docs/caf\u00e9.md"), "");
  symlinkSync("docs/rules.md", join(files, "AGENTS.md"));
  symlinkSync("../skills", join(files, "docs/link"));
  const reserved = ["docs/caf\u00e9.md", "DOCS/Cafe\u0301.MD", "docs/caf\u00e9.md/x", "agents.md", "docs/link/a"];
  const linked = ["docs/rules.md", "skills/a/SKILL.md"];
  const free = ["docs/other.md", "caf\u00e9.md", "skills.md"];
  expect(await reservedAmong([...reserved, ...linked, ...free], { files })).toEqual([...reserved, ...linked]);
});

test.each([
  [["./refund", "order.json"], "refund"],
  [["python3", "-u", "tools/refund", "order.json"], "tools/refund"],
  [["node", "--import=./hook.mjs", "-e", "0"], "Hook.mjs"],
  [["java", "-jar", "lib/refund.jar", "order.json"], "lib/refund.jar"],
  [["env", "A=1", "timeout", "5s", "bin/../refund", "order.json"], "refund"],
  [["/bin/sh", "-ec", 'cat order.json | "$PWD/bin/refund" > order.json'], "bin/refund"],
  [["bash", "-c", "wc -l <order.json && . ./settings"], "settings"],
])("%j runs %s, and only reads its input", async (command, program) => {
  expect(await reservedAmong([program, "order.json", "other.py"], { tools: { t: { command } } })).toEqual([program]);
});

test.each([{ env: ["KEY"] }, { network: true }, { sandbox: false }])(
  "with %j, so is what it could load",
  async (more) => {
    const loaded = ["tools/json.py", "Tools/json/__init__.py", "tools/node_modules/a/b", "package.json", "GNUmakefile"];
    const paths = [...loaded, "tools/input.csv", "src/app.py", "order.json"];
    const command = ["python3", "tools/refund.py"];
    expect(await reservedAmong(paths, { tools: { t: { command, ...more } } })).toEqual(loaded);
    expect(await reservedAmong(paths, { tools: { t: { command } } })).toEqual([]);
  },
);

test("so is code at any depth among the team's modules", async () => {
  const files = scratchFolder();
  mkdirSync(join(files, "tools/lib"), { recursive: true });
  writeFileSync(join(files, "tools/lib/bank.py"), "");
  const tools = { t: { command: ["python3", "tools/refund.py"], network: true } };
  const paths = ["tools/lib/bank/__init__.py", "tools/lib/orders.csv", "src/app.py"];
  expect(await reservedAmong(paths, { files, tools })).toEqual(paths.slice(0, 1));
});

test("what a role includes is reserved, and what an outside agent would read by itself", async () => {
  const settings = ["AGENTS.md", "src/claude.md", ".mcp.json", ".claude/skills/a/SKILL.md", "opencode.json"];
  const paths = [...settings, "docs/Style.md", "README.md", ".gitignore"];
  expect(await reservedAmong(paths, {}, { include: ["AGENTS.md", "./docs/style.md"] })).toEqual(["docs/Style.md"]);
  expect(await reservedAmong(paths, {}, { agent: { command: ["opencode", "acp"] } })).toEqual(settings);
});
