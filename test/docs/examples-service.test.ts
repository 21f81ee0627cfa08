import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { pino } from "pino";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { People } from "../../services/gateway/access/people.ts";
import { startReceiver } from "../e2e/chores.fixture.ts";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { startBatchService } from "../support/batch-service.ts";
import { startIssuer } from "../support/issuer.ts";
import { canRun, needs } from "../support/needs.ts";
import {
  ARTEL,
  all,
  byTurn,
  call,
  freePort,
  httpError,
  inOrder,
  type Scene,
  type Script,
  say,
  scene,
  scratchFolder,
  shellTool,
  until,
} from "../support/scene.ts";
import { blocks, examplesOf, ROOT, read } from "./pages.ts";

const GUIDE = "docs/service.md";
const MONEY = "docs/money.md";
const WAITING = "docs/waiting.md";
const CUSTOMERS = "docs/customers.md";
const ACCESS = "docs/access.md";
const OPERATIONS = "docs/operations.md";
const AGENTS = "docs/other-agents.md";
const BILL = "docs/bill.md";
const PLAYBOOKS = "docs/playbooks.md";
const { take, untaken } = examplesOf(GUIDE, MONEY, WAITING, CUSTOMERS, ACCESS, OPERATIONS, AGENTS, BILL, PLAYBOOKS);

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

/** A program of this name on the scene's PATH. */
function install(world: Scene, name: string, script: string) {
  const folder = join(world.root, "bin");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  Object.assign(world.env, { PATH: `${folder}:${process.env.PATH}` });
}

/** A scene with this team as it is written, but for its model and sandbox. */
async function sceneOf(team: object, script: Script = say("Done.")) {
  const world = await scene({}, { scripted: script });
  writeFileSync(world.teamFile, JSON.stringify({ name: "team", ...team, model: "openai/scripted", sandbox: "none" }));
  install(world, "artel", `exec "${process.execPath}" "${ARTEL}" "$@"`);
  return world;
}

const writeRefund = (world: Scene, script: string) =>
  writeFileSync(join(world.workspace, "refund"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });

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

test("the refund tool asks above its limit, and is retried under the order's key", async () => {
  const refund = call("refund", { order: "17", cents: 10001 });
  const world = await sceneOf(parse(take(MONEY, "name: refunds")), byTurn(refund, say("Refunded.")));
  writeRefund(world, 'echo "$ARTEL_IDEMPOTENCY_KEY" >> keys; [ "$(wc -l < keys)" -gt 1 ]');
  const { questions } = await world.run(3);
  await world.artel(["approve", "r1", questions[0]?.id ?? ""]);
  expect((await world.resume()).output).toBe("Refunded.");
  expect(world.read("keys")).toBe("refund-17\nrefund-17\n");
});

test("the return waits for its parcel, and gets no reminder if that comes in time", async () => {
  const names = ["make_label", "cancel_label", "mail"];
  const tools = Object.fromEntries(names.map((name) => [name, shellTool(`echo ${name} >> calls`)]));
  const world = await sceneOf({ ...parse(take(WAITING, "plan:")), tools });
  const fraud = { name: "fraud", model: "openai/scripted", lead: "analyst", roles: { analyst: {} } };
  writeFileSync(join(world.teams, "fraud.yaml"), JSON.stringify(fraud));
  expect((await world.run(3, "return-17")).waits).toMatchObject([{ task: "soon", for: "parcel" }]);
  await terminal(world.workspace, world.env)(take(WAITING, "artel send"));
  expect((await world.resume(0, "return-17")).output).toEqual({ grams: 420 });
  expect(world.read("calls")).toBe("make_label\n");
});

test("the support team wants a tenant, redacts a card, and notifies of its question", async () => {
  const receiver = Object.assign(await startReceiver(), { isUp: true });
  const support = parse(take(CUSTOMERS, "name: support").replace("https://ops.example.com/hook", receiver.target.url));
  const world = await scene({}, { clerk: call("ask_user", { question: "Which order?" }) });
  mkdirSync(join(world.root, "node_modules"));
  symlinkSync(ROOT, join(world.root, "node_modules/artel"));
  const module = [
    'import { defineTeam } from "artel";',
    `const support = ${JSON.stringify({ ...support, model: "openai/clerk" })};`,
    take(CUSTOMERS, "redact:"),
  ];
  writeFileSync(join(world.teams, "support.team.mjs"), module.join("\n"));
  const gateway = await startGateway(world, { env: receiver.env });
  const job = { team: "support", request: "My card is 4242 4242 4242 4242." };
  expect((await gateway.start("r1", job)).status).toBe(400);
  await gateway.start("r1", { ...job, context: { tenant: "acme", customer: "17" } });
  await until(() => receiver.taken.length);
  expect(receiver.taken).toMatchObject([{ type: "question", run: { request: "My card is [card]." } }]);
});

