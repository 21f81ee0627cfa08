import { describe, expect, test } from "vitest";
import { CAPS } from "../../../schemas/caps.ts";
import { until } from "../../../test/support/scratch.ts";
import { bench, hasBubblewrap, processesWith, uniqueSleep } from "../tools.fixture.ts";
import { fillArgv } from "./argv.ts";
import { UNATTENDED } from "./environment.ts";

test.each([
  [["x", "{a}"], { a: "two words" }, ["x", "two words"]],
  [["x", "{a}", "--b={b}"], {}, ["x"]],
  [["x", "{a}", "{b}"], { a: null, b: "" }, ["x", ""]],
  [["x", "{a}-{b}"], { a: "{b}", b: "$&" }, ["x", "{b}-$&"]],
  [["x", "{a}", "{b}"], { a: 0, b: [1, { c: false }] }, ["x", "0", '[1,{"c":false}]']],
  [["awk", "{print}", "{}", "{constructor}"], { print: "undeclared" }, ["awk", "{print}", "{}", "{constructor}"]],
])("%j with %j", (command, args, argv) => {
  expect(fillArgv({ command, parameters: { properties: { a: {}, b: {} } } }, args)).toEqual(argv);
});

test("with no parameters declared, the arguments given fill in, but never a shell's variable", () => {
  const command = ["{absent}", "out/{a}.txt", `echo \${a}`, "{print $1}"];
  expect(fillArgv({ command, parameters: {} }, { a: "x", "print $1": "y" })).toEqual([
    "out/x.txt",
    ...command.slice(2),
  ]);
});

