import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Client } from "../../packages/client/index.ts";
import { API_CAPS } from "../../schemas/api.ts";
import { byTurn, call, hang, httpError, inOrder, jsonLines, say, scene, shellTool, until } from "../support/scene.ts";
import { listen, startGateway, TOKEN } from "./gateway.fixture.ts";

const DONE = { agent: say("Done.") };
const asks = () =>
  scene(
    { roles: { agent: { tools: ["ask_user"] } } },
    { agent: byTurn(call("ask_user", { question: "Which?" }), say("Done.")) },
  );
const counting = (length: number, from = 1) => Array.from({ length }, (_, index) => from + index);

async function failure(answer: Promise<Response>) {
  const response = await answer;
  return {
    status: response.status,
    ...((await response.json()) as { error: { field?: string; message: string } }).error,
  };
}

/** `fetch` would tidy the path, and set `Host` itself. */
async function rawStatus(url: string, path: string, headers: Record<string, string>) {
  const [response] = await once(get(url, { path, headers }), "response");
  return response.resume().statusCode;
}

describe("access", () => {
  test("every /v1 route in the OpenAPI document wants the token, and the probes do not", async () => {
    const gateway = await startGateway(await scene({}, DONE));
    const { paths, openapi } = (await (await fetch(`${gateway.url}/openapi.json`)).json()) as {
      paths: object;
      openapi: string;
    };
    expect([openapi, Object.keys(paths)]).toEqual([
      "3.1.0",
      expect.arrayContaining(["/v1/runs/{id}/events", "/v1/memories"]),
    ]);
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        const address = path.replace(/\{\w+\}/g, "x");
        const response = await gateway.send(method.toUpperCase(), address, undefined, { authorization: "Bearer no" });
        expect(response.status, `${method} ${path}`).toBe(path.startsWith("/v1") ? 401 : 200);
      }
    }
    const metrics = await (await fetch(`${gateway.url}/metrics`)).text();
    expect(metrics).toContain('artel_http_requests_total{method="GET",route="/v1/runs/:id",status="401"} 1');
    expect(jsonLines(gateway.process.output.stderr)).toContainEqual(expect.objectContaining({ status: 401 }));
    expect(gateway.process.output.stderr).not.toContain(TOKEN);
  });

  test("without a token it stays on loopback, and refuses a foreign Host or Origin", async () => {
    const world = await scene({}, DONE);
    expect((await world.artel(["serve", "--teams", world.teams, "--host", "0.0.0.0"], 2)).stderr).toContain(
      "ARTEL_TOKEN",
    );
    const { url } = await startGateway(world, { env: { ARTEL_TOKEN: "" } });
    const status = (headers: Record<string, string>) => rawStatus(url, "/v1/runs", headers);
    expect([await status({}), await status({ origin: url }), await status({ host: "localhost:1" })]).toEqual([
      200, 200, 200,
    ]);
    for (const host of ["example.test", "127.0.0.1.example.test", "localhost.example.test:80"])
      expect(await status({ host })).toBe(403);
    for (const origin of ["http://example.test", "null", "http://127.0.0.1:1"])
      expect(await status({ origin })).toBe(403);
  });

  test("it will not start on a taken port or with a broken team, and skips files that are no teams", async () => {
    const world = await scene({}, DONE);
    writeFileSync(join(world.teams, "notes.yaml"), "name: notes\nsteps: [{ id: read, goal: Read. }]\n");
    const gateway = await startGateway(world);
    expect((await gateway.read("/v1/teams")).teams).toMatchObject([{ name: "team", lead: "agent" }]);
    const serve = (port: string) => world.artel(["serve", "--teams", world.teams, "--port", port], 2);
    expect((await serve(new URL(gateway.url).port)).stderr).toContain("in use");
    writeFileSync(join(world.teams, "broken.yaml"), "name: broken\nlead: nobody\n");
    expect((await serve("0")).stderr).toContain("broken.yaml:2");
    expect((await failure(gateway.start("r1", { team: "broken" }))).message).toContain("broken.yaml:2");
    expect((await gateway.start()).status).toBe(202);
  });
});

