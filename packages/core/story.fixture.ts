import type { Command } from "../../schemas/commands.ts";
import type { Event, EventType } from "../../schemas/events.ts";
import type { Team } from "../../schemas/team.ts";
import { TeamFile } from "../../schemas/team-file.ts";
import { validate } from "../runtime/json-schema.ts";
import { matchLines } from "../runtime/match-lines.ts";
import { digest } from "../runtime/rule-env.ts";
import {
  Decider,
  type Effect,
  type Equipment,
  effectsOf,
  firstEvent,
  forkRun,
  type Input,
  type ModelOutcome,
  resolveTeam,
  stepOfChildRun,
  summarize,
  type ToolOutcome,
  textOf,
  wakeMs,
} from "./index.ts";
import type { Agent } from "./kinds/agent/context.ts";
import { modelRequest } from "./kinds/agent/prompt/request.ts";

type Order = Command extends infer Each ? (Each extends Command ? Omit<Each, "id" | "run"> : never) : never;
type Call = [name: string, args?: unknown];

/** `teams` has the files of those that its steps name. */
export function teamOf({ teams, ...file }: { teams?: Record<string, object> }): Team {
  const team = resolveTeam(TeamFile.parse({ name: "team", model: "openai/m", ...file }));
  const children = Object.entries(teams ?? {}).map(([name, child]) => [name, teamOf({ ...child, name } as object)]);
  return teams ? { ...team, teams: Object.fromEntries(children) } : team;
}
export const step = (id: string, rest = {}) => ({ id, role: "worker", task: `Do ${id}.`, ...rest });
export const tool = (effect = "once", rest = {}) => ({ command: ["tool"], effect, ...rest });

/** A run with no runtime: a spec plays the outside world, and reads the events. The workspace is always granted. */
export function story(file: object, brief: { request?: string; constraints?: string[]; context?: object } = {}) {
  const start = {
    type: "start",
    id: "c0",
    run: "r",
    request: "The request.",
    constraints: [],
    workspace: "/w",
  } as const;
  return storyFrom([firstEvent({ ...start, constraints: [], ...brief, team: teamOf(file) }, newEnv())]);
}

const newEnv = (random = 0.5) => ({ nowMs: 0, random: () => random, validate, matchLines, digest, isService: false });

/** A fork that is cut after the event `at`. It has yet to be resumed. */
export const forkOf = ({ log }: { log: Event[] }, at = log.length, team?: object) =>
  storyFrom(forkRun(log, { from: "parent", at, id: "r", team: team && teamOf(team) }, newEnv(1 / (at + 2))).events);

const isCall = ({ kind }: Effect) => kind === "tool";

