import { expect, test } from "vitest";
import { Decider, effectsOf, forkRun, summarize } from "../index.ts";
import { step, story, teamOf, tool } from "../story.fixture.ts";

const roles = { worker: { tools: ["install"] } };
const TEAM = { plan: [step("a")], setup: "install", roles, tools: { install: tool("idempotent") } };

/** The log of a run on a server, up to where its task asks for the workspace. */
function beforeSetup() {
  const { log, env } = story(TEAM);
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

test("a question about the sandbox can be answered while a change of team has its task prepared anew", () => {
  const { log, env } = beforeSetup();
  const run = new Decider(log);
  const [effect] = effectsOf(run.state, run.state.steps[0]);
  const held = { status: "held", topic: "unconfined", text: "No sandbox." } as const;
  run.accept({ type: "setUp", tool: "install", effect, result: held }, env);
  const team = teamOf({ ...TEAM, roles: { worker: { tools: ["install", "save_script"] } } } as object);
  run.accept({ type: "resume", id: "c1", run: "r", team }, env);
  expect(run.settle(env).at(-1)?.type).toBe("task.preparing");
  const question = summarize(run.state).questions[0]?.id ?? "";
  run.accept({ type: "reply", id: "c2", run: "r", question, reply: { approve: true } }, env);
  expect(run.state.context.unconfined).toBe(true);
});
