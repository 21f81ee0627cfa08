import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  ARTEL,
  byTurn,
  call,
  freePort,
  hang,
  httpError,
  inOrder,
  jsonLines,
  say,
  scene,
  shellTool,
  until,
} from "../support/scene.ts";

const STACK_TRACE = /\n\s+at .*:\d+:\d+/;
const article = [
  { id: "research", role: "researcher", task: "Research." },
  { id: "write", role: "writer", task: "Write.", needs: ["research"] },
];
const simple = (output = "Done.") => scene({}, { agent: say(output) });

describe("usage", () => {
  test("--help loads no dependency but commander", async () => {
    const { root } = await simple();
    const hooks = `import { writeSync } from "node:fs";
      export function load(url, context, next) {
        if (url.startsWith("file:")) writeSync(2, "loads " + url + "\\n");
        return next(url, context);
      }`;
    writeFileSync(join(root, "hooks.mjs"), hooks);
    writeFileSync(
      join(root, "register.mjs"),
      '(await import("node:module")).register("./hooks.mjs", import.meta.url);',
    );
    const { stdout, stderr } = spawnSync(process.execPath, ["--import", join(root, "register.mjs"), ARTEL, "--help"], {
      encoding: "utf8",
    });
    expect(stdout).toContain("resume");
    // The bundler writes the path of each module above its code.
    const loaded = stderr.match(/(?<=^loads ).*/gm).map((url) => readFileSync(new URL(url), "utf8"));
    expect(stderr).not.toContain("/node_modules/");
    expect([...new Set(loaded.join("\n").match(/(?<=^\/\/.*node_modules\/)[^/]+/gm))]).toEqual(["commander"]);
  });

  test("wrong usage exits 2 with a remedy, calls no model and leaves no data", async () => {
    const { artel, teamFile, requests, data } = await simple();
    const run = ["run", "-t", teamFile];
    const cases: [string[], RegExp][] = [
      [["rnu"], /Did you mean run/],
      [run, /no request/],
      [[...run, " "], /cannot be empty/],
      [[...run, "One.", "--request-file", teamFile], /two requests/],
      [[...run, "--request-file", "missing.md"], /missing\.md: it does not exist/],
      [[...run, "Go.", "--id", "../up"], /cannot be a run's id/],
      [[...run, "Go.", "--model", "gpt"], /PROVIDER\/MODEL/],
      [[...run, "Go.", "--sandbox", "jail"], /bubblewrap/],
      [["run", "Go.", "--model", "gpt"], /PROVIDER\/MODEL/],
      [["resume", "r1", "--model", "openai/other"], /unless -t/],
      [["ui", "--server", "http://127.0.0.1:1"], /does not take --server/],
      [["--server", "http://127.0.0.1:1", "worker", "--kafka", "127.0.0.1:1"], /does not take --server/],
      [["replay"], /id or --file/],
      [["replay", "r1", "--until", "1.5"], /whole number/],
    ];
    for (const [args, message] of cases) {
      const { stdout, stderr } = await artel(args, 2);
      expect(stderr).toMatch(message);
      expect(stderr).not.toMatch(STACK_TRACE);
      expect(stdout).toBe("");
    }
    expect([requests(), existsSync(data)]).toEqual([[], false]);
  });

  test("a missing key is named before anything is recorded", async () => {
    const { artel, runArgs } = await simple();
    const { stderr } = await artel([...runArgs(), "--model", "anthropic/any"], 2);
    expect(stderr).toContain("ANTHROPIC_API_KEY");
    expect(JSON.parse((await artel(["runs", "--json"])).stdout)).toEqual([]);
  });

  test("global options go before or after the command, and beat their variables", async () => {
    const { artel, runArgs, root } = await simple();
    const elsewhere = join(root, "elsewhere");
    await artel(["--data", elsewhere, ...runArgs()]);
    await artel(["show", "r1"], 2);
    const { stdout } = await artel(["--json", "show", "r1", "--data", elsewhere], 0, { ARTEL_SERVER: "" });
    expect(JSON.parse(stdout).status).toBe("completed");
  });
});

describe("init", () => {
  test("writes a team that runs", async () => {
    const { artel } = await simple("Hello.");
    await artel(["init"]);
    expect((await artel(["run", "Say hello."], 0, { ARTEL_MODEL: "openai/agent" })).stdout).toBe("Hello.\n");
  });

  test("writes nothing if anything is in the way, a broken link included", async () => {
    const { artel, write, read, workspace } = await simple();
    write("README.md", "Mine.");
    symlinkSync("nowhere", join(workspace, "request.md"));
    expect((await artel(["init", "feature"], 2)).stderr).toMatch(/already has request\.md/);
    expect([readdirSync(workspace).sort(), read("README.md")]).toEqual([["README.md", "request.md"], "Mine."]);
    expect((await artel(["init", "featur"], 2)).stderr).toContain('Did you mean "feature"');
  });
});

describe("run", () => {
  test("pipes the result unchanged, and keeps it from driving a terminal everywhere else", async () => {
    const text = "\u001b]0;title\u0007red\u009b2J\u202e";
    const { artel, teamFile } = await scene({}, { agent: byTurn(call(text), say(text)) });
    const ran = await artel(["run", text, "-t", teamFile, "--id", "r1"]);
    expect(ran.stdout).toBe(`${text}\n`);
    const shown = await Promise.all(
      [["show", "r1"], ["runs"], ["log", "r1"], ["show", "r1", "--json"]].map((args) => artel(args)),
    );
    for (const output of [ran.stderr, ...shown.map(({ stdout }) => stdout)]) {
      expect(output).toContain("\\u001b");
      expect(output).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    }
    expect(JSON.parse(shown[3]?.stdout ?? "").output).toBe(text);
  });

  test("reads a request that Windows saved, and works in --workspace", async () => {
    const { artel, teamFile, root, read, workspace } = await scene(
      { roles: { agent: { tools: ["write_file"] } } },
      { agent: byTurn(call("write_file", { path: "out.txt", content: "x" }), say("Done.")) },
    );
    writeFileSync(join(root, "request.txt"), "\uFEFFПривет\r\nмир", "utf16le");
    mkdirSync(join(workspace, "sub"));
    const args = ["run", "--request-file", join(root, "request.txt"), "-t", teamFile, "--workspace", "sub", "--json"];
    const summary = JSON.parse((await artel([...args, "--constraint", "- a", "--constraint", "b"])).stdout);
    expect(summary).toMatchObject({ request: "Привет\nмир", constraints: ["- a", "b"] });
    expect(read("sub/out.txt")).toBe("x");
  });

  test.each(["SIGINT", "SIGTERM"] as const)("%s exits 130, and the run resumes", async (signal) => {
    const { start, runArgs, requests, resume } = await scene(
      { plan: article },
      { researcher: say("Notes."), writer: inOrder(hang, say("Text.")) },
    );
    const running = start(runArgs());
    await until(() => requests("writer").length);
    await running.kill(signal);
    const { code, stdout, stderr } = await running.done;
    expect([code, JSON.parse(stdout).status]).toEqual([130, "running"]);
    expect(stderr).toContain("artel resume r1");
    expect((await resume()).output).toBe("Text.");
    expect(requests("researcher")).toHaveLength(1);
  });

  test("goes on when nobody reads its progress", async () => {
    const { start, runArgs } = await simple();
    const running = start(runArgs());
    running.child.stderr.destroy();
    const { code, stdout } = await running.done;
    expect([code, JSON.parse(stdout).output]).toEqual([0, "Done."]);
  });

  test("resume -t raises a budget", async () => {
    const { run, resume, writeTeam, teamFile } = await scene(
      { plan: article, limits: { tokens: 50 } },
      { researcher: say("Notes."), writer: say("Text.") },
    );
    expect((await run(1)).error?.code).toBe("budget_exceeded");
    writeTeam({ plan: article, limits: { tokens: 5000 } });
    expect((await resume(0, "r1", "-t", teamFile)).usage.modelCalls).toBe(2);
  });
});

describe("steering", () => {
  test("a reply to an unknown or closed question changes nothing", async () => {
    const { artel, runArgs, events, resume } = await scene({ plan: [{ id: "ok", ask: "Which colour?" }] }, {});
    const { stdout, stderr } = await artel(runArgs(), 3);
    const { id } = JSON.parse(stdout).questions[0];
    expect(stderr).toContain(`artel answer r1 ${id}`);
    expect((await artel(["answer", "r1", "q999", "Red."], 2)).stderr).toContain(id);
    await artel(["answer", "r1", id, " "], 2);
    await artel(["answer", "r1", id, "- Green."]);
    const before = await events();
    await artel(["deny", "r1", id], 2);
    expect(await events()).toEqual(before);
    expect((await resume()).output).toBe("- Green.");
  });

  test("rework names the nearest step, and reruns only what follows", async () => {
    const { run, artel, resume, requests } = await scene(
      { plan: article },
      { researcher: say("Notes."), writer: byTurn(say("One."), say("Two.")) },
    );
    await run();
    expect((await artel(["rework", "r1", "writ", "Shorter."], 2)).stderr).toContain('Did you mean "write"');
    await artel(["rework", "r1", "write", "Shorter."]);
    expect((await resume()).output).toBe("Two.");
    expect(requests("researcher")).toHaveLength(1);
  });

  test("only a run that has ended can be deleted", async () => {
    const { run, artel } = await scene({ plan: [{ id: "ok", ask: "Well?" }] }, {});
    await run(3);
    await run(3, "r2");
    expect((await artel(["delete", "r1"], 2)).stderr).toContain("artel cancel r1");
    expect(JSON.parse((await artel(["cancel", "r1", "--json"])).stdout).status).toBe("cancelled");
    await artel(["delete", "r1"]);
    expect(JSON.parse((await artel(["runs", "--json"])).stdout)).toMatchObject([{ id: "r2", status: "waiting" }]);
  });
});

describe("reading", () => {
  test("show gives the cost by step and by role", async () => {
    const plan = ["a", "b"].map((id) => ({ id, role: "worker", task: "Work." }));
    const { run, artel } = await scene(
      { plan, prices: { "openai/worker": { input: 100, output: 1000 } } },
      { worker: say("Done.") },
    );
    await run();
    const { stdout } = await artel(["show", "r1"]);
    expect(stdout).toMatch(/^a +worker +completed +1 +1 +100 +10 +\$0\.0200$/m);
    expect(stdout).toMatch(/^worker +2 +2 +200 +20 +\$0\.0400$/m);
  });

  test("log filters by task and type, and follows a live run to its end", async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    const { start, runArgs, requests, artel, events } = await scene(
      { plan: article },
      { researcher: () => held.then(() => say("Notes.")), writer: say("Text.") },
    );
    start(runArgs());
    await until(() => requests().length);
    const following = start(["log", "r1", "--follow"]);
    await until(() => following.output.stdout.includes("model.requested"));
    release();
    expect(jsonLines((await following.done).stdout)).toEqual(await events());

    const filtered = jsonLines(
      (await artel(["log", "r1", "--task", "write", "--type", "model", "--type", "task.completed"])).stdout,
    );
    expect(filtered.map(({ task, type }) => `${task} ${type}`)).toEqual([
      "write model.requested",
      "write model.replied",
      "write task.completed",
    ]);
    expect((await artel(["log", "r1", "--type", "model.replyed"], 2)).stderr).toContain('Did you mean "model.replied"');
    expect((await artel(["log", "r1", "--task", "writer"], 2)).stderr).toContain('Did you mean "write"');
  });

  test("a long output arrives whole, and a reader may leave early", async () => {
    const { run, start } = await scene(
      { plan: [{ id: "long", tool: "long" }], tools: { long: shellTool("yes word | head -c 1900000") } },
      {},
    );
    expect(String((await run()).output).length).toBeGreaterThan(1_800_000);
    const reading = start(["log", "r1"]);
    reading.child.stdout.once("data", () => reading.child.stdout.destroy());
    expect(await reading.done).toMatchObject({ code: 0, stderr: "" });
  });

  test.runIf(existsSync("/dev/full"))("output that cannot be written is an error", async () => {
    const { run, env } = await simple();
    await run();
    for (const command of ["log", "show"]) {
      const { status, stderr } = spawnSync(
        "sh",
        ["-c", '"$@" > /dev/full', "sh", process.execPath, ARTEL, command, "r1"],
        { env, encoding: "utf8" },
      );
      expect([status, stderr]).toEqual([1, expect.stringContaining("could not be written")]);
    }
  });
});

