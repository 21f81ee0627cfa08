import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { ARTEL, byTurn, call, say, scene, scratchFolder, until } from "../support/scene.ts";
import { examplesOf, ROOT } from "./pages.ts";

const LIBRARY = "docs/library.md";
const HTTP = "docs/http.md";
const { take, untaken } = examplesOf(LIBRARY, HTTP);

const execute = promisify(execFile);

function install(folder: string) {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/artel"));
  symlinkSync(join(ROOT, "node_modules/zod"), join(folder, "node_modules/zod"));
}

async function printedBy(program: string, cwd: string, env = {}) {
  writeFileSync(join(cwd, "example.mjs"), program);
  return (await execute(process.execPath, ["example.mjs"], { cwd, env: { PATH: process.env.PATH, ...env } })).stdout;
}

test("the clerk pays once the payment is approved", async () => {
  const folder = scratchFolder();
  install(folder);
  expect(await printedBy(take(LIBRARY, "scriptedModel"), folder)).toBe("completed Invoice 17 is paid.\n");
});

test("a server runs a module's function with the context that a program gave", async () => {
  const world = await scene({}, { clerk: byTurn(call("refund", {}), say("You have your refund.")) });
  install(world.root);
  writeFileSync(join(world.teams, "refunds.team.mjs"), take(LIBRARY, "export default"));
  const { url } = await startGateway(world, { env: { ARTEL_MODEL: "openai/clerk" } });
  const printed = await printedBy(take(LIBRARY, "server:"), world.root, { ARTEL_SERVER: url, ARTEL_TOKEN: TOKEN });
  expect(printed).toBe("You have your refund.\n");
  expect(world.requests().map(({ text }) => text.includes("A-17"))).toEqual([false, true]);
});

test("curl starts a run on a server, and follows it to its end", async () => {
  const world = await scene({}, { coder: say("Added.") });
  world.write("teams/feature.yaml", "name: feature\nmodel: openai/coder\nlead: coder\nroles: { coder: {} }\n");
  // The test takes a free port in place of the page's.
  const [, ...serve] = take(HTTP, "artel serve").trim().replace("8080", "0").split(" ");
  const { output } = world.start(serve);
  await until(() => output.stdout.endsWith("\n"));
  const { host } = new URL(output.stdout.trim().split(" ").at(-1) ?? "");
  const commands = take(HTTP, "curl").replaceAll("localhost:8080", host);
  const script = `artel() { "${process.execPath}" "${ARTEL}" "$@"; }\n${commands}`;
  const { stdout } = await execute("bash", ["-ec", script], { cwd: world.workspace, env: world.env });
  expect(stdout).toMatch(/^{"id":"r1"}.*^id: 1$.*"type":"run.completed".*\n\n.*completed.*Added\./ms);
});

test("every example of these pages is run", () => {
  expect(untaken()).toEqual([]);
});
