import { execFileSync } from "node:child_process";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { canRun, needs } from "../support/needs.ts";
import { type Scene, scene, shellTool, until } from "../support/scene.ts";
import { returnTeam } from "./backup.fixture.ts";
import { startGateway } from "./gateway.fixture.ts";

const GUIDE = readFileSync(new URL("../../docs/operations.md", import.meta.url), "utf8");

/** With the guide's own commands. Returns the function that restores the copy. */
function backUp({ root, data }: Scene) {
  const [, script] = /```sh\n([^`]*\.backup[^`]*)```/.exec(GUIDE);
  const copy = join(root, "copy");
  execFileSync("sh", ["-ec", script], { env: { ...process.env, DATA: data, COPY: copy } });
  return () => {
    rmSync(data, { recursive: true });
    renameSync(copy, data);
  };
}

describe.runIf(needs("sqlite3", canRun("sqlite3", "-version")))(
  "a data folder that was copied while in use, and is restored",
  () => {
    test("has its waits as they stood, and repeats what came later, under the same key if it is idempotent", async () => {
      const { team, calls } = returnTeam();
      const world = await scene(team, {});
      const first = await startGateway(world);
      await first.start();
      const { waits } = await first.reaches("waiting");
      const restore = backUp(world);
      await first.post("/v1/runs/r1/send", { name: "parcel" });
      await first.reaches("completed");
      await first.process.kill();

      restore();
      expect(await world.show()).toMatchObject({ waits, effects: [{ tool: "label", outcome: "done" }] });
      const second = await startGateway(world);
      await second.post("/v1/runs/r1/send", { name: "parcel" });
      const { effects } = await second.reaches("completed");
      expect(calls().map(([tool]) => tool)).toEqual(["label", "refund", "mail", "refund", "mail"]);
      expect([calls()[1][1], calls()[3][1]]).toEqual([effects[1].key, effects[1].key]);
      expect(effects.map(({ tool }) => tool)).toEqual(["label", "refund", "mail"]);
    });

    test("asks about a `once` call that was in flight", async () => {
      const tools = { pay: shellTool("echo paid >> paid; while [ ! -e go ]; do sleep 0.1; done") };
      const world = await scene({ plan: [{ id: "pay", tool: "pay" }], tools }, {});
      world.write("paid", "");
      const owner = world.start(world.runArgs());
      await until(() => world.read("paid"));
      const restore = backUp(world);
      world.write("go", "");
      await owner.done;
      restore();
      expect(await world.resume(3)).toMatchObject({ effects: [{ outcome: "unknown" }], questions: [{ task: "pay" }] });
      expect(world.read("paid")).toBe("paid\n");
    });
  },
);
