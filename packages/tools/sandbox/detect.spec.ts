import { expect, test } from "vitest";
import { bench } from "../tools.fixture.ts";

/** A machine whose PATH holds only a bubblewrap that the kernel refuses. */
function machine(sandbox, rest = {}) {
  const tools = { mark: { command: ["/bin/sh", "-c", ": > ran"], ...rest } };
  const world = bench({ sandbox, tools }, { env: ({ home }) => ({ PATH: home }) });
  world.write("../home/bwrap", "#!/bin/sh\necho 'No permission to make a namespace' >&2; exit 1", 0o755);
  return world;
}

test("where auto finds no sandbox, nothing runs until a person allows it", async () => {
  const { call, has } = machine("auto");
  const held = await call("mark");
  expect([held.status, held.topic, has("ran")]).toEqual(["held", "unconfined", false]);
  expect(held.text).toContain(
    "bubblewrap does not work (No permission to make a namespace), and docker is not installed",
  );
  expect([(await call("mark", {}, { mayRunUnconfined: true })).status, has("ran")]).toEqual(["ok", true]);
});

test.each(["bubblewrap", "docker"])("a team that names %s never runs without it", async (kind) => {
  const { call, has } = machine(kind);
  expect([await call("mark", {}, { mayRunUnconfined: true }), has("ran")]).toEqual([
    { status: "broken", output: expect.stringContaining(kind) },
    false,
  ]);
});

test("a command declared with sandbox: false needs none", async () => {
  expect((await machine("auto", { sandbox: false }).call("mark")).status).toBe("ok");
});
