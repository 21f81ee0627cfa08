import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ToolName } from "../../../schemas/names.ts";
import { scratchFolder, until } from "../../../test/support/scratch.ts";
import { bench, isAlive, processesWith, serve, uniqueSleep } from "../tools.fixture.ts";
import { EVERYTHING, FAULTY, FILESYSTEM, OVER_HTTP } from "./servers.fixture.ts";

function withServer(server, env = {}) {
  const world = bench({ mcp: { lab: server } }, { env });
  const use = (remoteName, args = {}, options = {}) =>
    world.call({ kind: "mcp", server: "lab", remoteName }, args, options);
  return { ...world, use };
}

const outcome = (status, pattern) => ({ status, output: expect.stringMatching(pattern) });

describe("the reference servers on stdio", () => {
  test("filesystem: effects come from annotations, and calls work or fail", async () => {
    const folder = scratchFolder();
    const { equip, use } = withServer({ command: [...FILESYSTEM, folder] });
    const tools = await equip(["bash", "lab.read_text_file", "lab.write_file", "lab.edit_file"]);
    expect(tools.map(({ name, effect }) => [name, effect])).toEqual([
      ["lab__read_text_file", "none"],
      ["lab__write_file", "idempotent"],
      ["lab__edit_file", "once"],
    ]);
    const path = join(folder, "a.txt");
    await use("write_file", { path, content: "Привет" });
    expect(await use("read_text_file", { path })).toEqual({ status: "ok", output: "Привет" });
    expect(await use("read_text_file", { path: join(folder, "absent") })).toEqual(outcome("failed", /ENOENT/));
    await expect(equip(["lab.write_fil"])).rejects.toThrow(/"lab" has no tool "write_fil". Did you mean "write_file"/);
  });

  test("everything: data stays data, and an image is a picture", async () => {
    const { use } = withServer({ command: EVERYTHING });
    expect((await use("get-structured-content", { location: "Chicago" })).output).toHaveProperty("temperature");
    expect(await use("get-tiny-image")).toEqual({
      ...outcome("ok", /a picture of 20 by 20 pixels/),
      pictures: [expect.objectContaining({ mediaType: "image/png" })],
    });
  });
});

describe("a faulty server", () => {
  test("its list is read to the last page, with names that are valid and distinct", async () => {
    const tools = await withServer({ command: FAULTY }).equip(["lab.*"]);
    expect(new Set(tools.map(({ name }) => ToolName.parse(name))).size).toBe(8);
    expect(new Set(tools.map(({ effect }) => effect))).toEqual(new Set(["once"]));
  });

  test("it starts once per run, outside the workspace, with only the variables named, and leaves nothing", async () => {
    const sleep = uniqueSleep();
    const env = ({ root }) => ({ TOKEN: "t", OTHER: "o", PATH: `${root}/workspace/bin:.:/usr/bin:/bin` });
    const { use, tools, workspace } = withServer({ command: [...FAULTY, "normal", sleep], env: ["TOKEN"] }, env);
    const [first, second, other] = (
      await Promise.all([use("about"), use("about"), use("about", {}, { nonce: "n2" })])
    ).map(({ output }) => output);
    expect([first.pid === second.pid, first.pid === other.pid, first.cwd.startsWith(workspace)]).toEqual([
      true,
      false,
      false,
    ]);
    expect([first.env.TOKEN, first.env.OTHER, first.env.PATH]).toEqual(["t", undefined, "/usr/bin:/bin"]);
    await tools.release("n1");
    expect([isAlive(first.pid), existsSync(first.cwd), isAlive(other.pid)]).toEqual([false, false, true]);
    await tools.close();
    await until(() => processesWith(sleep).length === 0);
  });

  test.each([
    [[...FAULTY, "silent"], 300, /"lab".*silent for 300ms/],
    [[...FAULTY, "endless"], 60_000, /"lab".*does not end/],
    [["no-such-server"], 60_000, /"lab".*no-such-server was not found/s],
  ])("one that gives no list is named (%#)", async (command, timeoutMs, message) => {
    await expect(withServer({ command }).equip(["lab.*"], { timeoutMs })).rejects.toThrow(message);
  });

  test("a key that it was passed is blanked in its results, and a setting is not", async () => {
    const env = { TOKEN: "a-long-secret", REGION: "europe-north-seven" };
    const { use } = withServer({ command: FAULTY, env: Object.keys(env) }, env);
    expect((await use("about")).output.env).toMatchObject({ ...env, TOKEN: "[key from TOKEN]" });
  });

  test("a death in mid-call is in doubt, shows no secret, and the next call starts it again", async () => {
    const { use } = withServer({ command: FAULTY, env: ["TOKEN"] }, { TOKEN: "a-long-secret" });
    expect(await use("die")).toEqual(outcome("unknown", /"lab".*code 3.*Crashed with \[TOKEN\]/s));
    expect(await use("flood")).toEqual(outcome("unknown", /more than \d+ bytes/));
    expect(await use("refuse")).toEqual({ ...outcome("failed", /Not today/), notDone: true });
    expect(await use("refuse", { code: -32603 })).toEqual(outcome("failed", /Not today/));
  });

  test("one that is stuck is named, and replaced", async () => {
    const { use } = withServer({ command: FAULTY });
    const { pid } = (await use("about")).output;
    expect(await use("freeze", {}, { signal: AbortSignal.timeout(500) })).toEqual(
      outcome("unknown", /"lab" did not answer/),
    );
    expect([(await use("about")).status, isAlive(pid)]).toEqual(["ok", false]);
  });

  test("one that cannot start has done nothing", async () => {
    expect(await withServer({ command: ["false"] }).use("about")).toEqual(
      outcome("broken", /"lab" could not be started/),
    );
  });
});

