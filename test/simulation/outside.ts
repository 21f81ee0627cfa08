import { PERMISSION } from "../../packages/core/toolset/builtins.ts";
import type { Agents } from "../../packages/runtime/ports.ts";
import type { Team } from "../../schemas/team.ts";
import { check } from "./check.ts";
import type { Dice } from "./dice.ts";
import { erraticReply } from "./erratic-model.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

/** One role is played by another program. */
export function withOutsider(team: Team): Team {
  const { cid } = team.roles;
  const played = { ...cid, model: "acp/x", fallback: undefined, agent: { command: ["x"], approval: true } };
  return { ...team, roles: { ...team.roles, cid: { ...played, workspace: cid.workspace ?? "exclusive" } } } as Team;
}

/** Agents that are as erratic as the model, ask for permission, and sometimes cannot load their session. */
export function simulatedAgents(world: World, process: Process, dice: Dice, request: string): Agents {
  return {
    leave: async () => {},
    async turn({ work, report, signal }) {
      const { session, prompt, tools, speaker } = work;
      await process.later(() => {}, signal);
      if (signal.aborted) return { kind: "fatal", message: "Aborted." };
      if (!session || dice.chance(0.05)) return { kind: "opened", session: `session-${dice.below(2 ** 30)}` };
      world.watch(() => {
        const isKnown = world.log.some(({ type, data }) => type === "agent.opened" && data.session === session);
        check(isKnown, "write-ahead", `"${speaker}" was prompted in a session that the log lacks`);
        check(prompt !== "", "prompts", "an outside agent is prompted with nothing");
        const isBriefed = world.family.briefed.has(session) || prompt.includes(request);
        check(isBriefed, "prompts", "a new session is not given the brief");
      });
      world.family.briefed.add(session);
      if (dice.chance(0.2)) report({ type: "accepted", session, remoteTask: "remote" });
      if (dice.chance(0.1)) report({ type: "released" });
      if (dice.chance(0.3)) report({ type: "acted", action: { id: "t", title: "Edit", status: "completed" } });
      if (dice.chance(0.2)) report({ type: "spent", dollars: dice.below(5) });
      if (dice.chance(0.1))
        return {
          kind: "reply",
          text: "",
          calls: [{ name: PERMISSION, arguments: '{"title":"Edit"}' }],
          finish: "stop",
        };
      const messages = [{ seq: 1, role: "user", content: [{ type: "text", text: prompt }] }];
      const ending = /"verdict"/.test(prompt) ? [{ name: "review", description: "", parameters: {} }] : [];
      const outcome = erraticReply({ system: "", messages, tools: [...tools, ...ending] } as never, dice);
      return outcome.kind === "reply" ? { ...outcome, calls: outcome.calls.slice(0, 1) } : outcome;
    },
  };
}