describe("replay --file", () => {
  async function exported() {
    const { run, artel, root } = await scene({ plan: article }, { researcher: say("Заметки."), writer: say("Text.") });
    const summary = await run();
    const lines = (await artel(["log", "r1"])).stdout.trimEnd().split("\n");
    const replay = (content: string | Buffer, exit: number, ...flags: string[]) => {
      writeFileSync(join(root, "log.jsonl"), content);
      return artel(["replay", "--file", join(root, "log.jsonl"), "--json", ...flags], exit);
    };
    return { summary, lines, replay };
  }

  test("reads a log as PowerShell saves it", async () => {
    const { summary, lines, replay } = await exported();
    const { stdout } = await replay(Buffer.from(`\uFEFF${lines.join("\r\n")}\r\n\r\n`, "utf16le"), 0);
    expect(JSON.parse(stdout)).toEqual(summary);
  });

  test("reports a cut or edited log with its line, and replays up to it", async () => {
    const { lines, replay } = await exported();
    const fifth = lines[4] ?? "";
    const damaged = [
      lines.with(4, fifth.slice(0, 40)).slice(0, 5),
      lines.toSpliced(4, 1),
      lines.toSpliced(3, 0, lines[3] ?? ""),
      lines.with(4, fifth.replace('"task":"research"', '"task":"nobody"')),
      lines.with(4, fifth.replace('"run":"r1"', '"run":"r2"')),
      lines.with(4, fifth.replace('"v":1', '"v":99')),
      lines.with(4, JSON.stringify({ ...JSON.parse(fifth), data: {} })),
    ];
    for (const log of damaged) {
      const { stderr } = await replay(log.join("\n"), 2);
      expect(stderr).toMatch(/line 5 of .*log\.jsonl/);
      expect(stderr).not.toMatch(STACK_TRACE);
    }
    await replay(damaged[0]?.join("\n") ?? "", 0, "--until", "4");
    expect((await replay(lines.slice(0, 4).join("\n"), 0)).stderr).toContain("stops at line 4");
    expect((await replay("", 2)).stderr).toContain("is empty");
  });
});