test("bad input is refused with the field at fault, and leaves nothing behind", async () => {
  const gateway = await startGateway(await scene({ protect: ["tools/**"] }, DONE));
  const fields: [object, string][] = [
    [{ request: " " }, "request"],
    [{ request: undefined }, "request"],
    [{ team: "teem" }, "team"],
    [{ team: { name: "inline" } }, "team"],
    [{ id: "../up" }, "id"],
    [{ constraints: ["Fine.", 7] }, "constraints.1"],
    [{ workspace: "/" }, "workspace"],
    [{ files: { a: 7 } }, "files.a"],
    [{ files: { a: "", "a/b": "" } }, "files.a/b"],
    ...["../up", "/abs", "a\\b", "a/../../b", "a\0b", ".git/config", "sub/.GIT/config", "tools/run.sh"].map(
      (path): [object, string] => [{ files: { [path]: "text" } }, `files.${path}`],
    ),
  ];
  for (const [more, field] of fields)
    expect(await failure(gateway.start("r1", more))).toMatchObject({ status: 400, field });
  for (const body of ["{", "[]", "null", Buffer.from([0x22, 0xff, 0x22])])
    expect(await failure(gateway.post("/v1/runs", body))).toMatchObject({ status: 400, field: "body" });
  expect(await failure(gateway.post("/v1/runs/r1/questions/q1", { approve: "yes" }))).toMatchObject({
    field: "approve",
  });
  expect(await failure(gateway.get("/v1/runs?limit=0"))).toMatchObject({ status: 400, field: "limit" });
  expect(await failure(gateway.get("/v1/runs/r1/events", { "last-event-id": "x" }))).toMatchObject({ status: 400 });
  expect(await failure(gateway.post("/v1/runs", "a=b", { "content-type": "text/plain" }))).toMatchObject({
    status: 415,
  });
  for (const path of ["", "/events", "/log", "/files"])
    expect((await gateway.get(`/v1/runs/r1${path}`)).status).toBe(404);

  const large = "x".repeat(API_CAPS.bodyBytes);
  for (const request of [large, large.slice(0, 5_000_000)])
    expect(await failure(gateway.start("r1", { request }))).toMatchObject({ status: 413 });
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  const unsized = { method: "POST", headers, body: new Blob([large, "x"]).stream(), duplex: "half" } as const;
  expect(await failure(fetch(`${gateway.url}/v1/runs`, unsized))).toMatchObject({ status: 413 });
  expect([(await gateway.read("/v1/runs")).runs, readdirSync(gateway.workspaces)]).toEqual([[], []]);
});

