import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../../schemas/errors.ts";
import type { Reply } from "../../../schemas/types.ts";
import { QUOTE_MARGIN } from "../format.ts";
import { note, noteQuestion } from "../output.ts";
import { GRACE_MS, type Prompted, promptText, readReply } from "./typed-reply.ts";

/** Lines that come closer together than this were pasted, and are one answer. */
const PASTE_MS = 40;

/** Resolves with what was typed, or with nothing at the end of input or once `withdrawn` aborts. */
function readTyped(withdrawn: AbortSignal): Promise<string | undefined> {
  if (withdrawn.aborted || process.stdin.readableEnded) return Promise.resolve(undefined);
  const reader = createInterface({ input: process.stdin, output: process.stderr, prompt: "> ", signal: withdrawn });
  const lines: string[] = [];
  let pasting: NodeJS.Timeout | undefined;
  // The reader takes the keyboard raw, so Ctrl-C arrives as a key.
  reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  reader.on("error", () => reader.close());
  reader.on("line", (line) => {
    lines.push(line);
    clearTimeout(pasting);
    pasting = setTimeout(() => reader.close(), PASTE_MS);
  });
  reader.prompt();
  return new Promise((resolve) => {
    reader.once("close", () => {
      if (lines.length === 0 || reader.line) process.stderr.write("\n");
      resolve(lines.length > 0 && !withdrawn.aborted ? [...lines, reader.line].join("\n") : undefined);
    });
  });
}

export async function discardTyping(): Promise<void> {
  process.stdin.setRawMode(true);
  const onKeys = (keys: Buffer): void => {
    if (keys.includes("\x03")) process.kill(process.pid, "SIGINT");
  };
  process.stdin.on("data", onKeys).resume();
  await sleep(GRACE_MS);
  process.stdin.off("data", onKeys).pause();
  process.stdin.setRawMode(false);
}

/** Puts a question to the person until a reply is taken. Resolves false if none was. */
export async function ask(
  question: Prompted,
  submit: (reply: Reply) => Promise<void>,
  withdrawn: AbortSignal,
): Promise<boolean> {
  noteQuestion(promptText(question), QUOTE_MARGIN);
  for (let typed = await readTyped(withdrawn); typed !== undefined; typed = await readTyped(withdrawn)) {
    const reply = readReply(question, typed);
    if (typeof reply === "string") {
      note(reply);
      continue;
    }
    try {
      await submit(reply);
      return true;
    } catch (error) {
      if (!(error instanceof ArtelError)) throw error;
      note(error.message);
    }
  }
  return false;
}
