import { splitModelName } from "../../../../../schemas/names.ts";
import type { Role } from "../../../../../schemas/types.ts";
import { termsOf } from "../../../state/batches.ts";
import type { Message, ModelRequest, ToolOffer } from "../../../state/model-request.ts";
import type { Run } from "../../../state/run.ts";
import { lastEntry } from "../../../state/transcript.ts";
import { WEB_SEARCH, wantsWebSearch } from "../../../toolset/web-search.ts";
import type { Agent } from "../context.ts";
import { owesApproach, shownTools } from "../rights.ts";
import { cachingOf } from "./caching.ts";
import { conversationOf } from "./conversation.ts";
import { deferralOf, wrapped } from "./deferred.ts";
import { offerOf } from "./offers.ts";
import { summaryQuestion } from "./summary.ts";
import { systemPrompt } from "./system.ts";
import { estimateTokens, sumTokens } from "./tokens.ts";

function toolsOf(state: Run, task: Agent, role: Role): ToolOffer[] {
  const deferral = deferralOf(state, task);
  const tools = shownTools(state, task, role).filter(({ name }) => !deferral?.tools.has(name));
  return [...tools.map((tool) => offerOf(tool, role, state, task)), ...(deferral?.offers ?? [])];
}

export function editedSeqOf({ context: { transcript, compaction, playbook } }: Agent): number {
  const stepSeq =
    playbook && lastEntry(transcript, "result", ({ tool, status }) => tool === "step_done" && status === "ok")?.seq;
  return Math.max(compaction?.seq ?? 0, stepSeq ?? 0);
}

export const requestTokens = (state: Run, task: Agent, role: Role): number =>
  estimateTokens(systemPrompt(state, task, role)) +
  sumTokens(toolsOf(state, task, role)) +
  conversationOf(state, task).tokens;

/** A summary is asked for at the end of what the service has cached. */
function messagesOf(state: Run, task: Agent, role: Role): readonly Message[] {
  const deferral = deferralOf(state, task);
  const shown = conversationOf(state, task).messages;
  const messages = deferral ? shown.map((message) => wrapped(message, deferral)) : shown;
  const { summaryOf, enteredSeq } = task.context;
  if (summaryOf === undefined) return messages;
  return [...messages.filter(({ seq }) => seq <= summaryOf), summaryQuestion(role, enteredSeq)];
}

export function modelRequest(state: Run, task: Agent, role: Role): ModelRequest {
  const tools = toolsOf(state, task, role);
  // A saved script may have the name, and services refuse two tools of one name.
  const maySearch =
    wantsWebSearch(state.teamOf(task), role) &&
    !owesApproach(task, role) &&
    !tools.some(({ name }) => name === WEB_SEARCH);
  const { provider, model } = splitModelName(role.model);
  return {
    provider,
    model,
    system: systemPrompt(state, task, role),
    messages: messagesOf(state, task, role),
    tools,
    ...(maySearch && { webSearch: true }),
    maxOutputTokens: task.context.outputCap ?? role.maxOutputTokens,
    contextTokens: role.contextTokens,
    temperature: role.temperature,
    effort: role.effort,
    tier: termsOf(task, role).tier,
    caching: cachingOf(state, task, role),
    editedSeq: editedSeqOf(task),
  };
}
