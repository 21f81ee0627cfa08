import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freePort, scratchFolder, until } from "../support/scene.ts";
import { blocks, examplesOf, ROOT, read } from "./pages.ts";

const GUIDE = "docs/service.md";
const { take, untaken } = examplesOf(GUIDE);

/** One bash, which keeps its folder, variables and jobs from one example to the next. A command that fails ends it. */
function terminal(cwd: string, env: NodeJS.ProcessEnv) {
  const bash = spawn("bash", ["-e"], { cwd, env, detached: true });
  let printed = "";
  for (const stream of [bash.stdout, bash.stderr]) stream.setEncoding("utf8").on("data", (text) => (printed += text));
  bash.stdin.write("exec 2>&1\n");
  onTestFinished(() => {
    try {
      process.kill(-(bash.pid as number), "SIGKILL");
    } catch {
      // The shell and its jobs have ended already.
    }
  });
  return async (commands: string) => {
    const mark = randomUUID();
    printed = "";
    bash.stdin.write(`{\n${commands}\n} </dev/null\necho ${mark}\n`);
    await until(() => printed.includes(mark) || bash.exitCode !== null);
    expect(bash.exitCode, printed).toBeNull();
    return printed.replace(`${mark}\n`, "");
  };
}

/** A clone after `npm ci`. It has no scripts, since npm would build it again under the other tests. */
function builtClone() {
  const clone = scratchFolder();
  writeFileSync(join(clone, "package.json"), JSON.stringify({ ...JSON.parse(read("package.json")), scripts: {} }));
  for (const name of ["dist", "node_modules"]) symlinkSync(join(ROOT, name), join(clone, name));
  return clone;
}

test("the guide can be followed from an empty folder, and nothing is paid twice", async () => {
  const home = scratchFolder();
  const port = String(await freePort());
  const npm = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };
  const type = terminal(home, { PATH: process.env.PATH, HOME: home, CLONE: builtClone(), ...npm });
  const follow = (text: string) => type(take(GUIDE, text).replaceAll("8080", port));
  const book = () => readFileSync(join(home, "shop/bank.log"), "utf8");

  await follow("npm install");
  writeFileSync(join(home, "shop/bank.mjs"), take(GUIDE, "export const PRICES"));
  writeFileSync(join(home, "shop/teams/support.team.mjs"), take(GUIDE, "defineTeam"));
  expect(await follow("artel check")).toMatch(/Your refund is on its way\.[\s\S]*paid refund.acme.17 2000\n$/);

  await follow("artel serve");
  expect(await follow("chat small")).toMatch(/on its way[\s\S]*"ending":"replied"/);
  expect(await follow("chat large")).toMatch(/"ending":"waits"[\s\S]*"cents": ?25000/);
  expect(book()).not.toContain("acme.19");

  expect(await follow("kill -9")).toMatch(/unknown/);
  expect(await follow("whole=true")).toMatch(/"delta":"Your refund is on its way\."[\s\S]*"ending":"replied"/);
  expect([book()]).toEqual(blocks(GUIDE, "text"));

  expect(await type('chat greedy 17 "Please refund 9000 cents."')).toContain("I cannot refund that.");
  expect(await follow("chat again")).toMatch(/ignored refund.acme.18 3000\n$/);
  expect(book().match(/^paid/gm)).toHaveLength(3);
});
