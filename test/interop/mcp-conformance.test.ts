import { beforeAll, expect, test } from "vitest";
import { startGateway } from "../e2e/gateway.fixture.ts";
import { run } from "../model/downloads.ts";
import { say, scene } from "../support/scene.ts";
import { conformanceSuite } from "./clients.ts";

/** The others call the tools, prompts and resources of the suite's own sample server, or want what Artel does not offer. */
const SCENARIOS = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"];

let suite: Awaited<ReturnType<typeof conformanceSuite>>;
beforeAll(async () => {
  suite = await conformanceSuite();
});

test("a gateway passes the conformance scenarios that hold for any server of tools", async () => {
  const world = await scene({}, { agent: say("Done.") });
  // The suite sends no token.
  const { url } = await startGateway(world, { env: { ARTEL_TOKEN: "" } });
  for (const scenario of SCENARIOS) {
    const args = [suite.script, "server", "--url", `${url}/mcp`, "--scenario", scenario];
    const { stdout } = await run(suite.node, args, { cwd: world.root });
    expect(stdout, scenario).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
  }
});
