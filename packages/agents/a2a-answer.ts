import { isUtf8 } from "node:buffer";
import { type Part, Role, type Task, TaskState } from "@a2a-js/sdk";
import { isJsonObject, parseJson } from "../../schemas/json.ts";
import type { ModelOutcome } from "../core/index.ts";
import { withoutJsonFence } from "../core/kinds/agent/reply-text.ts";

const BINARY_TYPE = /^(image|audio|video)\/|^application\/pdf/;

function wordsOf({ content, filename, mediaType }: Part): string {
  if (content?.$case === "data") return JSON.stringify(content.value);
  if (content?.$case === "url") return filename ? `[${filename}](${content.value})` : content.value;
  if (content?.$case !== "raw") return content?.value ?? "";
  const bytes = Buffer.from(content.value);
  const name = filename || "without a name";
  const isText = !BINARY_TYPE.test(mediaType) && isUtf8(bytes) && !bytes.includes(0);
  return isText ? `[The file ${name}:]\n${bytes}` : `[The file ${name}, which is not kept.]`;
}

/** Text that was streamed comes in many parts, which make one piece. */
function piecesOf(parts: readonly Part[] = []): string[] {
  const pieces: string[] = [];
  let wasText = false;
  for (const part of parts) {
    const isText = part.content?.$case === "text";
    const before = isText && wasText ? pieces.pop() : "";
    pieces.push(before + wordsOf(part));
    wasText = isText;
  }
  return pieces.filter((piece) => piece.trim() !== "");
}

export const textOf = (parts?: readonly Part[]): string => piecesOf(parts).join("\n\n");

/** Where JSON is wanted, words around the one piece that is JSON would only spoil it. */
function replyOf(pieces: readonly string[], wantsJson: boolean | undefined): ModelOutcome {
  const json = wantsJson ? pieces.filter((piece) => parseJson(withoutJsonFence(piece)) !== undefined) : [];
  return { kind: "reply", text: (json.length === 1 ? json : pieces).join("\n\n"), calls: [], finish: "stop" };
}

export const outcomeOfMessage = (parts: readonly Part[], wantsJson: boolean | undefined): ModelOutcome =>
  replyOf(piecesOf(parts), wantsJson);

/** Of a task that is no longer at work. */
export function outcomeOf({ status, artifacts, history }: Task, wantsJson: boolean | undefined): ModelOutcome {
  const made = artifacts.flatMap(({ parts }) => piecesOf(parts));
  const last = history.at(-1);
  const closing = status?.message ?? (last?.role === Role.ROLE_AGENT ? last : undefined);
  const said = piecesOf(closing?.parts.filter((part) => !isEcho(part))).filter((piece) => !made.includes(piece));
  if (status?.state === TaskState.TASK_STATE_COMPLETED) {
    // Without a closing message, the history's last may be a mere word of progress.
    const hasWords = artifacts.some(({ parts }) => parts.some(isReadable));
    return replyOf(hasWords && !status.message ? made : [...made, ...said], wantsJson);
  }
  if (status?.state === TaskState.TASK_STATE_INPUT_REQUIRED) {
    const question = [...made, ...said].join("\n\n").trim() || "The agent needs more from you, and does not say what.";
    const calls = [{ name: "ask_user", arguments: JSON.stringify({ question }) }];
    return { kind: "reply", text: "", calls, finish: "stop" };
  }
  const state = TaskState[status?.state ?? 0]?.replace("TASK_STATE_", "").replace("_", " ").toLowerCase();
  return { kind: "fatal", message: `Its task ended as "${state}". ${textOf(status?.message?.parts)}`.trim() };
}

/** A served team repeats its questions as data, for programs. */
const isEcho = ({ content }: Part): boolean =>
  content?.$case === "data" && isJsonObject(content.value) && "mayReply" in content.value;

const isReadable = ({ content }: Part): boolean => content?.$case === "text" || content?.$case === "data";