describe("workspaces", () => {
  test("one id posted many times at once, to two servers, gets the files of one request", async () => {
    const world = await scene({ files: "starter" }, DONE);
    mkdirSync(join(world.teams, "starter"));
    writeFileSync(join(world.teams, "starter/kept.txt"), "the team's");
    const gateways = await Promise.all([startGateway(world), startGateway(world)]);
    const [{ workspaces, reaches, start }] = gateways;
    const posts = counting(8).map((n) =>
      gateways[n % 2]?.start("r1", { files: { "shared.txt": `${n}`, [`own-${n}`]: "" } }),
    );
    expect((await Promise.all(posts)).map((response) => response?.status)).toEqual(Array(8).fill(202));
    await reaches("completed");
    expect((await start("r1", { files: { late: "" } })).status).toBe(202);
    expect((await start("r1", { request: "Another." })).status).toBe(409);

    expect(readdirSync(workspaces)).toHaveLength(1);
    const folder = join(workspaces, ...readdirSync(workspaces));
    const winner = readFileSync(join(folder, "shared.txt"), "utf8");
    expect(readdirSync(folder)).toEqual(["kept.txt", `own-${winner}`, "shared.txt"]);
    expect(world.requests()).toHaveLength(1);
  });

  test("files are served inert, and never from outside", async () => {
    const world = await scene({ files: "starter" }, DONE);
    mkdirSync(join(world.teams, "starter"));
    symlinkSync(world.workspace, join(world.teams, "starter/out"));
    world.write("outside.txt", "outside");
    const gateway = await startGateway(world);
    expect(await failure(gateway.start("r1", { files: { "out/new": "" } }))).toMatchObject({ status: 400 });
    const files = { "a b/100%é.html": "<script>1</script>", "image.png": { base64: "AP8A" }, ".env.local": "KEY=1" };
    await gateway.start("r1", { files });
    const inside = (name: string) => join(gateway.workspaces, "r1", name);
    symlinkSync(".env.local", inside("alias"));
    symlinkSync("image.png", inside("link.png"));
    execFileSync("mkfifo", [inside("pipe")]);

    const { entries } = await gateway.read("/v1/runs/r1/files");
    expect(entries.map(({ name }: { name: string }) => name)).toEqual(["a b", "image.png", "link.png"]);
    const page = await gateway.get(`/v1/runs/r1/files/a%20b/${encodeURIComponent("100%é.html")}`);
    expect([await page.text(), Object.fromEntries(page.headers)]).toMatchObject([
      "<script>1</script>",
      {
        "content-type": "text/plain; charset=utf-8",
        "x-content-type-options": "nosniff",
        "content-security-policy": expect.stringContaining("sandbox"),
      },
    ]);
    expect([...Buffer.from(await (await gateway.get("/v1/runs/r1/files/link.png")).arrayBuffer())]).toEqual([
      0, 255, 0,
    ]);
    const up = "workspace/outside.txt";
    for (const path of [
      ".env.local",
      "alias",
      "pipe",
      "out",
      "out/outside.txt",
      `../../${up}`,
      `..%2f..%2f${up}`,
      "%00",
      "%e0",
    ]) {
      const status = await rawStatus(gateway.url, `/v1/runs/r1/files/${path}`, { authorization: `Bearer ${TOKEN}` });
      expect([400, 404], path).toContain(status);
    }
  });

  test("a fork gets a copy and the team as it now is; deleting a run erases only its own folder", async () => {
    const world = await scene({}, { agent: ({ text }) => say(text.includes("Be terse.") ? "Short." : "Long.") });
    await world.run(0, "local");
    const gateway = await startGateway(world);
    await gateway.start("r1", { files: { "notes.txt": "notes" } });
    await gateway.reaches("completed");
    world.writeTeam({ roles: { agent: { instructions: "Be terse." } } });
    expect((await gateway.post("/v1/runs/r1/fork", { at: 9999, id: "r2" })).status).toBe(400);
    expect((await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r2", team: "team" })).status).toBe(201);
    expect((await gateway.post("/v1/runs/r1/fork", { at: 1, id: "r2" })).status).toBe(409);
    for (const id of ["r1", "local"]) expect((await gateway.send("DELETE", `/v1/runs/${id}`)).status).toBe(204);
    expect([readdirSync(gateway.workspaces), existsSync(world.workspace)]).toEqual([["r2"], true]);

    expect((await gateway.post("/v1/runs/r2/resume")).status).toBe(202);
    expect((await gateway.reaches("completed", "r2")).output).toBe("Short.");
    expect(await (await gateway.get("/v1/runs/r2/files/notes.txt")).text()).toBe("notes");
  });
});

describe("runs", () => {
  test("a stream follows a run through a question to its end, and goes on from Last-Event-ID", async () => {
    const gateway = await startGateway(await asks());
    await gateway.start();
    const stream = listen(await gateway.get("/v1/runs/r1/events?signals=all"));
    const { questions } = await gateway.reaches("waiting");
    expect(jsonLines(await (await gateway.get("/v1/runs/r1/log")).text()).at(-1).type).toBe("task.waiting");
    expect((await gateway.send("DELETE", "/v1/runs/r1")).status).toBe(409);
    expect((await gateway.post("/v1/runs/r1/questions/q0", { text: "That." })).status).toBe(404);
    expect((await gateway.post(`/v1/runs/r1/questions/${questions[0].id}`, { text: "This." })).status).toBe(202);

    const messages = await stream.closed;
    const events = messages.filter(({ event }) => !event);
    expect(events.map(({ id, data }) => [Number(id), data.seq])).toEqual(counting(events.length).map((n) => [n, n]));
    expect(messages.filter(({ event }) => event)).toMatchObject([
      { event: "text", id: undefined, data: { text: "Done." } },
    ]);
    const after = (seq: number) => gateway.get("/v1/runs/r1/events?after=1", { "last-event-id": String(seq) });
    expect(await listen(await after(3)).closed).toEqual(events.slice(3));
    expect((await after(events.length)).status).toBe(204);
  });

  test("heartbeats are streamed; a run can be cancelled, resumed after a failure, and reworked", async () => {
    const plan = [{ id: "write", role: "agent", task: "Write." }];
    const world = await scene(
      { plan, heartbeat: "20ms" },
      { agent: inOrder(hang, httpError(400), say("One."), say("Two.")) },
    );
    const gateway = await startGateway(world);
    await gateway.start("stuck");
    const stream = listen(await gateway.get("/v1/runs/stuck/events"));
    await until(() => world.requests().length > 0 && stream.messages.some(({ event }) => event === "heartbeat"));
    expect((await gateway.post("/v1/runs/stuck/cancel")).status).toBe(202);
    expect((await stream.closed).findLast(({ id }) => id)?.data.type).toBe("run.cancelled");

    await gateway.start();
    await gateway.reaches("failed");
    await gateway.post("/v1/runs/r1/resume", { team: "team" });
    expect((await gateway.reaches("completed")).output).toBe("One.");
    await gateway.post("/v1/runs/r1/rework", { step: "write", feedback: "Again." });
    expect((await gateway.reaches("completed")).output).toBe("Two.");
    const first = await gateway.read("/v1/runs?limit=1");
    const second = await gateway.read(`/v1/runs?limit=1&cursor=${encodeURIComponent(first.next)}`);
    expect([first.runs[0].id, second.runs[0].id]).toEqual(["r1", "stuck"]);
  });

  test("SIGTERM closes the streams, lets a `once` call finish, and the next server goes on", async () => {
    const pay = shellTool("touch begun; until [ -e go ]; do sleep 0.05; done; echo paid >> payments");
    const world = await scene(
      { tools: { pay }, roles: { agent: { tools: ["pay"] } } },
      { agent: byTurn(call("pay"), say("Paid.")) },
    );
    const first = await startGateway(world);
    const inside = (name: string) => join(first.workspaces, "r1", name);
    await first.start();
    const stream = listen(await first.get("/v1/runs/r1/events"));
    await until(() => existsSync(inside("begun")));
    first.process.child.kill("SIGTERM");
    await stream.closed;
    writeFileSync(inside("go"), "");
    expect((await first.process.done).code).toBe(0);

    await (await startGateway(world)).reaches("completed");
    expect(readFileSync(inside("payments"), "utf8")).toBe("paid\n");
    expect((await world.events()).map(({ type }) => type)).not.toContain("tool.in_doubt");
  });
});

describe("the client", () => {
  test("follows a run across the server's death, with no gap and no double", async () => {
    const world = await scene({}, { agent: inOrder(hang, say("Done.")) });
    const first = await startGateway(world);
    const remote = new Client({ url: `${first.url}/`, token: TOKEN });
    const id = await remote.start({ team: "team", request: "Do the job." });
    const followed = [];
    for await (const event of remote.events(id, { follow: true })) {
      followed.push(event);
      if (event.type !== "model.requested" || first.process.child.killed) continue;
      await until(() => world.requests().length > 0);
      await first.process.kill();
      void startGateway(world, { port: Number(new URL(first.url).port) });
    }
    const read = [];
    for await (const event of remote.events(id)) read.push(event);
    expect([followed, read]).toEqual(Array(2).fill(await world.events(id)));
    expect(await remote.summary(id)).toEqual(await world.show(id));
  });

  test("rejects with the server's errors, and names a server that is not there", async () => {
    const { url, process } = await startGateway(await scene({}, DONE));
    const remote = new Client({ url, token: TOKEN });
    await expect(remote.summary("r9")).rejects.toMatchObject({ name: "ArtelError", code: "not_found" });
    await expect(remote.summary("..")).rejects.toMatchObject({ code: "not_found" });
    await expect(new Client({ url }).list({ limit: 1 })).rejects.toMatchObject({ code: "unauthorized" });
    await process.kill();
    const following = remote.events("r1", { follow: true })[Symbol.asyncIterator]();
    await expect(following.next()).rejects.toMatchObject({
      code: "unavailable",
      message: expect.stringContaining(url),
    });
  });
});
