import type { Event, Role, Tool } from "../../../../schemas/types.ts";
import { questionNote } from "../../prompts/notes.ts";
import type { RunState } from "../../run/run-state.ts";
import { chartOf, type Memory, type States, workingStates } from "../../task/chart.ts";
import { withResults } from "../../task/context.ts";
import type { AgentQuestion } from "../../task/inbox.ts";
import type { RuleEnv } from "../../task/rule.ts";
import { event, type Move } from "../../task/rule.ts";
import { fail } from "../../task/stopping.ts";
import { Task } from "../../task/task.ts";
import { extend } from "../../task/transcript.ts";
import { builtinTool, servesSideTurns } from "../../toolset/builtins.ts";
import { TURN } from "../agent/chart.ts";
import { AGENT_MEMORY, type Agent, type AgentContext, type AgentKind, withRole } from "../agent/context.ts";
import { hear } from "../agent/delivery.ts";
import { agent } from "../agent/index.ts";
import { withText } from "../agent/judge.ts";
import { checkProgress } from "../agent/progress.ts";
import { workingTools } from "../agent/rights.ts";
import { callModel } from "../agent/turn.ts";

const MAX_TURNS = 5;

interface SideTurn extends Agent {
  readonly context: AgentContext & { readonly question: AgentQuestion };
}

function beginTurn(state: RunState, task: Agent, role: Role, env: RuleEnv): Move {
  const isSpent = task.context.turns >= MAX_TURNS;
  return (
    hear(state, task) ??
    checkProgress(task, role) ??
    (isSpent ? fail(task, "turn_limit", `It used its ${MAX_TURNS} turns without a result.`) : undefined) ??
    callModel(state, task, role, env)
  );
}

function giveAnswer(state: RunState, task: SideTurn): Move {
  const { id, asker } = task.context.question;
  return withText(state, task, (answer) => [event("message.answered", asker, { message: id, answer })]);
}

const STATES: States<SideTurn> = {
  ...TURN,
  ready: { ...TURN.ready, rule: withRole(beginTurn) },
  judging: { ...TURN.judging, on: { ...TURN.judging.on, "message.answered": "completed" }, rule: giveAnswer },
};

const onlyReads = (tool: Tool): boolean =>
  tool.kind === "builtin" ? servesSideTurns(tool.name) : tool.effect === "none" && !tool.approval;

/** A side turn: an agent answers another's question on a copy of its conversation, and its own work is not affected. */
export const sideTurnOf = (id: string, vary: (states: States) => States, memory: Memory): AgentKind => ({
  ...agent,
  chart: chartOf(
    id,
    {
      pending: { on: { "message.delivered": "ready" } },
      ...workingStates(vary(STATES), { "message.undeliverable": "failed" }),
      completed: { on: {} },
      failed: { on: {} },
    },
    memory,
  ),
  takesQuestions: false,
  takesWorkspace: false,
  title: ({ context }: SideTurn) => `Answer to ${context.question.asker.id}`,
  offers: (state, task) => [...workingTools(state, task).filter(onlyReads), builtinTool("give_up")],
  whyWithheld: () => "While you answer a question you can only read. Reply with the answer as text.",
  howToEnd: () => "For now, only answer the question that comes last, as text.",
  fail: ({ context: { question } }: SideTurn, { code, message }) => [
    event("message.undeliverable", question.asker, {
      message: question.id,
      reason: `it could not answer (${code}: ${message})`,
    }),
  ],
});

export const sideTurn: AgentKind = sideTurnOf("answer", (states) => states, AGENT_MEMORY);

/** It starts from the addressee's conversation as it stands, and then the question. */
export function openSideTurn(addressee: Task, question: AgentQuestion, { seq, at, task }: Event): Task {
  const from = addressee.context as AgentContext;
  const { compaction, equipment, playbook, stepsShown, stepsDone, closedThrough, approach, wasCut, isBlind, heardSeq } =
    from;
  const sofar = withResults(from.transcript, from.calls, seq, { status: "ok", output: "Still in progress." });
  const { kind = sideTurn, shared } = (addressee as Agent).kind.sideTurn?.(addressee as Agent) ?? {};
  const context: SideTurn["context"] = {
    ...AGENT_MEMORY.initial,
    ...shared,
    ...{
      compaction,
      equipment,
      playbook,
      stepsShown,
      stepsDone,
      closedThrough,
      approach,
      wasCut,
      isBlind,
      heardSeq,
      question,
    },
    transcript: extend(sofar, { kind: "note", seq, about: "question", text: questionNote(question) }),
    preparation: "started",
    attempts: 1,
    startedSeq: seq,
    workingSinceMs: Date.parse(at),
  };
  return new Task(kind, { ...addressee.step, taskId: task ?? question.id }, { parent: addressee }, context);
}
