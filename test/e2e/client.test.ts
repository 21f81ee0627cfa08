import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type Artel, loadTeam, openArtel } from "../../packages/sdk/index.ts";
import { byTurn, call, say, scene, shellTool } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const idsOf = async (runs: ReturnType<Artel["list"]>) => {
  const ids: string[] = [];
  for await (const { id } of runs) ids.push(id);
  return ids;
};

test.each(["a data folder", "a server"])("the client's methods work alike on %s", async (where) => {
  const world = await scene(
    {},
    {
      agent: ({ text }) =>
        text.includes("Ask") ? byTurn(call("ask_user", { question: "So?" }), say("Asked.")) : say("Done."),
    },
  );
  const providers = { mine: { api: "openai-chat", baseUrl: world.env.OPENAI_BASE_URL } };
  world.writeTeam({ providers, roles: { agent: { model: "mine/agent", tools: ["ask_user"] } } });
  const artel = await openArtel(
    where === "a server"
      ? { server: (await startGateway(world)).url, token: TOKEN }
      : { data: world.data, teams: [await loadTeam(world.teamFile)] },
  );
  onTestFinished(() => artel.close());
  const place = where === "a server" ? {} : { workspace: world.workspace };
  const start = (id: string, request: string, tenant: string) =>
    artel.start({ team: "team", id, request, context: { tenant }, ...place });

  await start("r1", "Mend the teapot.", "acme");
  await start("r2", "Ask about mending the crème brûlée.", "acme inc");
  expect(await artel.wait("r1")).toMatchObject({ output: "Done.", context: { tenant: "acme" } });
  const { questions } = await artel.wait("r2");
  expect(await idsOf(artel.list())).toEqual(["r2", "r1"]);
  expect(await idsOf(artel.list({ context: { tenant: "acme" } }))).toEqual(["r1"]);
  expect(await idsOf(artel.list({ team: "team", status: "waiting", q: "BRÛLÉE" }))).toEqual(["r2"]);
  expect(await idsOf(artel.list({ q: "mend" }))).toEqual(["r2", "r1"]);
  expect(await idsOf(artel.list({ q: '" OR *', team: "other" }))).toEqual([]);
  await expect(start("r1", "Mend the teapot.", "other")).rejects.toMatchObject({ code: "conflict" });

  await artel.answer("r2", questions[0]?.id ?? "", "Yes.");
  expect((await artel.wait("r2")).output).toBe("Asked.");
  await artel.rework("r1", (await artel.show("r1")).tasks[0]?.id ?? "", "Again.");
  expect((await artel.wait("r1")).tasks[0]?.attempts).toBe(2);
  await artel.fork("r1", { at: 2, id: "r3" });
  expect(await artel.resume("r3")).toMatchObject({ status: "completed", context: { tenant: "acme" } });
  await artel.delete("r1");
  expect(await idsOf(artel.list({ q: "teapot" }))).toEqual(["r3"]);
  await expect(artel.show("r1")).rejects.toMatchObject({
    code: "not_found",
    message: expect.stringContaining("artel.list()"),
  });
});

test("the command line gives a context to tools, and filters by it", async () => {
  const world = await scene(
    { plan: [{ id: "say", tool: "say" }], tools: { say: shellTool("echo $ARTEL_CONTEXT") } },
    {},
  );
  const { stdout } = await world.artel([...world.runArgs(), "--context", "tenant=a=b"]);
  expect(JSON.parse(JSON.parse(stdout).output)).toEqual({ tenant: "a=b" });
  await world.run(0, "r2");
  const listed = await world.artel(["runs", "--context", "tenant=a=b", "--status", "completed", "--json"]);
  expect(JSON.parse(listed.stdout)).toMatchObject([{ id: "r1" }]);
  expect((await world.artel([...world.runArgs("r3"), "--context", "tenant"], 2)).stderr).toContain("tenant=acme");
});

test("-t takes a module, and says what is wrong with one", async () => {
  const world = await scene({}, { agent: say("Done.") });
  const file = join(world.root, "sum.team.mjs");
  const from = (name: string) => new URL(`../../${name}/index.js`, import.meta.url);
  writeFileSync(
    file,
    `import { defineTeam, defineTool } from "${from("dist/packages/sdk")}";
    import { z } from "${from("node_modules/zod")}";
    const sum = defineTool({ description: "Adds.", parameters: z.object({}), run: () => 1 + 2 });
    export default defineTeam({ name: "sum", tools: { sum }, plan: [{ id: "sum", tool: "sum" }] });`,
  );
  expect((await world.artel(["run", "Add.", "-t", file])).stdout.trim()).toBe("3");
  writeFileSync(file, "export default { name: 'sum' };");
  expect((await world.artel(["check", "-t", file], 2)).stderr).toContain("export default defineTeam");
});

test("inputs, outputs and events are typed from the zod schemas", () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node".split(
    " ",
  );
  const { stdout, status } = spawnSync(
    process.execPath,
    ["node_modules/typescript/bin/tsc", ...flags, "test/types/client.ts"],
    { encoding: "utf8" },
  );
  expect([stdout, status]).toEqual(["", 0]);
});
