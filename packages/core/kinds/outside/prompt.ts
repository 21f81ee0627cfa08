import type { Role } from "../../../../schemas/types.ts";
import { section, stepNote } from "../../prompts/notes.ts";
import type { ToolOffer } from "../../state/model-request.ts";
import { mediaOf, textOf } from "../../state/model-request.ts";
import type { Run } from "../../state/run.ts";
import { type Entry, entriesOf } from "../../state/transcript.ts";
import type { AgentWork } from "../../state/work.ts";
import { bullets, clip, excerpt, paragraphs } from "../../text.ts";
import { builtinTool, PERMISSION } from "../../toolset/builtins.ts";
import { messageOf } from "../agent/prompt/conversation.ts";
import { offerOf } from "../agent/prompt/offers.ts";
import { systemPrompt } from "../agent/prompt/system.ts";
import { endingTool, stepsLeft } from "../agent/rights.ts";
import type { Outsider } from "./context.ts";

/** The command through which an agent without MCP reaches the team's tools. */
export const TOOL_COMMAND = "artel-tool";

const RECAP_CHARS = 50_000;
const INTERRUPTED =
  "You were interrupted. See how far you had come before you do anything again, and go on. This is what you were last told:";

export function howToEnd(task: Outsider, role: Role): string {
  const tool = endingTool(task);
  const schema = tool === "finish" ? role.output : builtinTool(tool).parameters;
  return schema
    ? `Your last message must be only JSON that matches this schema: ${JSON.stringify(schema)}`
    : "Your last message is your result, and is all that the others will see of your work besides the files.";
}

/** Those of every step, since an agent asks for the list only once. */
export function toolsShown(state: Run, task: Outsider, role: Role): ToolOffer[] {
  const all = new Map([...task.kind.tools(state, task), ...task.kind.offers(state, task)].map((it) => [it.name, it]));
  for (const name of ["step_done", PERMISSION, ...(role.output ? [] : ["finish"])]) all.delete(name);
  return [...all.values()].map((tool) => offerOf(tool, role, state, task));
}

const toolsNote = (tools: readonly ToolOffer[]): string =>
  paragraphs([
    `Beside your own tools, the team gives you these. Call them through the MCP server "artel" or, if you do not have it, in your shell, as: ${TOOL_COMMAND} NAME 'ARGUMENTS AS JSON'. ${TOOL_COMMAND} alone prints their schemas.`,
    bullets(
      tools.map(({ name, description, parameters: { properties } }) => {
        return `${name} {${Object.keys(properties ?? {}).join(", ")}}: ${excerpt(description, 400)}`;
      }),
    ),
  ]);

/** `isAnswer`: it goes to the call that is waiting for it, and needs no word of what it is. */
export function wordsOf(state: Run, task: Outsider, entry: Entry, isAnswer = false): string | false {
  const { playbook, stepsDone } = task.context;
  if (entry.kind === "step")
    return (
      !!playbook &&
      entry.index === stepsDone &&
      stepNote(playbook, entry, "Do only this step, and then say how it went")
    );
  const text = textOf(messageOf(state, task, entry));
  if (entry.kind === "reply") return entry.reply.text !== "" && section("you_said", clip(text, RECAP_CHARS));
  if (entry.kind !== "result" || isAnswer) return text;
  if (entry.tool === "step_done" && entry.status === "ok")
    return stepsLeft(task) === 0 && "The steps are done. Now give the result of the whole task.";
  const isOwnWords = ["step_done", PERMISSION, endingTool(task)].includes(entry.tool);
  return isOwnWords ? text : section("result", text, entry.tool);
}

/** What its session has not been told: all that the log knows, if that has not yet replied. */
export function promptOf(
  state: Run,
  task: Outsider,
  role: Role,
  tools: readonly ToolOffer[],
): Pick<AgentWork, "prompt" | "media" | "answer" | "permission"> {
  const { transcript, session, prompts, actions } = task.context;
  const entries = entriesOf(transcript);
  const at = entries.findLastIndex(({ kind }) => kind === "reply");
  const last = entries[at];
  // A service need not remember one task of a context in the next.
  const isKnown = !!last && !!session && session.seq < last.seq && (!role.agent?.a2a || !!task.context.sending.task);
  const news = isKnown ? entries.slice(at + 1) : entries;
  const done = actions.map(({ title, status }) => `${excerpt(title, 200)} (${status})`);
  const prompt = paragraphs([
    prompts > 1 && !role.agent?.a2a && INTERRUPTED,
    !isKnown && systemPrompt(state, task, role),
    !isKnown && !!role.agent?.command && toolsNote(tools),
    ...news.map((entry) => wordsOf(state, task, entry)),
    last?.kind === "reply" &&
      last.reply.calls.length === 0 &&
      news.some((entry) => entry.kind === "note" && entry.about === "told") &&
      "Take that in, then give your whole result again.",
    !isKnown &&
      done.length > 0 &&
      `An earlier session of yours was at work on this. What it did to the files is still there. Its last calls:\n${bullets(done)}`,
  ]);
  const media = news.flatMap((entry) => mediaOf(messageOf(state, task, entry)));
  const call = last?.kind === "reply" ? last.reply.calls[0] : undefined;
  const result = entries[at + 1];
  if (!call || result?.kind !== "result") return { prompt, media };
  const isOk = result.status === "ok";
  const isPermission = call.name === PERMISSION;
  // A grant has no room for words, and an attempt that begins anew is no answer.
  const canAnswer =
    isKnown &&
    prompts === 1 &&
    news.every(({ kind }) => kind === "result" || kind === "instructions" || (kind === "note" && !isPermission));
  return {
    prompt,
    media,
    answer: canAnswer ? { isOk, text: paragraphs(news.map((entry) => wordsOf(state, task, entry, true))) } : undefined,
    permission: isPermission && result.status !== "refused" ? { asked: call.arguments, isOk } : undefined,
  };
}
