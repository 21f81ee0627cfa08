import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pointAt } from "../../packages/sdk/changes/point.ts";
import { readAll } from "../../packages/workspaces/workspace.fixture.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, say, scene } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

const bash = (command: string) => call("bash", { command });
const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

test("at each event, both kinds of fork have the files as found, plus the patch at that event", async () => {
  const coder = byTurn(
    bash("sed -i s/1/one/ list; mv server backend; echo new > new"),
    say("One."),
    bash("sed -i s/9/nine/ list; rm new; mkdir new; echo inner > new/inner"),
    say("Two."),
  );
  const world = await scene(
    { plan: [{ id: "code", role: "coder" }], roles: { coder: { tools: ["bash"] } } },
    { coder },
  );
  const found = { ".gitignore": "uploads\n", list: LINES, "server/main": "main\n" };
  for (const [path, content] of Object.entries(found)) world.write(path, content);
  const git = repository(world.workspace);
  world.write("server/uploads/photo", "photo");
  await world.run();
  await world.artel(["undo", "r1"]);
  await world.artel(["undo", "r1", "--redo"]);
  world.write("list", world.read("list").replace("5", "mine"));
  world.write("notes", "Mine.");
  await world.artel(["rework", "r1", "code", "Once more."]);
  await world.resume();
  await world.artel(["undo", "r1", "--last"]);

  const gateway = await startGateway(world);
  const events = await world.events();
  expect(events.filter(({ data }) => "snapshot" in data)).toHaveLength(1);
  const points = events.filter(({ type }) => /^run.(started|undone|redone)|^tool.completed/.test(type));
  expect(points).toHaveLength(6);
  for (const { seq: at } of points) {
    const wanted = join(world.root, `wanted-${at}`);
    const restored = join(world.root, `restored-${at}`);
    git("clone", "-q", ".", wanted);
    const { patch } = await gateway.read(`/v1/runs/r1/changes?at=${at}`);
    execFileSync("git", ["apply", "--allow-empty", "-C1"], { cwd: wanted, input: patch });
    await world.artel(["fork", "r1", "--at", String(at), "--id", `restored-${at}`, "--restore", restored]);
    expect(readAll(restored), `restored at ${at}`).toEqual(readAll(wanted));
    expect((await gateway.post("/v1/runs/r1/fork", { at, id: `served-${at}` })).status).toBe(201);
    const photo = `${existsSync(join(wanted, "server")) ? "server" : "backend"}/uploads/photo`;
    const served = readAll(join(gateway.workspaces, `served-${at}`));
    expect(served, `served at ${at}`).toEqual({ ...readAll(wanted), [photo]: "photo" });
  }
});

test("a restored fork has what an unfinished task had written, with its modes, and needs no repository", async () => {
  const coder = byTurn(bash('echo key > key; chmod 600 key; ln -s "$PWD/key" link'), bash("rm key"), say("Done."));
  const world = await scene({ roles: { coder: { tools: ["bash"] } } }, { coder });
  world.write("given", "Given.");
  repository(world.workspace);
  await world.run();
  const at = (await world.events()).find(({ type }) => type === "tool.completed")?.seq;
  const folder = join(world.root, "then");
  const fork = (exit: number, id: string, to: string) =>
    world.artel(["fork", "r1", "--at", String(at), "--id", id, "--restore", to], exit);
  rmSync(join(world.workspace, ".git"), { recursive: true });
  await fork(0, "r2", folder);
  writeFileSync(join(world.workspace, "key"), "The original's.");
  expect([readFileSync(join(folder, "link"), "utf8"), statSync(join(folder, "key")).mode & 0o777]).toEqual([
    "key\n",
    0o600,
  ]);
  rmSync(join(world.data, "snapshots"), { recursive: true });
  expect((await fork(2, "r3", join(world.root, "lost"))).stderr).toContain("is not in");
  expect(existsSync(join(world.root, "lost"))).toBe(false);
});

test("for a stored run, the last snapshot before any recorded change serves", async () => {
  const plan = [
    { id: "a", role: "coder" },
    { id: "b", role: "coder", needs: ["a"] },
  ];
  const world = await scene({ plan, roles: { coder: { tools: ["bash"] } } }, { coder: say("Done.") });
  await world.run();
  const events = await world.events();
  // As the last release recorded them.
  for (const { data } of events) for (const key of ["snapshot", "snapshotFollows"]) delete data[key];
  const marks = events.filter(({ type }) => type === "workspace.acquired" || type === "task.completed");
  for (const [index, { data }] of marks.entries()) Object.assign(data, { snapshot: `tree ${index}` });
  const served = (steps) => [0, ...marks.map(({ seq }) => seq)].map((at) => pointAt(events, at, steps).snapshot);
  expect(served([])).toEqual(["tree 0", "tree 0", "tree 1", "tree 2", "tree 3"]);
  expect(served([{ task: "b", seq: marks[2].seq + 1, changes: [] }]).at(-1)).toBe("tree 2");
});
