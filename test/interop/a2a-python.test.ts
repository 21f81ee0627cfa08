import { fileURLToPath } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { startGateway, TOKEN } from "../e2e/gateway.fixture.ts";
import { askingScene } from "../e2e/served-teams.fixture.ts";
import { run } from "../model/downloads.ts";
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