test("many runs are resumed, and one customer's are deleted", async () => {
  const world = await sceneOf(
    { lead: "clerk", roles: { clerk: { retries: 0 } } },
    inOrder(httpError(500), httpError(500), say("Done.")),
  );
  const failFor = (customer: string) =>
    world.artel([...world.runArgs(`c${customer}`), "--context", "tenant=acme", "--context", `customer=${customer}`], 1);
  await failFor("17");
  await failFor("18");
  await terminal(world.workspace, world.env)(take(CUSTOMERS, "--all"));
  expect(JSON.parse((await world.artel(["runs", "--json"])).stdout)).toMatchObject([
    { id: "c18", status: "completed" },
  ]);
});

describe("an access file", () => {
  const { grants } = parse(take(ACCESS, "grants:"));

  /** The example as a file, with a local issuer in place of its own. */
  async function trusting(example: string) {
    const written = { grants, ...parse(take(ACCESS, example)) };
    const { issuer, file, tokenOf } = await startIssuer();
    writeFileSync(file, JSON.stringify({ ...written, oidc: { ...written.oidc, issuer } }));
    const tokenWith = (claims: object) =>
      tokenOf("fay", "", { aud: written.oidc.audience, groups: undefined, ...claims });
    return { file, tokenWith };
  }

  test("lets support start for its own tenant, and only finance approve", async () => {
    const { file, tokenWith } = await trusting("grants:");
    const world = await sceneOf({ name: "refunds", plan: [{ id: "ok", ask: "Refund?" }] });
    const gateway = await startGateway(world, { command: ["serve", "--access", file] });
    const support = { authorization: `Bearer ${await tokenWith({ groups: ["support"], org_id: "acme" })}` };
    const finance = { authorization: `Bearer ${await tokenWith({ groups: ["finance"] })}` };
    await gateway.start("r1", { team: "refunds", context: { order: "17" } }, support);
    const { context, questions } = await gateway.reaches("waiting");
    expect(context).toEqual({ tenant: "acme", order: "17" });
    const question = `/v1/runs/r1/questions/${questions[0].id}`;
    expect((await gateway.post(question, { approve: true }, support)).status).toBe(403);
    expect((await gateway.post(question, { approve: true }, finance)).status).toBe(202);
  });

  test.each([
    ["microsoftonline", { roles: ["finance"] }],
    ["okta", { groups: ["finance"] }],
    ["auth0", { permissions: ["finance"] }],
    ["keycloak", { realm_access: { roles: ["finance"] } }],
    ["google", { email: "fay@example.com", email_verified: true }],
  ])("for %s finds the groups in its token", async (provider, claims) => {
    const { file, tokenWith } = await trusting(provider);
    const people = await People.open(file, { GOOGLE_CLIENT_SECRET: "hush" }, pino({ enabled: false }));
    onTestFinished(() => people.issuer.close());
    expect((await people.check(await tokenWith(claims))).caller).toMatchObject({ groups: ["finance"] });
  });
});

describe.runIf(needs("sqlite3", canRun("sqlite3", "-version")))("with sqlite3", () => {
  test("a run with a queue works without Kafka, is backed up, and moves from the copy to a server", async () => {
    const world = await sceneOf({
      ...parse(take(OPERATIONS, "queue: payments")),
      plan: [{ id: "pay", tool: "refund" }],
    });
    writeRefund(world, 'printf "Paid with $PAYMENT_KEY."');
    await world.artel(world.runArgs("return-17"), 0, { PAYMENT_KEY: "its key" });
    const gateway = await startGateway(world, { env: { ARTEL_DATA: join(world.root, "other") } });
    const copy = join(world.root, "copy");
    const env = { ...world.env, DATA: world.data, COPY: copy, ARTEL_DATA: copy, GATEWAY: gateway.url };
    const type = terminal(world.workspace, { ...env, ARTEL_TOKEN: TOKEN });
    await type(take(OPERATIONS, ".backup"));
    await type(take(OPERATIONS, "artel import"));
    expect(await gateway.read("/v1/runs/return-17")).toMatchObject({
      status: "completed",
      output: "Paid with its key.",
    });
  });

  test.runIf(needs("Python 3 with sqlite3", canRun("python3", "-c", "import sqlite3")))(
    "the notes template follows the page's playbook, sees its memory, and leaves one",
    async () => {
      const done = call("step_done", { evidence: "The tools say so." });
      const fetches = all(
        call("fetch_document", { name: "backups.md" }),
        call("fetch_document", { name: "releases.md" }),
        call("fetch_document", { name: "on-call.md", site: "mirror" }),
        call("remember", { tldr: "on-call.md is only on the mirror", detail: "" }),
      );
      const world = await sceneOf({}, byTurn(done, fetches, done, done, say("Done.")));
      const env = { ...world.env, ARTEL_DATA: undefined, ARTEL_MODEL: "openai/scripted" };
      const type = terminal(world.workspace, env);
      const [init = "", ...rest] = take(PLAYBOOKS, "artel init").split("\n");
      await type(init);
      world.write("artel.yaml", `${world.read("artel.yaml")}sandbox: none\n`);
      world.write("playbook.yaml", take(PLAYBOOKS, "steps:"));
      world.write("memories.yaml", take(PLAYBOOKS, "memories:"));
      expect(await type(rest.join("\n"))).toMatch(/fetch +run \S+ +on-call.md is only on the mirror/);
      const [first, second] = world.requests().map(({ latest }) => latest);
      expect(first).toContain("A missing document is usually on the mirror");
      expect(second).toContain("has not been fetched");
      expect(await type(take(PLAYBOOKS, "sqlite3"))).toMatch(/^fetch\|on-call.md is only on the mirror\|/);
    },
  );
});

