import { stepNote } from "../../prompts/notes.ts";
import type { StepKind } from "../../state/kind.ts";
import { textOf } from "../../state/model-request.ts";
import { choices, quote } from "../../text.ts";
import { USUAL } from "../usual.ts";
import { agentChart } from "./chart.ts";
import type { Agent, AgentKind } from "./context.ts";
import { messageOf } from "./prompt/conversation.ts";
import { howToEnd } from "./prompt/system.ts";
import { listedTools, offers, whyWithheld } from "./rights.ts";
/** A role, played by a model. */
export const agent: StepKind & AgentKind = {
  ...USUAL,
  key: "role",
  ownKeys: ["task", "input"],
  chart: agentChart,
  icon: "agent",
  takesQuestions: true,
  listens: true,
  canBeTold: true,
  role: ({ role }) => role,
  doer: ({ role = "" }) => role,
  gist: ({ task }) => task,
  describe: ({ role, task = "" }) => `${role}: ${task}`,
  check: ({ id, role = "" }, { roles }) =>
    roles.includes(role)
      ? undefined
      : { path: ["role"], message: `Step "${id}" cannot use the role ${quote(role)}. ${choices(role, roles)}` },
  tools: listedTools,
  told(state, task: Agent, entry) {
    const { playbook } = task.context;
    if (entry.kind === "briefing") return () => textOf(messageOf(state, task, entry));
    return entry.kind === "step" && playbook ? () => stepNote(playbook, entry) : undefined;
  },
  offers,
  whyWithheld,
  howToEnd,
};
