import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { askingScene } from "../e2e/served-teams.fixture.ts";
import { run } from "../model/downloads.ts";
import { freePort, say, scene } from "../support/scene.ts";
import { pythonWithA2a } from "./clients.ts";

const CLIENT = fileURLToPath(new URL("a2a_client.py", import.meta.url));

let python: string;
beforeAll(async () => {
  python = await pythonWithA2a();
});

test("Python's SDK sends, subscribes, replies, streams, reads, cancels and lists", async () => {
  const { url } = await startGateway(await askingScene(), { command: ["serve", "--allow-replies"] });
  const { stdout } = await run(python, [CLIENT, `${url}/a2a/team`, TOKEN]);
  expect(JSON.parse(stdout)).toEqual({
    asked: "TASK_STATE_INPUT_REQUIRED",
    question: expect.stringContaining("Which colour?"),
    subscribed: "TASK_STATE_INPUT_REQUIRED",
    streamed: "TASK_STATE_COMPLETED",
    output: "Done.",
    cancelled: "TASK_STATE_CANCELED",
    listed: [true],
  });
});

test("an agent on Python's SDK plays a role, and asks a person", async () => {
  const port = await freePort();
  const server = spawn(python, [fileURLToPath(new URL("a2a_server.py", import.meta.url)), String(port)], {
    stdio: "inherit",
  });
  onTestFinished(() => void server.kill("SIGKILL"));
  // It is tried again until it is up.
  const legal = { model: undefined, agent: { a2a: `http://127.0.0.1:${port}` }, retries: 12, backoff: "200ms" };
  const world = await scene({ roles: { legal } }, { legal: say("") });
  const [question] = (await world.run(3)).questions;
  expect(question.text).toBe("Where?");
  await world.artel(["answer", "r1", question.id, "France."]);
  expect((await world.resume()).output).toBe("Lawful in France.");
});