function storyFrom(log: Event[]) {
  const env = newEnv();
  let decider = new Decider(log);

  const effects = () => [...decider.state.tasks.values()].flatMap((task) => effectsOf(decider.state, task));
  const effect = (task: string, kind: Effect["kind"]) => {
    const found = effects().find((each) => each.task === task && each.kind === kind);
    if (!found) throw new Error(`"${task}" awaits no ${kind}, but ${JSON.stringify(effects())}`);
    return found;
  };
  const taskOf = (id: string) => decider.state.tasks.get(id);

  /** What a task finds there when it is prepared. A spec supplies tools and playbooks itself. */
  const workspace: Pick<Equipment, "files" | "diff"> = {};
  /** By task, why its files cannot be handed in. */
  const brokenLandings = new Map<string, string>();
  function wantsOnlyFiles(id: string) {
    const task = taskOf(id);
    const { playbook, tools = [task?.step.tool ?? ""] } = (task && decider.state.roleOf(task)) ?? {};
    return !playbook && !tools.some((name) => name === "save_script" || name.includes("."));
  }

  /** Returns the events that follow from the input. */
  function when(input: Input) {
    const before = log.length;
    log.push(...decider.accept(input, env), ...decider.settle(env));
    const next = effects().find(
      ({ kind, task }) => kind === "land" || (kind === "acquire" && !taskOf(task)?.context.hasWorkspace),
    );
    const message = next?.kind === "land" ? brokenLandings.get(next.task) : undefined;
    if (next && message) when({ type: "broke", effect: next, message });
    else if (next)
      when(next.kind === "land" ? { type: "landed", effect: next, landing: {} } : { type: "acquired", effect: next });
    const preparing = effects().find(({ kind, task }) => kind === "prepare" && wantsOnlyFiles(task));
    if (preparing) when({ type: "equipped", effect: preparing, equipment: { tools: [], ...workspace } });
    return log.slice(before);
  }
  const model = (task: string, result: ModelOutcome) => when({ type: "model", effect: effect(task, "model"), result });
  const reply = (task: string, rest: object) =>
    model(task, {
      kind: "reply",
      text: "",
      calls: [],
      finish: "stop",
      usage: { inputTokens: 100, outputTokens: 10 },
      ...rest,
    });
  const order = (command: Order) => when({ ...command, id: `c${log.length}`, run: "r" } as Command);
  const request = (id: string) => {
    const task = taskOf(id);
    const role = task && decider.state.roleOf(task);
    if (!task || !role) throw new Error(`"${id}" is no agent.`);
    return modelRequest(decider.state, task as Agent, role);
  };
  when({ type: "recover" });

  return {
    ...{ log, when, effect, effects, model, reply, order, request, env, workspace, brokenLandings },
    /** The commands come in one batch. */
    orderAtOnce(...commands: Order[]) {
      for (const command of commands.slice(0, -1))
        log.push(...decider.accept({ ...command, id: `c${log.length}`, run: "r" } as Command, env));
      return order(commands.at(-1) as Order);
    },
    says: (task: string, text: string) => reply(task, { text }),
    calls: (task: string, ...calls: Call[]) =>
      reply(task, {
        calls: calls.map(([name, args = {}]) => ({
          name,
          arguments: typeof args === "string" ? args : JSON.stringify(args),
        })),
      }),
    toolReturns: (task: string, result: ToolOutcome = { status: "ok", output: "Done." }) =>
      when({ type: "tool", effect: effect(task, "tool"), result }),
    person: (given: { text: string } | { approve: boolean; reason?: string; always?: boolean }) =>
      order({ type: "reply", question: summarize(decider.state).questions[0]?.id ?? "", reply: given }),
    /** Moves the time on to the end of the next wait. */
    waitsOut() {
      env.nowMs = wakeMs(decider.state, env.nowMs);
      return when({ type: "wake" });
    },
    crash() {
      decider = new Decider(log);
      return when({ type: "recover" });
    },
    summary: () => summarize(decider.state),
    child: (id = "r.child-1") => summarize(decider.state, stepOfChildRun(decider.state, id)),
    /** The tools that have been called, in order. */
    called: () => log.flatMap(({ type, data }) => (type === "tool.started" ? data.tool : [])),
    /** Has every call succeed, until none is running. */
    toolsSucceed() {
      for (let next = effects().find(isCall); next; next = effects().find(isCall))
        when({ type: "tool", effect: next, result: { status: "ok", output: `Done by ${next.task}.` } });
    },
    statuses: () => Object.fromEntries(summarize(decider.state).tasks.map(({ id, status }) => [id, status])),
    /** The tasks whose model is being called. */
    thinking: () => effects().flatMap(({ kind, task }) => (kind === "model" ? task : [])),
    prompt: (task: string) => request(task).messages.map(textOf).join("\n"),
    /** What the agent has been told since its last reply. */
    news(task: string) {
      const { messages } = request(task);
      return messages
        .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
        .map(textOf)
        .join("\n");
    },
    tools: (task: string) => request(task).tools.map(({ name }) => name),
    all: <Type extends EventType>(type: Type) =>
      log.filter((event): event is Event<Type> & Event => event.type === type) as Event<Type>[],
  };
}

export const types = (events: Event[]) => events.map(({ type, task }) => (task ? `${type} ${task}` : type));
