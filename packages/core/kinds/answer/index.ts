import type { Event, Role, Tool } from "../../../../schemas/types.ts";
import { questionNote } from "../../prompts/notes.ts";
import type { AgentQuestion } from "../../state/agent-question.ts";
import { withResults } from "../../state/context.ts";
import type { RuleEnv } from "../../state/rule.ts";
import { event, type Move } from "../../state/rule.ts";
import type { Run } from "../../state/run.ts";
import { Task } from "../../state/task.ts";
import { chartOf, type Memory, outTo, type States, to, working } from "../../state/task-chart.ts";
import { extend } from "../../state/transcript.ts";
import { fail } from "../../task/stopping.ts";
import { builtinTool, servesSideTurns } from "../../toolset/builtins.ts";
import { acting, backingOff, judging, parked, ready, thinking } from "../agent/chart.ts";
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

function beginTurn(state: Run, task: Agent, role: Role, env: RuleEnv): Move {
  const isSpent = task.context.turns >= MAX_TURNS;
  return (
    task.kind.checkRight?.(state, task) ??
    hear(state, task) ??
    checkProgress(task, role) ??
    (isSpent ? fail(task, "turn_limit", `It used its ${MAX_TURNS} turns without a result.`) : undefined) ??
    callModel(state, task, role, env)
  );
}

function giveAnswer(state: Run, task: SideTurn): Move {
  const { id, asker } = task.context.question;
  return withText(state, task, (answer) => [event("message.answered", asker, { message: id, answer })]);
}

export const SIDE_TURN_STATES: States = {
  ready: ready(withRole(beginTurn)),
  thinking,
  backingOff,
  parked,
  acting: acting(),
  judging: judging(giveAnswer, { "message.answered": outTo("completed") }),
};

const onlyReads = (tool: Tool): boolean =>
  tool.kind === "builtin" ? servesSideTurns(tool.name) : tool.effect === "none" && !tool.approval;

/** A side turn: an agent answers another's question on a copy of its conversation, and its own work is not affected. */
export const sideTurnOf = (description: string, states: States, memory: Memory): AgentKind => ({
  ...agent,
  chart: chartOf(
    {
      description,
      states: {
        pending: { on: { "message.delivered": to("ready") } },
        working: working(states, { "message.undeliverable": outTo("failed") }),
        completed: {},
        failed: {},
      },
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

export const sideTurn: AgentKind = sideTurnOf("answer", SIDE_TURN_STATES, AGENT_MEMORY);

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
    included: from.included,
    fromSubfolders: from.fromSubfolders,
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
