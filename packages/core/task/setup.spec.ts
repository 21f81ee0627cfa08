import { expect, test } from "vitest";
import { Decider, effectsOf, forkRun, summarize } from "../index.ts";
import { step, story, tool } from "../story.fixture.ts";

/** The log of a run on a server, up to where its task asks for the workspace. */
function beforeSetup() {
  const roles = { worker: { tools: ["install"] } };
  const { log, env } = story({ plan: [step("a")], setup: "install", roles, tools: { install: tool("idempotent") } });
  Object.assign(log[0]?.data ?? {}, { fresh: true });
  return { log: log.slice(0, log.findIndex(({ type }) => type === "task.waiting") + 1), env };
}

test("a fork in a folder that was made for its parent still has that set up", () => {
  const { log, env } = beforeSetup();
  const isFresh = (workspace?: string) =>
    new Decider(forkRun(log, { from: "r", at: 2, id: "f", workspace }, env).events).state.context.isFresh;
  expect([isFresh(), isFresh("/elsewhere")]).toEqual([true, false]);
});

test("a question about the sandbox is released if setup succeeds without its answer", () => {
  const { log, env } = beforeSetup();
  const acquiring = ({ state }: Decider) => effectsOf(state, state.steps[0])[0];
  const first = new Decider(log);
  const held = { status: "held", topic: "unconfined", text: "No sandbox." } as const;
  const [asked] = first.accept({ type: "setUp", tool: "install", effect: acquiring(first), result: held }, env);
  const next = new Decider([...log, asked]);
  expect(summarize(next.state).questions).toHaveLength(1);
  next.accept({ type: "acquired", effect: acquiring(next) }, env);
  next.settle(env);
  expect(summarize(next.state).questions).toEqual([]);
});
