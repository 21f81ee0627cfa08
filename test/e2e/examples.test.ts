import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { loadTeam } from "../../packages/teams/index.ts";
import { type Asked, byTurn, call, httpError, jsonLines, type Scene, say, scene, until } from "../support/scene.ts";

const EXAMPLES = fileURLToPath(new URL("../../examples", import.meta.url));
const templates = readdirSync(EXAMPLES).filter((name) => existsSync(join(EXAMPLES, name, "artel.yaml")));

const demo = ({ env, root }: Scene, extraEnv: object) =>
  promisify(execFile)(process.execPath, [join(EXAMPLES, "demo.mjs")], { env: { ...env, TMPDIR: root, ...extraEnv } });
const demoFolder = ({ root }: Scene) =>
  join(root, readdirSync(root).find((name) => name.startsWith("artel-demo")) ?? "");
const demoEvents = async (world: Scene) =>
  jsonLines((await world.artel(["log", "demo", "--data", join(demoFolder(world), ".artel")])).stdout);

const findingsOf = async (artel: Scene["artel"], ...args: string[]) =>
  JSON.parse((await artel(["diagnose", ...args, "--json"])).stdout).findings;

test.each(templates)("init %s writes a valid team that keeps its sandbox", async (template) => {
  const { artel, workspace } = await scene({}, {});
  expect((await artel(["init", "--help"])).stdout).toContain(template);
  await artel(["init", template]);
  expect((await artel(["check"])).stderr).toBe("");
  expect((await loadTeam(join(workspace, "artel.yaml"))).sandbox.kind).toBe("auto");
});

test("with no model, the demo says that it is scripted, and real tests send a real defect back", async () => {
  const world = await scene({}, {});
  const { stdout, stderr } = await demo(world, { OPENAI_API_KEY: "" });
  expect(stdout).toMatch(/SCRIPTED[\s\S]*ARTEL_MODEL/);
  expect(stdout).toContain('1004;2025-03-31;"Nuts; Bolts & Co";7.05');
  expect(stderr).toMatch(/sent back by test[\s\S]*sent back by review/);
  const testRuns = (await demoEvents(world)).filter(({ type, task }) => type === "tool.completed" && task === "test");
  // The second is on the files as the run found them.
  expect(testRuns.map(({ data }) => data.status)).toEqual(["failed", "ok", "ok", "ok"]);
  expect(await findingsOf(world.artel, "demo", "--data", join(demoFolder(world), ".artel"))).toEqual([]);
  expect(existsSync(join(EXAMPLES, "feature/shop/src/export.js"))).toBe(false);
});

test("with a model, the demo uses it, in the sandbox, and does not hide its failure", async () => {
  const world = await scene({}, { mine: httpError(401) });
  const failure = await demo(world, { ARTEL_MODEL: "openai/mine" }).catch((error) => error);
  expect([failure.code, world.requests("mine").length]).toEqual([1, 1]);
  expect(failure.stdout).not.toMatch(/scripted/i);
  expect((await demoEvents(world))[0].data.team.sandbox.kind).toBe("auto");
});

