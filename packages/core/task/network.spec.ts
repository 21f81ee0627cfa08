import { describe, expect, test } from "vitest";
import { forkOf, story } from "../story.fixture.ts";

const team = (rest = {}) => ({ lead: "agent", roles: { agent: { instructions: "Work.", tools: ["bash"] } }, ...rest });
const INSTALL = ["bash", { command: "npm install", network: true }] as [string, unknown];
const invocationOf = (run) => run.effect("agent", "tool").work(run.env).invocation;
const offered = (run) => Object.keys(run.request("agent").tools[0].parameters.properties);

function asking() {
  const run = story(team());
  run.calls("agent", INSTALL);
  return run;
}

describe("bash with the network", () => {
  test("waits for a person, whose yes is for that one call, even with always", () => {
    const run = asking();
    expect(offered(run)).toEqual(["command", "network"]);
    expect(run.summary().questions).toMatchObject([{ text: expect.stringMatching(/npm install.*any host/s) }]);
    expect(run.all("tool.started")).toEqual([]);
    run.person({ approve: true, always: true });
    expect(invocationOf(run).approval).toBeDefined();
    run.toolReturns("agent");
    run.calls("agent", ["bash", { command: "npm test" }]);
    expect(invocationOf(run).approval).toBeUndefined();
    run.toolReturns("agent");
    run.calls("agent", INSTALL);
    expect([run.summary().questions.length, run.summary().effects]).toEqual([1, []]);
  });

  test("a no leaves other commands alone", () => {
    const run = asking();
    run.person({ approve: false, reason: "Use what is there." });
    expect(run.news("agent")).toContain("Use what is there.");
    run.calls("agent", ["bash", { command: "ls" }]);
    expect(invocationOf(run).args).toEqual({ command: "ls" });
  });

  test("after a crash it is not made again, and a new call asks anew", () => {
    const run = asking();
    run.person({ approve: true });
    run.crash();
    expect(run.news("agent")).toContain("may or may not have taken effect");
    run.calls("agent", INSTALL);
    expect([run.all("tool.started").length, run.summary().questions.length]).toEqual([1, 1]);
  });

  test("a fork inherits no yes", () => {
    const run = asking();
    run.person({ approve: true });
    const fork = forkOf(run, run.all("person.replied")[0].seq);
    fork.order({ type: "resume" });
    expect([fork.all("tool.started").length, fork.summary().questions.length]).toEqual([0, 1]);
  });

  test.each(["none", { network: true }])("is neither offered nor asked about under the sandbox %j", (sandbox) => {
    const run = story(team({ sandbox }));
    expect(offered(run)).toEqual(["command"]);
    run.calls("agent", INSTALL);
    expect(run.all("tool.started")).toHaveLength(1);
  });
});
