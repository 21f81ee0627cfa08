import { join } from "node:path";
import { expect, test } from "vitest";
import { repository } from "../support/repository.ts";
import { byTurn, call, say, scene } from "../support/scene.ts";

test("on a branch, an agent gets the top's instructions, and a subfolder's once it reads or changes a file there", async () => {
  const model = byTurn(
    call("read_file", { path: "pay/total.js" }),
    call("bash", { command: "echo 1 > ship/rate.js; echo 1 > pay/total.js" }),
    say("Done."),
  );
  const { write, workspace, env, artel, requests } = await scene({}, { model });
  env.ARTEL_MODEL = "openai/model";
  write("CLAUDE.md", "USE-PNPM");
  write("app/pay/AGENTS.md", "WHOLE-CENTS");
  write("app/pay/total.js", "0\n");
  write("app/ship/CLAUDE.md", "WHOLE-GRAMS");
  write("team.yaml", "name: t\nlead: a\nsandbox: none\nroles: { a: { tools: [read_file, bash] } }\n");
  repository(workspace);
  await artel(["run", "Mend it.", "-t", "team.yaml", "--workspace", join(workspace, "app"), "--branch", "mend"]);
  expect(requests().map(({ text }) => text.match(/USE-PNPM|WHOLE-\w+/g))).toEqual([
    ["USE-PNPM"],
    ["USE-PNPM", "WHOLE-CENTS"],
    ["USE-PNPM", "WHOLE-CENTS", "WHOLE-GRAMS"],
  ]);
});
