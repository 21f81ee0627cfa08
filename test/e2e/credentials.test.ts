import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hasBubblewrap } from "../../packages/tools/tools.fixture.ts";
import { repository } from "../support/repository.ts";
import { byTurn, call, type Scene, say, scene, shellTool } from "../support/scene.ts";
import { startGateway } from "./gateway.fixture.ts";

/** `.npmrc` and `.netrc` are ignored, `prod.env` is only untracked, and `ci.env` is tracked. */
function fill({ write, workspace }: Scene) {
  write(".gitignore", ".npmrc\n.netrc\n");
  write("ci.env", "PLAIN\n");
  const git = repository(workspace);
  git("config", "http.extraheader", "SECRET");
  for (const path of [".npmrc", ".netrc", "prod.env"]) write(path, "SECRET\n");
  return git;
}

const toldTo = (world: Scene) => JSON.stringify(world.requests());

test.runIf(hasBubblewrap())(
  "in a worktree, setup gets the credentials that the team mounts and no others",
  async () => {
    const team = {
      sandbox: { kind: "bubblewrap", mounts: [".npmrc"] },
      setup: "install",
      tools: { install: shellTool("grep -q SECRET .npmrc && test ! -e .netrc && test ! -s prod.env") },
      roles: { agent: { tools: ["bash", "read_file"], workspace: "isolated" } },
    };
    const command = "git config --list; cat prod.env; echo mine > .netrc; git add -f .netrc; echo more >> ci.env";
    const agent = byTurn(call("bash", { command }), call("read_file", { path: ".npmrc" }), say("Done."));
    const world = await scene(team, { agent });
    fill(world);
    await world.run();
    expect(toldTo(world)).not.toContain("SECRET");
    expect([world.read(".netrc"), world.read("ci.env")]).toEqual(["SECRET\n", "PLAIN\nmore\n"]);
  },
);

test("a merge leaves credentials alone", async () => {
  const agent = byTurn(call("bash", { command: "echo more | tee -a prod.env ci.env" }), say("Done."));
  const world = await scene({ roles: { agent: { tools: ["bash"], workspace: "isolated" } } }, { agent });
  fill(world);
  await world.run();
  expect([world.read("prod.env"), world.read("ci.env")]).toEqual(["SECRET\n", "PLAIN\nmore\n"]);
});

test("credentials are in no review, no gateway's answer and no commit of a fork", async () => {
  const team = {
    tools: { edit: shellTool("echo more | tee -a prod.env ci.env") },
    plan: [
      { id: "edit", tool: "edit" },
      { id: "review", ask: "Good?", reviews: ["edit"] },
    ],
  };
  const world = await scene(team, { agent: say("Done.") });
  fill(world);
  await world.run(3);
  const log = JSON.stringify(await world.events());
  expect([log.includes("PLAIN"), log.includes("SECRET")]).toEqual([true, false]);

  const restored = join(world.root, "restored");
  const at = (await world.events()).length;
  await world.artel(["fork", "r1", "--at", String(at), "--id", "here", "--restore", restored]);
  expect(repository(restored)("ls-files")).toBe(".gitignore\nci.env");

  const gateway = await startGateway(world);
  const text = async (path: string) => (await gateway.get(`/v1/runs/${path}`)).text();
  expect(JSON.parse(await text("r1/files")).entries.map(({ name }) => name)).toEqual([".gitignore", "ci.env"]);
  expect((await gateway.get("/v1/runs/r1/files/prod.env")).status).toBe(404);
  expect(JSON.parse(await text("r1/changes")).files).toEqual([{ path: "ci.env", change: "changed" }]);
  writeFileSync(join(world.workspace, "prod.env"), "SECRET, and newer\n");
  expect((await gateway.post("/v1/runs/r1/fork", { at, id: "there" })).status).toBe(201);
  expect(JSON.parse(await text("there/files")).entries.map(({ name }) => name)).toEqual([".gitignore", "ci.env"]);
});

test("a role cannot include credentials", async () => {
  const world = await scene({ roles: { agent: { include: [".npmrc"] } } }, { agent: say("Done.") });
  fill(world);
  const { stdout } = await world.start(world.runArgs()).done;
  expect(stdout + JSON.stringify(await world.events())).toContain("may hold secrets");
  expect(toldTo(world)).not.toContain("SECRET");
});
