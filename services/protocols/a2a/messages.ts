import type { Message, Part } from "@a2a-js/sdk";
import { ContentTypeNotSupportedError, RequestMalformedError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { repeatableId } from "../../../packages/core/state/command-ids.ts";
import { runIdFor } from "../../../packages/hosting/run-id.ts";
import { digest } from "../../../packages/runtime/rule-env.ts";
import { type StartRequest, TellRequest } from "../../../schemas/api.ts";
import { A2A_CONTEXT_KEY } from "../../../schemas/context.ts";
import { hasCode } from "../../../schemas/errors.ts";
import { isJsonObject } from "../../../schemas/json.ts";
import { Reply } from "../../../schemas/question.ts";
import { hasEnded, type Summary } from "../../../schemas/summary.ts";
import { checked, onlyPeopleReply, type ServedTeams, type Steering } from "../served-teams.ts";
import { waitsForPerson } from "../wording.ts";
import { contextIdOf, HOW_TO_REPLY } from "./task.ts";

function textOf({ content }: Part): string[] {
  if (content?.$case === "text") return [content.value];
  if (content?.$case === "data") return [JSON.stringify(content.value)];
  if (content?.$case === "raw") return [];
  throw new ContentTypeNotSupportedError(
    "A part is empty, or only a URL. Send text, data, or a file's bytes as `raw`.",
  );
}

const wordsOf = ({ parts }: Message): string => parts.flatMap(textOf).join("\n\n");

const filesOf = ({ parts }: Message): NonNullable<StartRequest["attachments"]> =>
  parts.flatMap(({ content, filename }, at) =>
    content?.$case === "raw"
      ? [{ name: filename || `part-${at + 1}`, content: { base64: content.value.toString("base64") } }]
      : [],
  );

const idReused = (): Error =>
  new RequestMalformedError("That messageId was used for another message. Give each message an id of its own.");

/** The run's id comes from the message's, so a repeat finds its run on any gateway. */
export function startTask(served: ServedTeams, team: string, message: Message): Promise<string> {
  const id = runIdFor(`a2a ${team} ${message.messageId}`);
  const files = filesOf(message);
  const context = { [A2A_CONTEXT_KEY]: message.contextId || id };
  return served
    .start({ team, id, context, request: wordsOf(message), ...(files.length > 0 && { attachments: files }) })
    .catch((error) => Promise.reject(hasCode(error, "conflict") ? idReused() : error));
}

function commandOf(served: ServedTeams, message: Message, summary: Summary): Steering {
  const { questions } = summary;
  const isAsking = waitsForPerson(summary);
  const data = message.parts.map(({ content }) => content?.$case === "data" && content.value).find(isJsonObject);
  const isReply = data !== undefined && (isAsking || questions.some(({ id }) => id === data.question));
  if (!isReply && !isAsking) return { type: "tell", ...checked(TellRequest, { text: wordsOf(message) }) };
  if (!served.mayReply) throw onlyPeopleReply();
  const { question = questions.length === 1 ? questions[0]?.id : undefined, ...reply } = data ?? {
    text: wordsOf(message),
  };
  if (typeof question !== "string")
    throw new RequestMalformedError(`Say which question this is for, in a data part. ${HOW_TO_REPLY}`);
  const parsed = Reply.safeParse(reply);
  if (!parsed.success) throw new RequestMalformedError(`That is no reply. ${HOW_TO_REPLY}`);
  return { type: "reply", question, reply: parsed.data };
}

/** The id of the command that the run has taken under this name, if any. */
async function commandNamed(served: ServedTeams, run: string, name: string): Promise<string | undefined> {
  for await (const { data } of served.events(run))
    if ("command" in data && typeof data.command === "string" && data.command.startsWith(name)) return data.command;
  return undefined;
}

/** A message for a task that waits for a person is a reply, and for any other it adds to the brief. */
export async function continueTask(served: ServedTeams, summary: Summary, message: Message): Promise<void> {
  const { id: run, status } = summary;
  if (message.contextId && message.contextId !== contextIdOf(summary))
    throw new RequestMalformedError(`Task ${run} has another contextId. Leave it out, or give the task's own.`);
  if (filesOf(message).length > 0)
    throw new ContentTypeNotSupportedError("Only the first message of a task can bring files. Send text or data.");
  const name = digest(`a2a ${run} ${message.messageId}`);
  const id = repeatableId(name, digest(wordsOf(message)));
  // The run may have moved on since, and a repeat must be neither refused nor read as something else.
  const taken = await commandNamed(served, run, name);
  if (taken === id) return;
  if (taken) throw idReused();
  if (hasEnded(status))
    throw new UnsupportedOperationError(`Task ${run} has ended. Send the message without a taskId to start another.`);
  await served.steer(run, commandOf(served, message, summary), id).catch((error) => {
    // It is the question that is missing, and not the task.
    throw hasCode(error, "not_found") ? new RequestMalformedError(served.explain(error)) : error;
  });
}