describe("--server", () => {
  async function served(...args: Parameters<typeof scene>) {
    const world = await scene(...args);
    const port = await freePort();
    const env = {
      ARTEL_SERVER: `http://127.0.0.1:${port}`,
      ARTEL_TOKEN: "a-token-for-this-test",
      ARTEL_DATA: join(world.root, "unused"),
    };
    world.start(["serve", "--teams", world.teams, "--port", String(port)], { ARTEL_TOKEN: env.ARTEL_TOKEN });
    await until(() =>
      fetch(`${env.ARTEL_SERVER}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    const remote = async (args: string[], exit = 0) =>
      JSON.parse((await world.artel([...args, "--json"], exit, env)).stdout);
    return { ...world, env, remote };
  }

  test("runs, waits, answers, resumes, reworks, reads and deletes as it does locally", async () => {
    const { remote, artel, env, teamFile } = await served(
      { roles: { agent: { tools: ["ask_user"] } } },
      { agent: inOrder(call("ask_user", { question: "Which?" }), httpError(401), say("One."), say("Two.")) },
    );
    const { questions } = await remote(["run", "Go.", "-t", "team", "--id", "r1"], 3);
    await remote(["run", "Go.", "-t", teamFile, "--id", "r1"], 3);
    await artel(["run", "Something else.", "-t", "team", "--id", "r1"], 2, env);
    await remote(["answer", "r1", questions[0].id, "This."]);
    await until(async () => (await remote(["show", "r1"])).status === "failed");
    expect((await remote(["resume", "r1", "-t", "team"])).output).toBe("One.");
    await remote(["rework", "r1", "agent", "Again."]);
    const summary = await remote(["resume", "r1"]);
    expect(summary.output).toBe("Two.");
    expect(await remote(["replay", "r1"])).toEqual(summary);
    expect(await remote(["log", "r1", "--type", "run.started"])).toMatchObject({ seq: 1 });
    await remote(["delete", "r1"]);
    expect(await remote(["runs"])).toEqual([]);
    expect(existsSync(env.ARTEL_DATA)).toBe(false);
  });

  test("Ctrl-C leaves the run going, and cancel stops it", async () => {
    const { start, env, remote, requests, artel } = await served({ heartbeat: "50ms" }, { agent: hang });
    const watching = start(["run", "Go.", "-t", "team", "--id", "r1"], env);
    await until(() => watching.output.stderr.includes("heartbeat") && requests().length);
    await watching.kill("SIGINT");
    expect([(await watching.done).code, requests()[0]?.isOpen]).toEqual([130, true]);
    await remote(["cancel", "r1"]);
    expect((await remote(["resume", "r1"], 1)).status).toBe("cancelled");
    await artel(["runs"], 2, { ...env, ARTEL_TOKEN: "wrong" });
    await artel(["run", "Go.", "-t", "team", "--workspace", "."], 2, env);
  });
});
