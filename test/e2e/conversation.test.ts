import { describe, expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { call, freePort, hang, inOrder, type Scene, say, scene, shellTool, until } from "../support/scene.ts";
import { inTmux } from "../support/tmux.ts";

const CODER = { roles: { coder: { tools: ["write_file", "bash"] } } };
const writes = (path: string, content: string) => call("write_file", { path, content });
/** The editor is empty, and nobody is at work. */
const AT_REST = /^─+\n\s*\n─+\n(.* · )?\/help\n/m;

async function conversing(world: Scene, args = ["-t", world.teamFile, "--id", "r1"]) {
  const terminal = inTmux(world, args, { rows: 30 });
  await terminal.sees(AT_REST);
  const tell = async (text: string, shown: RegExp) => {
    terminal.enter(text);
    await terminal.sees(shown);
    await terminal.sees(AT_REST);
  };
  return { ...terminal, tell };
}

describe.runIf(needs("tmux", canRun("tmux", "-V")))("a conversation", () => {
  test("has a request, a question, a follow-up, an undo and a new run", async () => {
    const world = await scene(CODER, {
      coder: inOrder(
        writes("a.txt", "one\n"),
        say("Written."),
        say("Because it is short."),
        writes("a.txt", "two\n"),
        say("Changed."),
        say("Hello."),
      ),
    });
    const terminal = await conversing(world);
    await terminal.tell("/changes", /There is no run yet/);
    await terminal.tell("Write a file.", /Written\.\n\n1 file changed:\n {2}added {2}a\.txt\nNo check/);
    await terminal.tell("Why?", /Because it is short/);
    expect(terminal.text().match(/1 file changed|Written\./g)).toHaveLength(2);
    await terminal.tell("Make it two.", /● Changed\.\n\n1 file changed:/);
    await terminal.tell("/changes", /^\+two$/m);
    await terminal.tell("/undo", /is undone/);
    expect(world.read("a.txt")).toBe("one\n");
    await terminal.tell("/cost", /coder +1 +5 +500 +50/);
    await terminal.tell("/help", /\/undo +take back[\s\S]*Escape/);
    await terminal.tell("/model big", /no command \/model, and nothing was sent/);
    await terminal.tell("/new", /Run r1 is kept/);
    await terminal.tell("/etc/hosts is what?", /● Hello\./);
    terminal.press("C-d");
    expect(await terminal.exit()).toBe(0);

    const said = (await world.show()).messages?.filter(({ from }) => from === "person");
    expect(said?.map(({ text }) => text)).toEqual(["Why?", "Make it two."]);
    expect(world.requests().map(({ text }) => text.includes("Write a file."))).toEqual([...Array(5).fill(true), false]);
  });

  test("shows the result, and not the answer to a question that came during the work", async () => {
    const output = { type: "object", properties: { total: { type: "number" } }, required: ["total"] };
    const isAsked = () => until(async () => (await world.show()).messages?.length);
    const world = await scene(
      { roles: { coder: { tools: ["write_file"], output } } },
      {
        coder: inOrder(
          () => isAsked().then(() => writes("a.txt", "one\n")),
          say("Half way."),
          call("finish", { result: { total: 42 } }),
        ),
      },
    );
    const terminal = await conversing(world);
    terminal.enter("Count them.");
    await until(() => world.requests().length === 1);
    await terminal.tell("How far are you?", /● Half way\.[\s\S]*"total": 42/);
  });

  test("is what a bare artel is, with the built-in team, and elsewhere it prints the help", async () => {
    const world = await scene({}, { scripted: say("It is empty.") });
    const terminal = await conversing({ ...world, env: { ...world.env, ARTEL_MODEL: "openai/scripted" } } as Scene, []);
    await terminal.tell("What is here?", /with team code[\s\S]*It is empty/);
    terminal.press("C-c");
    expect(await terminal.exit()).toBe(0);
    await terminal.sees(/Go on with: artel say/);
    expect((await world.artel([], 2)).stderr).toContain("Usage: artel");
  });

  test("has an editor with several lines, long pastes and history, and outlasts an error", async () => {
    const world = await scene({}, { agent: say("Heard.") });
    world.writeTeam({ limits: "none" });
    const terminal = await conversing(world);
    const pasted = Array.from({ length: 40 }, (_, at) => `line ${at}`).join("\n");
    terminal.type("First");
    terminal.press("M-Enter");
    terminal.paste(pasted);
    await terminal.tell(" 最後", /^error: /m);
    world.writeTeam({});
    terminal.press("Up");
    await terminal.sees(/line 39 最後.*\n─/);
    terminal.press("Enter");
    await terminal.sees(/Heard/);
    expect(world.requests()[0]?.text).toContain(`First\n${pasted} 最後`);
    expect((await world.show()).request).toContain("First");
  });

  test.each([
    ["a model's reply", hang, /thinking/],
    ["a command", call("bash", { command: "echo begun; sleep 600" }), /^ {4}begun/m],
  ])("Escape stops %s in a run, and the next line goes on from there", async (_, stuck, shown) => {
    const world = await scene(CODER, { coder: inOrder(writes("a.txt", "one\n"), stuck, say("As you wish.")) });
    const terminal = inTmux(world, ["run", "Do the job.", "-t", world.teamFile, "--id", "r1"]);
    await until(() => world.requests().length === 2);
    await terminal.sees(shown);
    terminal.enter("/undo");
    await terminal.sees(/The team is at work/);
    terminal.enter("/changes");
    await terminal.sees(/^\+one$/m);
    terminal.press("Escape");
    await terminal.sees(/added {2}a\.txt[\s\S]*Stopped/);
    terminal.enter("Leave it so.");
    await terminal.sees(/As you wish[\s\S]*\/help/);
    const { text, turn } = world.requests()[2] ?? {};
    expect([text, turn]).toEqual([expect.stringContaining("Leave it so."), stuck === hang ? 1 : 2]);
    terminal.press("C-d");
    expect([await terminal.exit(), (await world.show()).status]).toEqual([0, "completed"]);
  });

  test("a run that was stopped and left is no success, and names a call that may have been made", async () => {
    const pay = shellTool("echo paying; sleep 600", { sandbox: false, effect: "once" });
    const world = await scene({ tools: { pay }, roles: { agent: { tools: ["pay"] } } }, { agent: call("pay") });
    const terminal = inTmux(world, ["run", "Do the job.", "-t", world.teamFile, "--id", "r1"]);
    await terminal.sees(/^ {4}paying/m);
    terminal.press("Escape");
    await terminal.sees(/took effect[\s\S]*pay[\s\S]*Stopped/);
    terminal.press("C-d");
    expect(await terminal.exit()).toBe(1);
  });

  test("on a server has its turns too", async () => {
    const world = await scene({}, { agent: inOrder(say("First."), hang, say("Third.")) });
    const port = await freePort();
    const env = { ...world.env, ARTEL_SERVER: `http://127.0.0.1:${port}`, ARTEL_TOKEN: "a-token-for-this-test" };
    world.start(["serve", "--teams", world.teams, "--port", `${port}`], { ARTEL_TOKEN: env.ARTEL_TOKEN });
    await until(() =>
      fetch(`${env.ARTEL_SERVER}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    const terminal = await conversing({ ...world, env } as Scene, ["-t", "team"]);
    await terminal.tell("Do the job.", /● First/);
    terminal.enter("And?");
    await until(() => world.requests().length === 2);
    terminal.press("Escape");
    await terminal.sees(/Stopped/);
    await terminal.tell("Well?", /● Third/);
  });

  test("a line that is typed while a run works is a message", async () => {
    let isHeld = true;
    const world = await scene(
      {},
      { agent: inOrder(() => until(() => !isHeld).then(() => say("Spaces.")), say("Tabs.")) },
    );
    const terminal = inTmux(world, ["run", "Do the job.", "-t", world.teamFile, "--id", "r1"]);
    await terminal.sees(/thinking/);
    terminal.enter("Use tabs.");
    await until(async () => (await world.show()).messages?.length);
    isHeld = false;
    expect(await terminal.exit()).toBe(0);
    expect((await world.show()).messages).toEqual([
      { from: "person", text: "Use tabs." },
      { from: "agent", text: "Tabs." },
    ]);
  });

  test("where no one agent could reply, such a line amends the brief, and a long list is one row", async () => {
    const world = await scene(
      { plan: [{ id: "port", role: "agent", each: [1, 2, 3, 4, 5, 6, 7] }] },
      {
        agent: async ({ text }) => {
          await until(() => isAdded);
          return say(text.includes("Use tabs.") ? "Tabs." : "Spaces.");
        },
      },
    );
    let isAdded = false;
    const terminal = inTmux(world, ["run", "Do the job.", "-t", world.teamFile, "--id", "r1"]);
    await terminal.sees(/port \(agent\) +7 items: 7 running\n.*Esc stops/);
    terminal.enter("Use tabs.");
    await terminal.sees(/Added to the brief/);
    isAdded = true;
    expect(await terminal.exit()).toBe(0);
    expect(await world.show()).toMatchObject({ amendments: ["Use tabs."], output: Array(7).fill("Tabs.") });
  });
});
