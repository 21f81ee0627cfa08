import type { Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import type { Agent } from "../kinds/agent/context.ts";
import type { Task } from "../state/task.ts";
import { quote, shortList } from "../text.ts";
import { findTool } from "../toolset/look-up.ts";
import type { Detector } from "./detector.ts";
import type { EndedCall } from "./ended-call.ts";

/** One or two are slips, which the refusal mends. */
const MIN_TURNS = 3;

const findingOf = (task: Task, calls: readonly EndedCall[]): Finding => ({
  kind: "overstepped",
  task: task.id,
  seqs: calls.map(({ seq }) => seq),
  text: `${task.id} kept calling tools that it was not offered: ${shortList(calls.map(({ name }) => quote(name)))}`,
  remedy: `Give the role "${task.role}" the tools that its task needs, or say in its instructions whose job that is.`,
});

export const overstepped: Detector = (state) => {
  const refused = new Map<Task, EndedCall[]>();
  return {
    see(_, task, call) {
      if (call?.status !== "refused" || task.role === undefined) return;
      const agent = task as Agent;
      // The name in a reply that was cut off may be only half of one.
      if (agent.context.reply?.finish === "length" || findTool(agent.kind.offers(state, agent), call.name)) return;
      kept(refused, task, (): EndedCall[] => []).push(call);
    },
    findings: () =>
      [...refused]
        .filter(([, calls]) => new Set(calls.map(({ turn }) => turn)).size >= MIN_TURNS)
        .map(([task, calls]) => findingOf(task, calls)),
  };
};
