import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { openArtel } from "../../packages/sdk/index.ts";
import { byTurn, call, say } from "../support/model-server.ts";
import { scene } from "../support/scene.ts";
import { startGateway, TOKEN } from "./gateway.fixture.ts";

const TEAM = { roles: { agent: { tools: ["write_file"] } } };
const put = (path: string) => call("write_file", { path, content: "Text.\n" });
const agent = () => byTurn(put("a.txt"), say("Wrote one."), say("It is short."), put("b.txt"), say("Wrote two."));

test("the command prints an answer or a follow-up's result, and `undo --last` takes back only the follow-up", async () => {
  const world = await scene(TEAM, { agent: agent() });
  await world.run();
  expect((await world.artel(["say", "r1", "Why that name?"])).stdout).toBe("It is short.\n");
  expect(JSON.parse((await world.artel(["show", "r1", "--json"])).stdout).output).toBe("Wrote one.");
  expect((await world.artel(["say", "r1", "Add a second."])).stdout).toBe("Wrote two.\n");
  await world.artel(["undo", "r1", "--last"]);
  expect(readdirSync(world.workspace)).toEqual(["a.txt"]);
});

test("the library gets the reply from a server", async () => {
  const world = await scene(TEAM, { agent: agent() });
  const gateway = await startGateway(world);
  const artel = await openArtel({ server: gateway.url, token: TOKEN });
  await artel.run({ id: "r1", team: "team", request: "Write." });
  const { output, messages } = await artel.say("r1", "Why that name?");
  await artel.close();
  expect(output).toBe("Wrote one.");
  expect(messages).toEqual([
    { from: "person", text: "Why that name?" },
    { from: "agent", text: "It is short." },
  ]);
});
