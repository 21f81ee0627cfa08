import type { OutsideAgent } from "../../../schemas/team-file.ts";
import type { Team } from "../../../schemas/types.ts";
import type { Problem } from "./check-steps.ts";

/** Stands where a model's name would, in the log and in traces. */
export const labelOf = ({ command = [], a2a }: OutsideAgent): string =>
  a2a ? `a2a/${a2a.split("/")[2]}` : `acp/${command[0]?.split("/").at(-1)}`;

export function* checkAgents({ roles }: Team): Generator<Problem> {
  for (const [name, { agent, model, ...role }] of Object.entries(roles)) {
    if (!agent) continue;
    const path = ["roles", name];
    if ((agent.command === undefined) === (agent.a2a === undefined)) {
      yield { path: [...path, "agent"], message: 'An agent needs either "command" or "a2a".' };
      continue;
    }
    const others = agent.a2a ? (["env", "files", "approval"] as const) : (["tokenEnv"] as const);
    for (const key of others.filter((each) => agent[each] !== undefined))
      yield {
        path: [...path, "agent", key],
        message: `"${key}" is for an agent with "${agent.a2a ? "command" : "a2a"}". Remove it.`,
      };
    const ofModel = (["fallback", "temperature", "effort", "queue"] as const).filter((key) => role[key] !== undefined);
    for (const key of [...(model === labelOf(agent) ? [] : ["model"]), ...ofModel])
      yield { path: [...path, key], message: `A role with "agent" takes no "${key}". Remove it.` };
    for (const key of (["tools", "delegates"] as const).filter((each) => agent.a2a && role[each].length > 0))
      yield { path: [...path, key], message: `An A2A agent cannot call the team's tools. Remove "${key}".` };
    for (const place of Object.keys(agent.files ?? {}).filter((each) => /^$|^[/~]|(^|\/)\.\.?(\/|$)|\/$/.test(each)))
      yield {
        path: [...path, "agent", "files", place],
        message: "Name a file from the top of its home folder, such as .pi/agent/settings.json.",
      };
  }
}
