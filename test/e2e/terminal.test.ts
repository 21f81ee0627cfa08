import { describe, expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { all, byTurn, call, hang, inOrder, type Scene, say, scene, shellTool, until } from "../support/scene.ts";
import { inTmux } from "../support/tmux.ts";
import { labelScene, returnScene } from "./returns.fixture.ts";

const running = (world: Scene, options = {}) =>
  inTmux(world, ["run", "Do the job.", "-t", world.teamFile, "--id", "r1"], options);

/** Replies to the question that is on the screen, and waits until that has been taken. */
async function reply(terminal: ReturnType<typeof inTmux>, text: string) {
  await terminal.sees(/^Your reply to .*\n─+\n\s*\n/m);
  const entered = () => terminal.text().match(/^> /gm)?.length ?? 0;
  const before = entered();
  terminal.enter(text);
  await until(() => entered() > before);
}

const asking = (...questions: object[]) =>
  scene(
    { roles: { agent: { tools: ["ask_user"] } } },
    { agent: byTurn(...questions.map((question) => call("ask_user", question)), say("Done.")) },
  );

/** A reply that begins, and never ends. */
const begins = (content: string) => ({
  respond: (response: import("node:http").ServerResponse) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`),
});

const CODER = { roles: { coder: { tools: ["read_file", "edit_file", "write_file", "bash"] } } };

describe.runIf(needs("tmux", canRun("tmux", "-V")))("on a terminal", () => {
  test.each([
    ["fails", { tool: "fail" }, /Run r1 failed/],
    ["is stopped", { wait: "50s" }, /Stopped\. Your next line/],
  ])("a run that %s asks about a compensation, and says what it took back", async (how, last, end) => {
    const world = await labelScene(last, "test -e mended");
    const terminal = running(world, { rows: 50, columns: 120 });
    if (how === "is stopped") {
      await terminal.sees(/… last \(wait\) +waiting until 2/);
      terminal.press("Escape");
    }
    await terminal.sees(
      /May cancel_label take back this call\?[\s\S]*… label~c\d+ \(cancel_label\) +waits for a person/,
    );
    world.write("mended", "");
    await reply(terminal, "y");
    await terminal.sees(/Taken back: make_label of label\./);
    await terminal.sees(end);
  });

  test("a conversation whose run comes to a long wait says so, and leaves", async () => {
    const world = await returnScene();
    const terminal = inTmux(world, ["run", "-t", world.teamFile, "--id", "r1"], { columns: 120 });
    await terminal.sees(/Say what you want done/);
    terminal.enter("Take it back.");
    expect(await terminal.exit()).toBe(3);
    await terminal.sees(
      /Run r1 waits\.\nStep fraud waits for parcel, until .*r1\.child-1\.\n.*artel send r1 parcel.*\nThen/,
    );
    expect(terminal.text()).not.toContain("───");
  });

  test("a file that is written anew shows only what differs, and a rework takes one line", async () => {
    const plan = [
      { id: "code", role: "coder", task: "Work." },
      { id: "test", tool: "tests", reviews: ["code"] },
    ];
    const put = (last: string) => call("write_file", { path: "a.js", content: `first\nsecond\n${last}\n` });
    const world = await scene(
      { ...CODER, plan, result: "code", tools: { tests: shellTool("grep three a.js", { effect: "idempotent" }) } },
      { coder: byTurn(put("thre"), say("Numbered the last line."), put("three"), say("Fixed the typo.")) },
    );
    world.write("a.js", "first\nsecond\nthird\n");
    const terminal = running(world, { rows: 50 });
    expect(await terminal.exit()).toBe(0);
    await terminal.sees(/Before it was sent back, code said:\n {2}│ Numbered the last line\.\n1 file changed/);
    expect(terminal.text()).toMatch(/✓ write_file a\.js\n +second\n +- third\n +\+ thre\n/);
    expect(terminal.text()).toContain("[code] sent back by test\n\ncode\n");
  });

  test("it shows words, calls, diffs and a running command's output, and ends with what matters", async () => {
    const plan = [
      { id: "code", role: "coder", task: "Work." },
      { id: "test", tool: "tests", reviews: ["code"] },
      { id: "review", role: "reviewer", task: "Review.", needs: ["test"], reviews: ["code"] },
    ];
    const world = await scene(
      { ...CODER, plan, result: "code", tools: { tests: shellTool("echo 3 passed", { effect: "idempotent" }) } },
      {
        coder: byTurn(
          { text: "I will **read** it first.", ...call("read_file", { path: "a.js" }) },
          call("edit_file", { path: "a.js", old: "one\ntwo\n", new: "one\n二\n" }),
          call("bash", { command: "seq 9; until [ -e ../go ]; do sleep 0.1; done" }),
          call("finish", { result: "It is in Chinese now.", assumptions: ["Simplified will do."] }),
        ),
        reviewer: call("review", { verdict: "accept", feedback: "No test covers it." }),
      },
    );
    world.write("a.js", "one\ntwo\n");
    const terminal = running(world, { rows: 40 });
    await terminal.sees(/^… bash seq 9.*\n {4}6\n {4}7\n {4}8\n {4}9\n/m);
    expect(terminal.text()).toMatch(
      /● I will read it first\.\n\n✓ read_file a\.js\n✓ edit_file a\.js\n +one\n +- two\n +\+ 二\n/,
    );
    expect(terminal.text()).toMatch(
      /code \(coder\) .*bash seq.*\n· test .*\n· review .*\n3 model calls, 300 tokens in/,
    );
    expect(terminal.text("-e")).toContain("\x1b[32m+ 二");
    world.write("../go", "");
    expect(await terminal.exit()).toBe(0);
    await terminal.sees(/1 file changed:\n {2}changed {2}a\.js\nChecks:\n {2}✓ test passed\n {2}✓ review accepted/);
    await terminal.sees(/│ No test covers it\.\n.*\n.*Simplified will do\.\nRun r1 completed: 5 model calls.*\nbash/);
    expect(terminal.text().match(/Chinese now/g)).toHaveLength(1);
    expect(terminal.text()).not.toContain("───");
  });

  test("a reply streams, at any size of the window, and the scrollback stays", async () => {
    const world = await scene({}, { agent: begins(`${"漢字 👩‍👩‍👧 wide ".repeat(20)}\n\nso far`) });
    const terminal = running(world, { rows: 24, prefix: "seq 100; NO_COLOR=1" });
    await terminal.sees(/so far/);
    for (const columns of [41, 60, 120]) {
      terminal.tmux("resize-window", "-x", `${columns}`, "-y", "30");
      await terminal.sees(new RegExp(`so far\\n\\n─{${columns}}\\n.*\\n─{${columns}}\\n`));
    }
    expect(terminal.text()).toMatch(/^1\n2\n3\n[\s\S]*^100\nRun r1 started/m);
    expect(terminal.text().match(/Run r1 started|so far|Esc stops/g)).toHaveLength(3);
    terminal.tmux("resize-window", "-x", "8", "-y", "6");
    await terminal.sees(/^─{8}\n.*\n─{8}\n/m);
    expect(terminal.raw()).not.toMatch(/\[(3\d|[12])m/);
    terminal.press("C-c");
    expect(await terminal.exit()).toBe(130);
  });

  test("a long transcript loses no line", async () => {
    const lines = (from: number) => Array.from({ length: 600 }, (_, at) => `line ${from + at}`).join("\n");
    const turn = (from: number) => ({ text: lines(from), ...call("bash", { command: "sleep 0.3" }) });
    const terminal = running(await scene(CODER, { coder: byTurn(turn(0), turn(600), say(lines(1200))) }));
    expect(await terminal.exit()).toBe(0);
    await terminal.sees(/completed/);
    expect(terminal.text().match(/(?<=line )\d+|─/g)).toEqual(Array.from({ length: 1800 }, (_, at) => `${at}`));
  });

  test("no text of an agent or a tool drives the terminal", async () => {
    const evil = "\x1b]0;title\x07\x1b[2J\x9b2J &#27;[2J [label](https://example.com/real)\r";
    const world = await scene(CODER, {
      coder: byTurn(
        { text: evil, ...call("write_file", { path: "a\x1b[2J", content: evil }) },
        call("bash", { command: "cat a*; sleep 0.5" }),
        call("finish", { result: evil, assumptions: [evil] }),
      ),
    });
    const terminal = running(world, { prefix: "TERM_PROGRAM=ghostty TMUX= TERM=xterm" });
    expect(await terminal.exit()).toBe(0);
    await terminal.sees(/\\u001b\]0;title[\s\S]*example\.com\/real[\s\S]*completed/);
    for (const sequence of ["\x9b", "\x1b]0", "\x1b[2J", "\x1b]8;;h"]) expect(terminal.raw()).not.toContain(sequence);
  });

  test("a redirected result is exact, and the screen keeps out of it", async () => {
    const world = await scene({}, { agent: say("**Done.**") });
    expect(await running(world, { suffix: "> out < /dev/null" }).exit()).toBe(0);
    expect(world.read("out")).toBe("**Done.**\n");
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
    const terminal = running(world, { rows: 12 });
    await terminal.sees(/^… lead +waits for its team\n. {3}worker.* thinking\n[\s\S]*?0 of 21 tasks ended/m);
    terminal.press("C-c");
    expect(await terminal.exit()).toBe(130);
    expect(terminal.text()).not.toContain("waits for its team");
    isStuck = false;
    expect((await world.resume()).output).toBe("Done.");
  });

  test("Ctrl-Z gives the shell the terminal, and fg takes it back", async () => {
    const terminal = running(await asking({ question: "Which?" }));
    await terminal.sees(/Your reply/);
    terminal.press("C-z");
    await terminal.sees(/Stopped.*\nbash/);
    terminal.enter("fg");
    await reply(terminal, "This.");
    expect(await terminal.exit()).toBe(0);
    expect(terminal.text().match(/Which\?\n/g)).toHaveLength(2);
  });

  test("a job in the background leaves the keyboard alone, and asks once it is in front", async () => {
    const terminal = running(await asking({ question: "Which?" }));
    await terminal.sees(/Your reply/);
    terminal.press("C-z");
    await terminal.sees(/Stopped.*\nbash/);
    terminal.enter("bg");
    await terminal.sees(/start &[\s\S]*waits for a person/);
    terminal.enter("fg");
    await reply(terminal, "This.");
    expect(await terminal.exit()).toBe(0);
  });

  test("a question takes an option's number, free text, or several pasted lines", async () => {
    const question = { question: "Which?", options: ["Red", "Green"] };
    const world = await asking(question, question, question);
    const terminal = running(world);
    for (const text of ["2", "neither, thanks"]) await reply(terminal, text);
    await terminal.sees(/Your reply/);
    terminal.paste("one\ntwo\n");
    await terminal.sees(/^ one\n two\n/m);
    terminal.press("Enter");
    expect(await terminal.exit()).toBe(0);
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
      { agent: byTurn(call("publish", { to: "\u009b2Jall" }), call("publish", { to: "staff" }), say("Done.")) },
    );
    const terminal = running(world);
    await terminal.sees(/\\u009b2Jall/);
    terminal.press("Enter");
    for (const text of ["perhaps", "/yes", "n: too wide", "y"]) await reply(terminal, text);
    expect(await terminal.exit()).toBe(0);
    expect(world.requests()[1]?.latest).toContain("too wide");
    expect(world.read("runs.txt")).toBe("ran\n");
    expect(terminal.raw()).not.toContain("\u009b");
  });

  test("a review by a person shows the diff, and sends the work back until it is accepted", async () => {
    const plan = [
      { id: "write", role: "coder", task: "Write." },
      { id: "ok", ask: "Ship it?", reviews: ["write"] },
    ];
    const world = await scene(
      { ...CODER, plan, result: "write" },
      { coder: inOrder(call("write_file", { path: "a", content: "new\n" }), say("Long."), say("Short.")) },
    );
    const terminal = running(world);
    await terminal.sees(/│ \+new/);
    expect(terminal.text("-e")).toContain("\x1b[32m+new");
    for (const text of ["no", "Cut it.", "y"]) await reply(terminal, text);
    expect(await terminal.exit()).toBe(0);
    expect([(await world.show()).output, world.requests()[2]?.latest]).toEqual([
      "Short.",
      expect.stringContaining("Cut it."),
    ]);
  });

  test("other branches go on during a prompt, and a reply from elsewhere withdraws it", async () => {
    let isHeld = true;
    const plan = [
      { id: "first", role: "first", task: "Work." },
      { id: "second", role: "second", task: "Work.", needs: ["first"] },
      { id: "colour", ask: "Which colour?" },
      { id: "size", ask: "Which size?", needs: ["colour"] },
    ];
    const world = await scene({ plan }, { first: () => until(() => !isHeld).then(() => say("1")), second: say("2") });
    const terminal = running(world);
    await terminal.sees(/Your reply/);
    terminal.type("half typ");
    isHeld = false;
    await until(() => world.requests("second").length);
    await world.artel(["answer", "r1", (await world.show()).questions[0]?.id ?? "", "Green."]);
    await terminal.sees(/withdrawn/);
    await reply(terminal, "Large.");
    expect([await terminal.exit(), (await world.show()).output]).toEqual([0, "Large."]);
  });

  test.each([
    ["C-c", 130],
    ["C-d", 3],
  ])("%s at a prompt leaves the question open", async (key, code) => {
    const world = await asking({ question: "Which?" });
    const terminal = running(world);
    await terminal.sees(/Your reply/);
    terminal.press(key);
    expect(await terminal.exit()).toBe(code);
    expect((await world.show()).questions).toMatchObject([{ text: "Which?" }]);
  });

  test("one that cannot redraw gets plain lines, and still asks", async () => {
    const terminal = running(await asking({ question: "Which?" }), { prefix: "TERM=dumb" });
    await terminal.sees(/^>/m);
    terminal.enter("This.");
    expect(await terminal.exit()).toBe(0);
    expect(/Run r1 started.*\[agent\] started.*completed/s.exec(terminal.raw())?.[0]).not.toContain("\x1b");
  });
});
