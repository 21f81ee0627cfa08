import { expect, test } from "vitest";
import { TeamFile } from "../../schemas/team-file.ts";
import { Decider, effectsOf, firstEvent, type Input, resolveTeam, statusOf } from "../core/index.ts";
import { ruleEnvOf, systemClock } from "./index.ts";

const env = ruleEnvOf(systemClock);

/** Two checks in a server's workspace, whose setup finds no sandbox. */
function heldUp() {
  const tools = { install: { command: ["npm", "ci"] }, check: { command: ["npm", "test"], effect: "none" } };
  const plan = ["a", "b"].map((id) => ({ id, tool: "check" }));
  const team = resolveTeam(
    TeamFile.parse({
      name: "t",
      model: "openai/m",
      roles: { r: { instructions: "Work." } },
      setup: "install",
      tools,
      plan,
    }),
  );
  const start = {
    type: "start",
    id: "c",
    run: "r",
    request: "Go.",
    constraints: [],
    team,
    workspace: "/w",
    fresh: true,
  } as const;
  const decider = new Decider([firstEvent({ ...start, constraints: [] }, env)]);
  const { state } = decider;
  const when = (input: Input) => [decider.accept(input, env), decider.settle(env)];
  const claims = () => [...state.tasks.values()].flatMap((task) => effectsOf(state, task));
  const holdBack = () => {
    for (const effect of claims())
      when({ type: "setUp", tool: "install", effect, result: { status: "held", topic: "unconfined", text: "May I?" } });
  };
  when({ type: "recover" });
  holdBack();
  expect([statusOf(state), state.questions.size, claims()]).toEqual(["waiting", 1, []]);
  const reply = (approve: boolean) =>
    when({ type: "reply", id: "d", run: "r", question: [...state.questions.keys()][0] ?? "", reply: { approve } });
  return { state, claims, holdBack, reply };
}

test("without a sandbox, setup waits for one approval, which frees every task", () => {
  const { claims, reply } = heldUp();
  reply(true);
  expect(claims().map(({ kind, task }) => `${kind} ${task}`)).toEqual(["acquire a", "acquire b"]);
});

test("if the person denies it, the run fails with that cause", () => {
  const { state, holdBack, reply } = heldUp();
  reply(false);
  holdBack();
  expect(state.context.error).toEqual({ code: "workspace_error", message: expect.stringContaining("no sandbox") });
});
