import { randomUUID } from "node:crypto";
import type { RunState } from "../../../packages/core/index.ts";
import { questionToPerson } from "../../../packages/core/projections/reply.ts";
import { quote } from "../../../packages/core/text.ts";
import { ofOtherTeam } from "../../../packages/hosting/refusals.ts";
import { agentOf } from "../../../packages/hosting/reply.ts";
import { commandNameFor } from "../../../packages/runtime/rule-env.ts";
import { StartRequest } from "../../../schemas/api.ts";
import { ArtelError, hasCode } from "../../../schemas/errors.ts";
import { isSameJson } from "../../../schemas/json.ts";
import type { Context, Team } from "../../../schemas/types.ts";
import type { Permit } from "../access/permit.ts";
import type { Backend } from "../backend.ts";
import { BY_CALLER, type Origin, startRun } from "../start-run.ts";

export interface ChatMessage {
  readonly team: string;
  /** The chat's, and so the run's. */
  readonly run: string;
  /** The page's own id for it. */
  readonly id: string;
  readonly text: string;
  readonly context: Context | undefined;
  /** The person asks for another try at its reply. */
  readonly isRetry: boolean;
}

type Sender = Origin & { readonly permit: Permit };

/** The team as it is now, where that is news to the run and may take it over. */
async function newerTeam({ teams, workspaces }: Backend, state: RunState): Promise<Team | undefined> {
  const team = (await teams.all()).find(({ name }) => name === state.team.name);
  if (!team || isSameJson(team, state.team)) return undefined;
  await workspaces.checkTeam(state.id, team);
  return team;
}

function recordedText({ commands, context, talk }: RunState, id: string): string | undefined {
  const seq = commands.seqOf(id);
  if (seq === 1) return context.request;
  return [...talk.all, ...talk.answers].find((each) => each.seq === seq)?.text;
}

/** The words of `text` that a redaction has kept, and where it has put others. Those may differ each time. */
function outlineOf(redacted: string, text: string): string[] {
  const written = new Set(text.split(/\s+/));
  const kept = redacted.split(/\s+/).map((word) => (written.has(word) ? word : " "));
  return kept.filter((word, index) => word !== " " || kept[index - 1] !== " ");
}

/** The old reply would read as one to the new words. */
function refuseEdit({ runs }: Backend, state: RunState, id: string, text: string): void {
  const recorded = recordedText(state, id);
  if (recorded === undefined || recorded === text) return;
  const redacted = runs.intake.redactionFor(state.team)?.(text) ?? text;
  if (redacted !== text && isSameJson(outlineOf(redacted, text), outlineOf(recorded, text))) return;
  throw new ArtelError(
    "conflict",
    `The chat ${quote(state.id)} has a message with this id and another text.`,
    "What was sent cannot be edited. Send the new text under a new id.",
  );
}

async function goOn(
  backend: Backend,
  state: RunState,
  message: ChatMessage,
  id: string,
  permit: Permit,
): Promise<void> {
  const { run, text, context } = message;
  if (state.team.name !== message.team) throw ofOtherTeam(run, state.team.name);
  if (context && !isSameJson({ ...state.labels, ...context }, state.labels))
    throw new ArtelError("conflict", `The chat ${quote(run)} has another context.`, "Begin a new chat for this one.");
  if (state.commands.has(id)) {
    refuseEdit(backend, state, id, text);
    const mayRetry = message.isRetry && state.phase === "failed" && state.context.error?.code === "model_error";
    if (mayRetry) await backend.runs.submit({ type: "resume", id: randomUUID(), run, by: permit.caller.sub });
    return;
  }
  const question = questionToPerson(state)?.id;
  const addressed = { id, run, by: permit.caller.sub, team: await newerTeam(backend, state) };
  const say = (): Promise<void> => backend.runs.submit({ ...addressed, type: "say", text, inChat: true });
  if (question === undefined) return say();
  // Somebody else may just have answered it.
  await backend.runs
    .submit({ ...addressed, type: "reply", question, reply: { text } })
    .catch((error) => (hasCode(error, "not_found") ? say() : Promise.reject(error)));
}

export const isOfChat = (command: string): boolean => command.startsWith(BY_CALLER);

/** Records a message once for its id. Resolves with the name of its command. */
export async function sendMessage(backend: Backend, message: ChatMessage, sender: Sender): Promise<string> {
  const { team, run, text, context } = message;
  const { permit } = sender;
  const name = commandNameFor(run, message.id);
  const id = `${BY_CALLER}${name}`;
  const isKnown = await permit.demandChat(team, run);
  if (!isKnown) {
    permit.demandStart(team, context);
    agentOf(await backend.teams.named(team));
    const request = StartRequest.parse({ team, id: run, request: text, context });
    await startRun(backend, request, { ...sender, command: name }).catch((error) => {
      // Another message may have been the first.
      if (!hasCode(error, "conflict")) throw error;
    });
    await permit.demandChat(team, run);
  }
  await goOn(backend, await backend.runs.state(run), message, id, permit);
  return id;
}