describe.each(["none", ...(hasBubblewrap() ? ["bubblewrap"] : [])])("under sandbox: %s", (kind) => {
  const declared = (command, rest = {}, options = {}) =>
    bench({ sandbox: { kind, env: ["TEAM"] }, tools: { tool: { command, ...rest } } }, options);
  const bash = (command, options = {}) => bench({ sandbox: kind }).call("bash", { command }, options);

  test.each([
    ["exit 64", true, true],
    ["exit 1", true, false],
    ["exit 1", false, kind !== "none"],
    ["ulimit -c 0; kill -SEGV $$", false, false],
    ["exit 137", false, false],
  ])("after `%s`, with the network (%s), it is known to have done nothing: %s", async (script, network, isKnown) => {
    const outcome = await declared(["sh", "-c", script], { network }).call("tool", {});
    expect([outcome.status, "notDone" in outcome]).toEqual(["failed", isKnown]);
  });

  test("a key that a command was passed is blanked in what it prints", async () => {
    const env = {
      PATH: process.env.PATH,
      BANK_KEY: "sk-0123456789abcdef",
      DB_URL: "postgres://shop:a-long-password@db/shop",
      REGION: "europe-north-seven",
      DB_PASSWORD: "shop",
    };
    const script =
      'echo "$BANK_KEY $DB_URL $REGION"; printf %.12s "$BANK_KEY"; sleep 0.4; echo 9abcdef; sleep 0.3; echo "$BANK_KEY" >&2; exit 1';
    const shown: string[] = [];
    const { call } = declared(["sh", "-c", script], { env: Object.keys(env) }, { env });
    const { output } = await call("tool", {}, { onOutput: (text) => shown.push(text) });
    const line = "[key from BANK_KEY] postgres://shop:[key from DB_URL]@db/shop europe-north-seven";
    expect(output).toBe(`Exit code 1.\n${line}\n[key from BANK_KEY]\n[key from BANK_KEY]`);
    expect(shown.join()).toContain(line);
    expect(shown.join()).not.toContain("sk-0");
  });

  test("a key is blanked though colour codes split it, and under a name with no underscore", async () => {
    const env = { PATH: process.env.PATH, BANK_KEY: "sk-0123456789abcdef", PGPASSWORD: "a-long-password" };
    const script = 'echo "$BANK_KEY $PGPASSWORD" | grep --color=always sk-';
    const { call } = declared(["sh", "-c", script], { env: Object.keys(env) }, { env });
    expect((await call("tool", {})).output).toBe("[key from BANK_KEY] [key from PGPASSWORD]");
  });

  test("a command works in the workspace, with its arguments as text and as JSON", async () => {
    const title = '-n It\'s "$HOME"; `touch x` $(touch x)\n*';
    const { call, workspace, has } = declared(
      ["sh", "-c", 'pwd; printf "%s\\n" "$1"; cat; echo; echo', "sh", "{title}"],
      { parameters: { properties: { title: {} } } },
    );
    expect(await call("tool", { title })).toEqual({
      status: "ok",
      output: `${workspace}\n${title}\n${JSON.stringify({ title })}\n`,
    });
    expect(has("x")).toBe(false);
  });

  test("it gets only the variables that are named", async () => {
    const env = { SECRET: "s", CI: "1", TEAM: "t", LC_ALL: "C" };
    const { output } = await declared(["env"], { env: ["CI", "UNSET"] }, { env }).call("tool");
    const names = output.split("\n").map((line) => line.split("=")[0]);
    expect(names.filter((name) => !["SHLVL", "_", ...Object.keys(UNATTENDED)].includes(name)).sort()).toEqual([
      "ARTEL_IDEMPOTENCY_KEY",
      "CI",
      "HOME",
      "LC_ALL",
      "PATH",
      "TEAM",
    ]);
  });

  test("a non-zero exit is a failure with both streams, even 127", async () => {
    expect(await bash("echo out; echo err >&2; exit 127")).toEqual({
      status: "failed",
      output: "Exit code 127.\nout\nerr",
    });
  });

  test("bash shows standard error after a success too, and a declared command's result stays clean", async () => {
    const script = "{ echo err >&2; false; } | cat; echo out";
    expect(await bash(script)).toEqual({ status: "ok", output: "out\nerr" });
    expect(await declared(["sh", "-c", script]).call("tool")).toEqual({ status: "ok", output: "out" });
  });

  test.each([
    [["no-such-program"], "no-such-program was not found"],
    [["./artel.yaml"], "not executable"],
    [["echo", "a\0b"], "NUL"],
    [["echo", "x".repeat(3e6)], "too long"],
  ])("a command that cannot start is broken (%#)", async (command, reason) => {
    expect(await declared(command).call("tool")).toEqual({ status: "broken", output: expect.stringContaining(reason) });
  });

  test("input that is never read, and a read where there is none, block nothing", async () => {
    expect((await declared(["true"]).call("tool", { big: "x".repeat(3e6) })).status).toBe("ok");
    expect(await bash("cat")).toEqual({ status: "ok", output: "" });
  });

  test("both ends of a long output are kept", async () => {
    const { output } = await bash("echo first; yes | head -c 20000000; echo last");
    expect(output.length).toBeLessThanOrEqual(CAPS.storedResultChars);
    expect([output.slice(0, 6), /bytes left out/.test(output), output.slice(-5)]).toEqual(["first\n", true, "\nlast"]);
  });

  test("what a command leaves running ends with it, in a group of its own too", async () => {
    const sleep = uniqueSleep();
    expect(await bash(`${sleep} & set -m; ${sleep} & echo done`)).toEqual({
      status: "ok",
      output: expect.stringMatching(/^done\n.*background job.*killed/),
    });
    await until(() => processesWith(sleep).length === 0);
  });

  test("a job that the command has stopped or waited for is not announced, and a step's result stays clean", async () => {
    expect(await bash("sleep 600 & kill $!; true & wait $!; echo done")).toEqual({ status: "ok", output: "done" });
    const { call } = declared(["sh", "-c", "sleep 600 & echo {}"]);
    expect((await call("tool", {}, { role: undefined })).output).toBe("{}");
    expect((await call("tool")).output).toContain("background job");
  });

  test("failures in the middle of a long output are kept, from both streams", async () => {
    const flood = (what) => `seq 400000; printf '\\033[31mFAIL\\033[0m ${what}\\n  expected 1\\n'; seq 400000`;
    const { output } = await bash(`${flood("cart")}; { ${flood("tax")}; } >&2`);
    expect(output.length).toBeLessThanOrEqual(CAPS.storedResultChars);
    expect(output.match(/400000\nFAIL \w+\n {2}expected 1/g)).toHaveLength(2);
  });

  test("colours and progress lines are taken out", async () => {
    expect((await bash("printf '10%%\\r100%%\\n\\033[32mok\\033[0m'")).output).toBe("100%\nok");
  });

  test("git waits for no editor and no password, whatever its settings say", async () => {
    const git = "git -c core.editor='sleep 600; :' -c core.askPass=./wait -c user.name=T -c user.email=t@example.com";
    const { output } = await bash(
      `export GIT_DIR=repo GIT_WORK_TREE=.; git init -q; ${git} commit --allow-empty; echo 'sleep 600' > wait; chmod +x wait; echo url=https://example.com | ${git} credential fill`,
    );
    expect(output).toMatch(/empty commit message.*prompts disabled/s);
  });

  test("an abort ends every process, and returns the output so far", async () => {
    const sleep = uniqueSleep();
    const control = new AbortController();
    const { call, has } = bench({ sandbox: kind });
    const outcome = call(
      "bash",
      { command: `trap '' TERM; echo begun; ${sleep} & touch ready; wait` },
      { signal: control.signal },
    );
    await until(() => has("ready"));
    control.abort();
    expect(await outcome).toEqual({ status: "unknown", output: "begun" });
    await until(() => processesWith(sleep).length === 0);
  });

  test("a command that is cut off by closing is in doubt, not failed", async () => {
    const { call, has, tools } = bench({ sandbox: kind });
    const outcome = call("bash", { command: "touch ready; sleep 600" });
    await until(() => has("ready"));
    await tools.close();
    expect((await outcome).status).toBe("unknown");
  });

  test("a saved script runs by its first line, with JSON on its input", async () => {
    const script = '#!/usr/bin/env node\r\nconsole.log(JSON.parse(require("fs").readFileSync(0)).n * 7);\r\n';
    expect(await bench({ sandbox: kind }).call({ kind: "script", name: "times", script }, { n: 6 })).toEqual({
      status: "ok",
      output: "42",
    });
  });
});
