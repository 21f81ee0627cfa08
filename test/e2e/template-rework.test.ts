import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { guardedTools } from "../../packages/core/team/guarded.ts";
import { loadTeam } from "../../packages/teams/index.ts";
import { canRun, needs } from "../support/needs.ts";
import { type Asked, all, byTurn, call, type Script, say, scene } from "../support/scene.ts";

const hasSandbox = needs("bubblewrap", canRun("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"));
const hasPython = needs("Python 3 with sqlite3", canRun("python3", "-c", "import sqlite3"));

/** Starts over after the last reply, so an agent that is sent back makes its calls again. */
const inRounds =
  (...replies: Script[]): Script =>
  ({ turn }) =>
    replies[turn % replies.length];

/** The first script whose words the request has. */
const byWords =
  (scripts: Record<string, Script>): Script =>
  ({ text }) =>
    Object.entries(scripts).find(([words]) => text.includes(words))?.[1] ?? say("");

function sendsBackOnce(more = {}): Script {
  let reviews = 0;
  return () => call("review", { verdict: reviews++ ? "accept" : "rework", feedback: "Look again.", ...more });
}

describe.for(["the template's sandbox", "--sandbox none"])("with %s, rework asks nothing new of", (sandbox) => {
  const flags = sandbox === "--sandbox none" ? ["--sandbox", "none"] : [];
  const canWork = flags.length > 0 || hasSandbox;

  /** The template as it ships. Each command expects exit 0, which a question would turn into 3. */
  async function template(name: string, scripted: Script) {
    const world = await scene({}, { scripted });
    await world.artel(["init", name]);
    const run = ["run", "Do the job.", "--id", "r1", "--model", "openai/scripted", ...flags];
    return {
      ...world,
      run: (more: string[] = [], exit = 0) => world.artel([...run, ...more], exit),
      async rework(step: string, exit = 0) {
        await world.artel(["rework", "r1", step, "Put it another way."]);
        return world.resume(exit);
      },
      askers: async () => (await world.events()).filter(({ type }) => type === "person.asked").map(({ task }) => task),
      /** How each call of the tool ended. */
      statuses: async (tool: string) =>
        (await world.events()).flatMap(({ type, data }) =>
          type === "tool.completed" && data.tool === tool ? data.status : [],
        ),
    };
  }

  test.runIf(canWork)("feature", async () => {
    let versions = 0;
    // The first version fails, so the tests send it back.
    const testFile = () =>
      call("write_file", {
        path: "test/new.test.js",
        content: versions++ ? `// Wording ${versions}.\n` : "throw 1;\n",
      });
    const scripted = byWords({
      "Read the repository and report": ({ nth }) => say(`Finding ${nth}.`),
      "Make the smallest change": inRounds(testFile, call("run_tests"), ({ nth }) => say(`Account ${nth}.`)),
      "Judge the diff": sendsBackOnce(),
      "Check each requirement": call("verify", { checks: [{ id: "R1", met: true, evidence: "test/new.test.js" }] }),
    });
    const { run, rework, askers, statuses } = await template("feature", scripted);
    await run(["--workspace", "shop"]);
    await rework("code");
    await rework("study");
    expect(await statuses("run_tests")).toEqual(["failed", "failed", ...Array(9).fill("ok")]);
    expect(await askers()).toEqual([]);
  });

  test.runIf(canWork)("migrate", async () => {
    const modules = ["heat", "length", "round"].map((name) => ({ path: `lib/${name}.js` }));
    const ported = (source: string) =>
      source.replace(/const (\{.*\}) = require\((.*)\)/, "import $1 from $2").replace("module.exports =", "export");
    const coder = ({ text, nth }: Asked) => {
      const path = /<item>\n\{"path":"(.*?)"/.exec(text)?.[1];
      // The first round ports nothing, so the tests send it back.
      const write = ({ latest, turn }: Asked) =>
        call("write_file", { path, content: `${turn > 1 ? ported(latest) : latest}\n// Wording ${nth}.\n` });
      return inRounds(call("read_file", { path }), write, say(`Account ${nth}.`));
    };
    const scripted = byWords({
      "List only modules": ({ turn }) =>
        call("finish", { result: { modules: turn ? modules.toReversed() : modules, breaking: turn > 0 } }),
      "Change only your own module": coder,
      "Judge the diff": sendsBackOnce({ steps: ["port.2"] }),
      "<task>\nWrite BREAKING.md": inRounds(call("write_file", { path: "BREAKING.md", content: "Import." }), say("OK")),
      "Write briefly": say("Three modules."),
    });
    const { run, rework, askers, statuses, workspace, read } = await template("migrate", scripted);
    execFileSync("git", ["-C", join(workspace, "units"), "init", "-q"]);
    await run(["--workspace", "units"]);
    await rework("port");
    // An import stops at the first module that is not ported, so each failure names one.
    expect(await statuses("run_tests")).toEqual(["failed", "failed", "failed", "ok", "ok", "ok"]);
    await rework("find");
    expect(read("units/BREAKING.md")).toBe("Import.");
    expect(await askers()).toEqual([]);
  });

  test.runIf(canWork)("migrate, which installs what a coder has added to package.json", async () => {
    const manifest = { name: "units", type: "module", dependencies: { rounding: "file:vendor/rounding" } };
    const scripted = byWords({
      "List only modules": call("finish", { result: { modules: [{ path: "lib/round.js" }], breaking: false } }),
      "Change only your own module": byTurn(
        call("write_file", { path: "package.json", content: JSON.stringify(manifest) }),
        call("write_file", { path: "lib/round.js", content: 'export { round } from "rounding";' }),
        say("Ported."),
      ),
      "Judge the diff": call("review", { verdict: "accept", feedback: "Sound." }),
      "Write briefly": say("One module."),
    });
    const { run, statuses, workspace, write, artel } = await template("migrate", scripted);
    write("units/vendor/rounding/package.json", '{ "name": "rounding", "version": "1.0.0", "type": "module" }');
    write("units/vendor/rounding/index.js", "export const round = Math.round;");
    write("units/test/units.test.js", 'import { round } from "../lib/round.js"; round(1.5);');
    execFileSync("git", ["-C", join(workspace, "units"), "init", "-q"]);
    await run(["--workspace", "units"]);
    expect([await statuses("install"), await statuses("run_tests")]).toEqual([["ok"], ["ok"]]);
    const { files } = JSON.parse((await artel(["changes", "r1", "--json"])).stdout);
    expect(files.map(({ path }) => path)).toEqual(["lib/round.js", "package-lock.json", "package.json"]);
  });

  test.runIf(canWork)("content, which asks only its own question, for each new draft", async () => {
    const questions = { background: "?", evidence: "?", objections: "?" };
    const outline = { title: "Pumps", sections: ["All"], questions, path: "articles/heating/pumps.md" };
    const reworded = ({ nth }: Asked) => say(`Wording ${nth}.`);
    const scripted = byWords({
      "Decide the article's title": call("finish", { result: outline }),
      // No search service is set, so each search fails.
      "Answer your own question": inRounds(({ nth }) => call("search", { query: `Wording ${nth}` }), reworded),
      "Write in Markdown": reworded,
      "Open the article's sources": reworded,
    });
    const { run, rework, askers, statuses, artel, show, resume, read } = await template("content", scripted);
    const approve = async () => {
      await artel(["approve", "r1", (await show()).questions[0].id]);
      await resume();
      return read(outline.path);
    };
    await run([], 3);
    const articles = [await approve()];
    await rework("final");
    articles.push(read(outline.path));
    await rework("evidence", 3);
    articles.push(await approve());
    expect(new Set(articles).size).toBe(3);
    expect(await statuses("search")).toHaveLength(4);
    expect(await askers()).toEqual(["decision", "decision"]);
  });

  test.runIf(canWork && hasPython)("notes", async () => {
    const QUOTES = {
      "backups.md": "Backups are kept for 35 days.",
      "on-call.md": "A shift lasts one week",
      "releases.md": "Релизы выходят по вторникам.",
    };
    const done = call("step_done", { evidence: "The tools say so." });
    const fetchFrom = (site?: string) =>
      all(...Object.keys(QUOTES).map((name) => call("fetch_document", { name, site })));
    const stage =
      (madeUp?: string) =>
      ({ nth }: Asked) =>
        all(
          ...Object.entries(QUOTES).map(([document, quote]) => {
            const note = { text: `Wording ${nth} of ${document}.`, quote: madeUp ?? quote, tags: ["ops"] };
            return call("stage_notes", { document, notes: [note] });
          }),
        );
    const ending = [call("migrate"), say("Done.")];
    const scripted = byTurn(
      // The checks refuse a missing document, and then a made-up quote.
      ...[fetchFrom(), done, fetchFrom("mirror"), done],
      ...[stage("Made up."), done, done, stage(), done, call("migrate"), done, say("Done.")],
      ...[fetchFrom("primary"), stage(), ...ending],
      ...[stage(), ...ending],
    );
    const { run, rework, askers, statuses, artel, resume } = await template("notes", scripted);
    await run();
    await rework("archivist");
    await artel(["tell", "r1", "Make the notes shorter."]);
    expect((await resume()).output).toBe("Done.");
    expect(await statuses("stage_notes")).toEqual(Array(12).fill("ok"));
    expect(await statuses("migrate")).toEqual(["ok", "ok", "ok"]);
    expect(await askers()).toEqual([]);
  });
});

test("the notes team for pi has no guarded tool either, even with no sandbox", async () => {
  const team = await loadTeam("examples/notes/pi.yaml");
  expect(guardedTools({ ...team, sandbox: { ...team.sandbox, kind: "none" } })).toEqual([]);
});
