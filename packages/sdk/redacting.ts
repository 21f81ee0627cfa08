import { messageOf } from "../../schemas/errors.ts";
import type { Team } from "../../schemas/types.ts";
import type { ToolOutcome } from "../core/index.ts";
import { actsOutside } from "../core/team/guarded.ts";
import { parseArguments } from "../core/toolset/arguments.ts";
import { touchesWorkspace } from "../core/toolset/builtins.ts";
import { type FindRedact, type Redact, redactionOf, redactJson } from "../hosting/redaction.ts";
import type { Agents, Tools } from "../runtime/index.ts";
import type { AgentCall } from "../runtime/ports.ts";

// What comes back from outside is redacted in the process that asked, before that tells anyone.

/** An agent that wrote back a file which it had read redacted would damage it. */
const isFileTool = (name: string): boolean => name !== "bash" && touchesWorkspace(name);

/** The call has been made, so its outcome stands even if its words cannot be kept. */
const orWithheld =
  (redact: Redact): Redact =>
  (text) => {
    try {
      return redact(text);
    } catch (error) {
      return `(withheld: ${messageOf(error)})`;
    }
  };

function redactionIn(find: FindRedact, team: Team): Redact | undefined {
  const redact = redactionOf(find, team);
  return redact && orWithheld(redact);
}

function redactOutcome(outcome: ToolOutcome, redact: Redact): ToolOutcome {
  // A held call shows a person what the model has written.
  if (outcome.status === "held") return outcome;
  return outcome.status === "ok"
    ? { ...outcome, output: redactJson(outcome.output, redact) }
    : { ...outcome, output: redact(outcome.output) };
}

export const redactingTools = (tools: Tools, find: FindRedact): Tools => ({
  ...tools,
  async run(invocation, folder, signal) {
    const { tool, team } = invocation;
    let redact: Redact | undefined;
    try {
      redact = isFileTool(tool.name) ? undefined : redactionIn(find, team);
    } catch (error) {
      return { status: "unavailable", output: messageOf(error) };
    }
    if (!redact) return tools.run(invocation, folder, signal);
    // Output that is shown as it comes may be cut in the middle of what is to be removed.
    const outcome = await tools
      .run({ ...invocation, onOutput: undefined }, folder, signal)
      .catch((error): ToolOutcome => ({ status: actsOutside(tool) ? "unknown" : "broken", output: messageOf(error) }));
    return redactOutcome(outcome, redact);
  },
});

function redactNews(news: Parameters<AgentCall["report"]>[0], redact: Redact): typeof news {
  if (news.type !== "acted") return news;
  const { title, input, output } = news.action;
  const action = {
    ...news.action,
    title: redact(title),
    input: input && redact(input),
    output: output && redact(output),
  };
  return { ...news, action };
}

/** An outside agent has tools and data of its own. */
export const redactingAgents = (agents: Agents, find: FindRedact): Agents => ({
  leave: (stay) => agents.leave(stay),
  async turn(call) {
    const redact = redactionIn(find, call.work.team);
    if (!redact) return agents.turn(call);
    const ending = await agents.turn({
      ...call,
      onProgress: () => call.onProgress(""),
      report: (news) => call.report(redactNews(news, redact)),
    });
    if (ending.kind === "opened") return ending;
    if (ending.kind !== "reply") return { ...ending, message: redact(ending.message) };
    const calls = ending.calls.map((made) => ({ ...made, arguments: redactArguments(made.arguments, redact) }));
    return { ...ending, text: redact(ending.text), calls };
  },
});

function redactArguments(written: string, redact: Redact): string {
  const args = parseArguments(written);
  return args ? JSON.stringify(redactJson(args, redact)) : redact(written);
}