test("an AGENTS.md becomes a playbook", async () => {
  const world = await sceneOf({});
  world.write("AGENTS.md", "# Releasing\n\n## Build\n\nBuild the site.\n\nTools: bash\n\nCheck: link_check\n");
  await terminal(world.workspace, world.env)(take(PLAYBOOKS, "AGENTS.md"));
  const steps = [{ id: "build", tools: ["bash"], check: "link_check" }];
  expect(parse(world.read("release.yaml"))).toMatchObject({ name: "release", steps });
});

test("an outside agent codes, and is sent back by the review", async () => {
  const verdicts = ["rework", "accept"].map((verdict) => call("review", { verdict, feedback: "Shorter." }));
  const world = await sceneOf(parse(take(AGENTS, "pi-acp")), inOrder(...verdicts));
  const script = { prompts: [[{ say: "Long." }], [{ say: "Short." }]], record: join(world.root, "record") };
  const agent = join(ROOT, "test/e2e/acp-agent.fixture.mjs");
  install(world, "pi-acp", `exec "${process.execPath}" "${agent}" '${JSON.stringify(script)}'`);
  Object.assign(world.env, { ANTHROPIC_API_KEY: "scripted-key" });
  expect((await world.run()).output).toBe("Short.");
});

describe("a served team", () => {
  const announcing = () => sceneOf(parse(take(AGENTS, "name: announce")), say("2.0 is out."));

  test("is an MCP tool, whose run waits for a person", async () => {
    const world = await announcing();
    const client = new Client({ name: "test", version: "1" });
    const server = JSON.parse(take(AGENTS, "mcpServers")).mcpServers.artel;
    await client.connect(new StdioClientTransport({ ...server, cwd: world.root, env: world.env, stderr: "ignore" }));
    onTestFinished(() => client.close());
    const asked = await client.callTool({ name: "announce", arguments: { request: "Announce 2.0.", id: "r1" } });
    const { questions } = asked.structuredContent as { questions: { id: string }[] };
    await world.artel(["approve", "r1", questions[0]?.id ?? ""]);
    const ended = await client.callTool({ name: "artel_wait", arguments: { id: "r1" } });
    expect(ended.structuredContent).toMatchObject({ status: "completed", output: "2.0 is out." });
  });

  test("is an A2A agent", async () => {
    const world = await announcing();
    const { url } = await startGateway(world);
    const type = terminal(world.workspace, { ...world.env, GATEWAY: url, ARTEL_TOKEN: TOKEN });
    expect(await type(take(AGENTS, "SendMessage"))).toMatch(/INPUT_REQUIRED.*May this go out\?/);
  });
});

test("the audit is batched, and a second one reuses its replies", async () => {
  const service = Object.assign(await startBatchService(), { hasEnded: true });
  const audit = parse(take(BILL, "name: audit"));
  const world = await sceneOf({
    ...audit,
    providers: { vendor: { api: "anthropic", baseUrl: service.url } },
    roles: { ...audit.roles, auditor: { ...audit.roles.auditor, model: "vendor/m" } },
  });
  expect(await world.run()).toMatchObject({ output: ["Done.", "Done."], usage: { batchedCalls: 2 } });
  expect((await world.run(0, "r2")).usage).toMatchObject({ reusedCalls: 2, modelCalls: 2 });
  expect(service.items()).toEqual(["cart", "pay"]);
});

test("every example has been run", () => {
  expect(untaken()).toEqual([]);
});
