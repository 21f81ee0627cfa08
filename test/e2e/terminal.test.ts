import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { ARTEL, all, byTurn, call, hang, inOrder, type Scene, say, scene, shellTool, until } from "../support/scene.ts";

const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;

/** Runs the team on a real pseudo-terminal of 80 by 12, which `script` provides. */
function onTerminal({ env, workspace, teamFile }: Scene, extraEnv = {}) {
  const command = [process.execPath, ARTEL, "run", "Do the job.", "-t", teamFile, "--id", "r1"].map(quote).join(" ");
  const child = spawn("script", ["-qefc", `stty cols 80 rows 12; exec ${command}`, "/dev/null"], {
    cwd: workspace,
    env: { ...env, TERM: "xterm-256color", SHELL: "/bin/sh", ...extraEnv },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let raw = "";
  let read = 0;
  child.stdout.setEncoding("utf8").on("data", (text) => {
    raw += text;
  });
  const text = () => stripVTControlCharacters(raw).replaceAll("\r", "");
  /** Waits for text that comes after what was last waited for. */
  const sees = async (pattern: RegExp) => {
    const match = await until(() => pattern.exec(text().slice(read))).catch(() =>
      expect.fail(`No ${pattern} in:\n${text().slice(-2000)}`),
    );
    read += match.index + match[0].length;
  };
  return {
    sees,
    text,
    raw: () => raw,
    press: (keys: string) => child.stdin.write(keys),
    types: (keys: string) => sees(/^> /m).then(() => child.stdin.write(keys)),
    exit: once(child, "close").then(([code]) => code),
  };
}

const asking = (...questions: object[]) =>
  scene(
    { roles: { agent: { tools: ["ask_user"] } } },
    { agent: byTurn(...questions.map((question) => call("ask_user", question)), say("Done.")) },
  );

describe.runIf(needs("script of util-linux", canRun("script", "-qec", "true", "/dev/null")))("on a terminal", () => {
  test("a line that is typed while the run works amends the brief, and a long list is one row", async () => {
    const world = await scene(
      { plan: [{ id: "port", role: "agent", each: [1, 2, 3, 4, 5, 6, 7] }] },
      {
        agent: async ({ text }) => {
          await until(() => terminal.text().includes("Added to the brief"));
          return say(text.includes("Use tabs.\nAlways.") ? "Tabs." : "Spaces.");
        },
      },
    );
    const terminal = onTerminal(world);
    await terminal.sees(/port \(agent\) +7 items: 7 running\n[^\n]*\nType a line/);
    terminal.press("Use tabz\x7fs.");
    await terminal.sees(/tell: Use tabs\./);
    terminal.press("\rAlways.\r");
    expect(await terminal.exit).toBe(0);
    expect(await world.show()).toMatchObject({ amendments: ["Use tabs.\nAlways."], output: Array(7).fill("Tabs.") });
  });

  test("the tree shows children under their parent, fits the window, and Ctrl-C leaves a run that resumes", async () => {
    let isStuck = true;
    const world = await scene(
      { limits: { children: 20 }, roles: { lead: { delegates: ["worker"] } } },
      {
        lead: byTurn(
          all(...Array.from({ length: 20 }, () => call("delegate", { role: "worker", task: "Work." }))),
          say("Done."),
        ),
        worker: () => (isStuck ? hang : say("Worked.")),
      },
    );
    const terminal = onTerminal(world);
    await terminal.sees(
      /^… lead +waits for its team\n. {3}worker.* thinking, 0 characters\n[\s\S]*?0 of 21 tasks ended/m,
    );
    terminal.press("\x03");
    expect(await terminal.exit).toBe(130);
    const rowsErased = [...terminal.raw().matchAll(/\[(\d+)A/g)].map(([, rows]) => Number(rows));
    expect(Math.max(0, ...rowsErased)).toBeLessThan(12);
    isStuck = false;
    expect((await world.resume()).output).toBe("Done.");
  });

  test("a question takes an option's number, free text, or several pasted lines", async () => {
    const question = { question: "Which?", options: ["Red", "Green"] };
    const world = await asking(question, question, question);
    const terminal = onTerminal(world);
    for (const keys of ["\r", "2\r", "neither, thanks\r", "one\rtwo\r"]) await terminal.types(keys);
    expect(await terminal.exit).toBe(0);
    expect(
      world
        .requests()
        .slice(1)
        .map(({ latest }) => latest),
    ).toEqual(["Green", "neither, thanks", "one\ntwo"].map((answer) => expect.stringContaining(answer)));
  });

  test("an approval shows the arguments inertly, takes only a clear yes, and passes a reason on", async () => {
    const publish = shellTool("echo ran >> runs.txt", { approval: true, parameters: { type: "object" } });
    const world = await scene(
      { tools: { publish }, roles: { agent: { tools: ["publish"] } } },
      {
        agent: byTurn(
          call("publish", { to: "\u009b2Jall" }),
          call("publish", { to: "staff" }),
          say("\u001b]0;x\u0007Done."),
        ),
      },
    );
    const terminal = onTerminal(world);
    await terminal.sees(/\\u009b2Jall/);
    for (const keys of ["\r", "perhaps\r", "n: too wide\r", "y\r"]) await terminal.types(keys);
    expect(await terminal.exit).toBe(0);
    expect(world.requests()[1]?.latest).toContain("too wide");
    expect(world.read("runs.txt")).toBe("ran\n");
    for (const sequence of ["\u009b", "\u001b]"]) expect(terminal.raw()).not.toContain(sequence);
  });

  test("a review by a person sends the work back until it is accepted", async () => {
    const plan = [
      { id: "write", role: "writer", task: "Write." },
      { id: "ok", ask: "Ship it?", reviews: ["write"] },
    ];
    const world = await scene({ plan, result: "write" }, { writer: inOrder(say("Long."), say("Short.")) });
    const terminal = onTerminal(world);
    for (const keys of ["no\r", "Cut it.\r", "y\r"]) await terminal.types(keys);
    expect(await terminal.exit).toBe(0);
    expect([(await world.show()).output, world.requests()[1]?.latest]).toEqual([
      "Short.",
      expect.stringContaining("Cut it."),
    ]);
  });

  test("other branches go on during a prompt, and a reply from elsewhere withdraws it", async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    const plan = [
      { id: "first", role: "first", task: "Work." },
      { id: "second", role: "second", task: "Work.", needs: ["first"] },
      { id: "colour", ask: "Which colour?" },
      { id: "size", ask: "Which size?", needs: ["colour"] },
    ];
    const world = await scene({ plan }, { first: () => held.then(() => say("1")), second: say("2") });
    const terminal = onTerminal(world);
    await terminal.types("half typ");
    release();
    await until(() => world.requests("second").length);
    await world.artel(["answer", "r1", (await world.show()).questions[0]?.id ?? "", "Green."]);
    await terminal.sees(/withdrawn/);
    await terminal.types("Large.\r");
    expect([await terminal.exit, (await world.show()).output]).toEqual([0, "Large."]);
  });

  test.each([
    ["Ctrl-C", "\x03", 130],
    ["Ctrl-D", "\x04", 3],
  ])("%s at a prompt leaves the question open", async (_, key, code) => {
    const world = await asking({ question: "Which?" });
    const terminal = onTerminal(world);
    await terminal.types(key);
    expect(await terminal.exit).toBe(code);
    expect((await world.show()).questions).toMatchObject([{ text: "Which?" }]);
  });

  test("one that cannot redraw gets plain lines, and still asks", async () => {
    const terminal = onTerminal(await asking({ question: "Which?" }), { TERM: "dumb" });
    await terminal.types("This.\r");
    expect(await terminal.exit).toBe(0);
    expect(terminal.text()).toContain("[agent] started");
    expect(terminal.raw()).not.toContain("\x1b");
  });
});
