import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { jsonLines, say, scene } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const ASKING = {
  plan: [
    { id: "ask", ask: "Go on?" },
    { id: "work", role: "agent", needs: ["ask"] },
  ],
};

async function exported() {
  const world = await scene(ASKING, { agent: say("Done.") });
  const { questions } = await world.run(3);
  const save = (content: string | Buffer) => {
    writeFileSync(join(world.root, "r1.jsonl"), content);
    return join(world.root, "r1.jsonl");
  };
  return { world, save, question: questions[0]?.id ?? "", log: (await world.artel(["log", "r1"])).stdout };
}

test("a waiting run moves to another data folder, as PowerShell saved it, and goes on there", async () => {
  const { world, save, question, log } = await exported();
  const there = (exit: number, ...args: string[]) => world.artel([...args, "--data", join(world.root, "other")], exit);
  expect((await there(2, "import", save(log.slice(0, -20)))).stderr).toMatch(
    /Nothing was imported.*line \d+.*cut short/,
  );
  const file = save(Buffer.from(`\ufeff${log.replaceAll("\n", "\r\n")}`, "utf16le"));
  expect((await there(0, "import", file)).stderr).toContain("The original can still act");
  expect((await there(2, "import", file)).stderr).toContain("run r1 exists");
  expect((await there(0, "log", "r1")).stdout).toBe(log);
  await there(0, "answer", "r1", question, "Yes.");
  expect((await there(0, "resume", "r1")).stdout).toContain("Done.");
});

test("a server gives an imported run its own team and a fresh workspace, in every event", async () => {
  const { world, save, question, log } = await exported();
  const { url, post, get, reaches } = await startGateway(world, { env: { ARTEL_DATA: join(world.root, "other") } });
  const events = jsonLines(log);
  const refused = [
    events.slice(1),
    [events[0], ...events.slice(2)],
    events.map((event) => ({ ...event, run: "../up" })),
    [7],
  ];
  for (const each of refused) expect((await post("/v1/runs/import", { events: each })).status).toBe(400);

  const file = save(log.replace("Be the agent.", "Smuggled."));
  await world.artel(["import", file, "--server", url], 0, { ARTEL_TOKEN: TOKEN });
  const kept = await (await get("/v1/runs/r1/log")).text();
  expect(["Smuggled.", `"${world.workspace}"`, "Be the agent."].map((text) => kept.includes(text))).toEqual([
    false,
    false,
    true,
  ]);
  expect((await post("/v1/runs/import", { events })).status).toBe(409);
  expect((await post(`/v1/runs/r1/questions/${question}`, { text: "Yes." })).status).toBe(404);
  await post("/v1/runs/r1/resume", {});
  await post(`/v1/runs/r1/questions/${(await reaches("waiting")).questions[0].id}`, { text: "Yes." });
  expect((await reaches("completed")).output).toBe("Done.");
});