describe("streamable HTTP", () => {
  async function start(port = 0) {
    const child = spawn(process.execPath, [OVER_HTTP, String(port)], { stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    const kill = () => (child.kill("SIGKILL") ? exited : undefined);
    onTestFinished(async () => void (await kill()));
    const lines = [];
    child.stdout.on("data", (chunk) => lines.push(...String(chunk).trim().split("\n")));
    return { port: await until(() => lines[0]), lines, kill };
  }
  const client = ({ port }, env = { TOKEN: "right-token" }) =>
    withServer({ url: `http://127.0.0.1:${port}/mcp`, tokenEnv: "TOKEN" }, env);

  test("tools are listed and called with the token, and the session is ended", async () => {
    const server = await start();
    const { equip, use, tools } = client(server);
    expect((await equip(["lab.*"])).map(({ name }) => name)).toContain("lab__get-sum");
    expect(await use("get-sum", { a: 2, b: 3 })).toEqual(outcome("ok", /5/));
    await tools.release("n1");
    await until(() => server.lines.includes("closed"));
    await expect(client(server, {}).equip(["lab.*"])).rejects.toThrow(/"lab".*set the variable TOKEN/);
    await expect(client(server, { TOKEN: "wrong" }).equip(["lab.*"])).rejects.toThrow(/"lab".*Unknown token/);
  });

  test("a death in mid-call is in doubt, an absent server has done nothing, and a lost session is renewed", async () => {
    const server = await start();
    const { use } = client(server);
    const idle = client(server);
    await idle.use("echo", { message: "a" });
    const pending = use("trigger-long-running-operation", { duration: 600, steps: 1 });
    await until(() => server.lines.includes("trigger-long-running-operation"));
    await server.kill();
    expect(await pending).toEqual(outcome("unknown", /"lab"/));
    expect(await use("echo", { message: "b" })).toEqual(outcome("broken", /ECONNREFUSED/));
    await start(server.port);
    expect(await idle.use("echo", { message: "c" })).toEqual(outcome("ok", /c$/));
  });
});

test("nulls, an empty schema and an unknown kind of content spoil neither a list nor a result", async () => {
  const { equip, use } = withServer({ command: [...FAULTY, "careless"] });
  const parameters = { type: "object", properties: {} };
  expect(await equip(["lab.*"])).toMatchObject([
    { name: "lab__bare", effect: "once", parameters },
    { name: "lab__nulls", description: "", parameters },
  ]);
  expect(await use("nulls")).toEqual(outcome("ok", /^Done\.\n\[content of an unknown kind/));
});

test("a proxy may be named without a scheme, and is not used for loopback", async () => {
  const server = await serve((_, response) => response.writeHead(401).end());
  const proxy = await serve(() => {});
  const { equip } = withServer({ url: server.url }, { HTTP_PROXY: `127.0.0.1:${proxy.port}` });
  await expect(equip(["lab.*"])).rejects.toThrow("did not list its tools");
  expect([server.requests, proxy.requests]).toEqual([["/"], []]);
});