/** A search service with one page behind it. */
async function startWeb() {
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", url);
    if (pathname === "/page")
      return response.writeHead(200, { "content-type": "text/html" }).end("<p>Works at -25 C.</p>");
    return response.end(
      JSON.stringify({ results: [{ title: searchParams.get("q"), url: `${url}/page`, content: "" }] }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return url;
}

test("the content team researches side by side, asks, and saves a long article into new folders", async () => {
  const web = await startWeb();
  const draft = `# Pumps\n\n${"A sentence of the article. ".repeat(2000)}It works at -52 C.`;
  const questions = { background: "?", evidence: "?", objections: "?" };
  const outline = { title: "Pumps", sections: ["All"], questions, path: "articles/heating/pumps.md" };
  let researching = 0;
  const scripts = {
    "Decide the article's title": call("finish", { result: outline }),
    "Answer your own question": byTurn(
      async () => {
        researching++;
        await until(() => researching === 3);
        return call("search", { query: "pumps & frost" });
      },
      ({ latest }) => call("fetch_url", { url: /pumps & frost\n(\S+)/.exec(latest)?.[1] }),
      ({ latest }) => say(`Found: ${latest}`),
    ),
    "Revise the draft": ({ text }: Asked) => say(text.includes("Say minus") ? draft.replace("-52", "minus 25") : draft),
    "Write the article.": ({ text }: Asked) => say(text.includes("Works at -25 C.") ? draft : "No research."),
    "Check the article's facts": say("1. -52 should be -25."),
  };
  const scripted = ({ text }: Asked) => Object.entries(scripts).find(([words]) => text.includes(words))?.[1] ?? say("");
  const { artel, write, read } = await scene({}, { scripted });
  await artel(["init", "content"]);
  write("artel.yaml", `${read("artel.yaml")}fetch: { allow: ["${new URL(web).host}"] }\n`);
  const env = { SEARCH_URL: `${web}/search` };

  const args = [
    "run",
    "An article on pumps.",
    "--id",
    "r1",
    "--model",
    "openai/scripted",
    "--sandbox",
    "none",
    "--json",
  ];
  const [question] = JSON.parse((await artel(args, 3, env)).stdout).questions;
  expect(question.text).toMatch(/^Apply the corrections, or write your own\?[\s\S]*-52 should be -25/);
  await artel(["answer", "r1", question.id, "Say minus 25."]);
  await artel(["resume", "r1"], 0, env);
  expect(read("articles/heating/pumps.md")).toBe(draft.replace("-52", "minus 25"));
  expect(await findingsOf(artel, "r1")).toEqual([]);

  const { roles } = await loadTeam(join(EXAMPLES, "content/artel.yaml"));
  expect(["researcher", "writer", "lead"].map((role) => roles[role]?.timeoutMs)).toEqual([180_000, 300_000, 600_000]);
});

test("the migrate team ports each module in a worktree, and a reviewer sends back only one", async () => {
  const modules = ["heat", "length", "round"].map((name) => ({ path: `lib/${name}.js` }));
  const ported = (source: string) =>
    source.replace(/const (\{.*\}) = require\((.*)\)/, "import $1 from $2").replace("module.exports =", "export");
  const coder = ({ text }: Asked) => {
    const path = /<item>\n\{"path":"(.*?)"/.exec(text)?.[1];
    return byTurn(
      call("read_file", { path }),
      ({ latest }) => call("write_file", { path, content: ported(latest) }),
      say(`Ported ${path}.`),
    );
  };
  let reviews = 0;
  const scripts = {
    "List the modules": call("finish", { result: { modules, breaking: false } }),
    "Port this module": coder,
    "Review the port": () =>
      call("review", { verdict: reviews++ ? "accept" : "rework", feedback: "Look again.", steps: ["port.2"] }),
    "Say in a few lines": say("Three modules."),
  };
  const scripted = ({ text }: Asked) =>
    Object.entries(scripts).find(([words]) => text.includes(`<task>\n${words}`))?.[1] ?? say("");
  const { artel, workspace, read } = await scene({}, { scripted });
  await artel(["init", "migrate"]);
  execFileSync("git", ["-C", join(workspace, "units"), "init", "-q"]);
  const flags = ["--workspace", "units", "--id", "r1", "--model", "openai/scripted", "--sandbox", "none", "--json"];
  const { tasks } = JSON.parse((await artel(["run", "Port lib/.", ...flags])).stdout);
  const attempts = Object.fromEntries(tasks.map(({ id, attempts }) => [id, attempts]));
  expect(attempts).toMatchObject({ "port.1": 1, "port.2": 2, "port.3": 1, test: 2, warn: 0, report: 1 });
  expect(read("units/lib/heat.js")).toContain("export { toFahrenheit }");
  expect((await artel(["why", "r1", "warn"])).stdout).toContain('passed over, since /breaking of "find" is false');
  expect(await findingsOf(artel, "r1")).toEqual([]);
});

test("a plain run of the minimal team has no finding", async () => {
  const { artel } = await scene({}, { scripted: say("Done.") });
  await artel(["init", "minimal"]);
  await artel(["run", "Say hello.", "--id", "r1", "--model", "openai/scripted", "--sandbox", "none"]);
  expect(await findingsOf(artel, "r1")).toEqual([]);
});
