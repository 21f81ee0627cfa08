import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { until } from "../../../test/support/scratch.ts";
import { bench, serve } from "../tools.fixture.ts";
import { CURRENT, FAULTY } from "./servers.fixture.ts";

function withServer(lab) {
  const roles = { agent: { model: "openai/x", instructions: "Work.", tools: ["lab.*"] } };
  const world = bench({ mcp: { lab }, roles });
  const use = (remoteName, args = {}, options = {}) =>
    world.call({ kind: "mcp", server: "lab", remoteName }, args, options);
  return { ...world, use };
}

async function overHttp(port = 0, clients = "any") {
  const child = spawn(CURRENT[0], [CURRENT[1], String(port), clients], { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL") ? exited : undefined);
  onTestFinished(async () => void (await kill()));
  const lines = [];
  child.stdout.on("data", (chunk) => lines.push(...String(chunk).trim().split("\n")));
  await until(() => lines[0]);
  return { port: lines[0], url: `http://127.0.0.1:${lines[0]}/mcp`, lines, kill };
}

const names = (tools) => tools?.map(({ remoteName }) => remoteName);

describe.each([
  ["stdio", async () => ({ command: [...CURRENT, "stdio", "only"] })],
  ["HTTP", async () => ({ url: (await overHttp()).url })],
])("the current revision over %s", (_, start) => {
  test("a call carries the context, the trace and the headers that its tool asks for", async () => {
    const { use } = withServer(await start());
    const context = { tenant: "acme" };
    const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
    expect(await use("route", { region: "Zürich" })).toEqual({ status: "ok", output: { region: "Zürich" } });
    expect((await use("about", {}, { context, traceparent })).output).toMatchObject({
      era: "modern",
      meta: { "artel/context": context, traceparent },
    });
    expect(await use("zero")).toEqual({ status: "ok", output: 0 });
    expect((await use("absent")).status).toBe("failed");
  });

  test("a change of its list is heard", async () => {
    const { use, equip } = withServer(await start());
    const mcpTools = await equip(["lab.*"]);
    expect((await use("about", {}, { mcpTools })).mcpTools).toBeUndefined();
    await use("add", { name: "refund" });
    const now = await until(async () => (await use("about", {}, { mcpTools })).mcpTools);
    expect(names(now)).toEqual([...names(mcpTools), "refund"]);
  });

  test("it has no ping, and is still kept after a call that timed out", async () => {
    const { use } = withServer(await start());
    const { pid } = (await use("about")).output;
    expect((await use("hang", {}, { signal: AbortSignal.timeout(200) })).status).toBe("unknown");
    expect((await use("about")).output.pid).toBe(pid);
  });
});

test("over HTTP, a death in mid-call is in doubt, and changes are heard again after a restart", async () => {
  const server = await overHttp(0, "only");
  const busy = withServer({ url: server.url });
  const idle = withServer({ url: server.url });
  const mcpTools = await idle.equip(["lab.*"]);
  const pending = busy.use("hang");
  await until(() => server.lines.includes("hanging"));
  await server.kill();
  expect((await pending).status).toBe("unknown");
  expect(await busy.use("about")).toEqual({ status: "broken", output: expect.stringContaining("ECONNREFUSED") });
  await overHttp(server.port, "only");
  await idle.use("add", { name: "refund" });
  expect(names(await until(async () => (await idle.use("about", {}, { mcpTools })).mcpTools))).toContain("refund");
});

test("on stdio, a server may take longer to start than a probe would wait", async () => {
  const { use } = withServer({ command: [...CURRENT, "stdio", "only", "5200"] });
  expect((await use("about")).output.era).toBe("modern");
}, 30_000);

test("on stdio, a server that takes the handshake is never probed", async () => {
  expect((await withServer({ command: [...FAULTY, "touchy"] }).use("about")).status).toBe("ok");
  expect((await withServer({ command: [...CURRENT, "stdio"] }).use("about")).output.era).toBe("legacy");
});

test.each([500, 202])(
  "an older server that answers the probe with %i still works",
  async (status) => {
    const { url } = await serve(async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()));
      const result = {
        initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "old", version: "1" } },
        "tools/list": { tools: [{ name: "old" }] },
      }[method];
      if (!result) return response.writeHead(id === undefined ? 202 : status).end();
      return response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, result }));
    });
    expect(names(await withServer({ url }).equip(["lab.*"]))).toEqual(["old"]);
  },
  30_000,
);
