import { createReadStream } from "node:fs";
import { RunState } from "../../packages/core/index.ts";
import { strayNul, unreadable } from "../../packages/teams/text-file.ts";
import { encodingOf } from "../../schemas/encoding.ts";
import { ArtelError, messageOf } from "../../schemas/errors.ts";
import { DamagedLog, damagedLog, readEvent } from "../../schemas/read-event.ts";
import type { Event } from "../../schemas/types.ts";

/** Above the largest event that the caps on briefs and teams allow, and below what a string can hold. */
const MAX_LINE_CHARS = 256 * 1024 * 1024;
const CHUNK_BYTES = 1024 * 1024;

/** The lines of a file, a chunk's worth at a time. A shell's `>` may have written it as UTF-16. */
async function* linesOf(path: string): AsyncGenerator<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let rest = "";
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
      decoder ??= new TextDecoder(encodingOf(chunk));
      const lines = decoder.decode(chunk, { stream: true }).split(/\r\n?(?!$)|\n/);
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      if (rest.length > MAX_LINE_CHARS) throw new Error(`it has a line of over ${MAX_LINE_CHARS} characters`);
      yield lines;
    }
  } catch (error) {
    throw unreadable(path, "log", error, "invalid_request");
  }
  yield [rest + (decoder?.decode() ?? "")];
}

function eventIn(line: string, place: () => string): Event {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    if (line.includes("\0")) throw strayNul(place(), "invalid_request");
    if (line.startsWith("```")) throw damagedLog(`${place()} is a Markdown code fence, which is no part of a log`);
    throw damagedLog(`${place()} is not JSON, so it was cut short or edited`);
  }
  return readEvent(value, place);
}

function applyEvent(state: RunState | undefined, event: Event, place: () => string): RunState {
  try {
    if (!state) return new RunState(event);
    state.apply(event);
    return state;
  } catch (error) {
    const reason = error instanceof DamagedLog ? error.damage : messageOf(error);
    throw damagedLog(`at ${place()}, ${reason}`);
  }
}

/** Rebuilds a run from what `artel log` printed, reading no further than the event `until`. */
export async function replayFile(
  path: string,
  until: number | undefined,
  onEvent?: (event: Event) => void,
): Promise<{ state: RunState; lastLine: number }> {
  let state: RunState | undefined;
  let number = 0;
  let lastLine = 0;
  const place = (): string => `line ${number} of ${path === "-" ? "standard input" : path}`;
  for await (const lines of linesOf(path)) {
    for (const line of lines) {
      number++;
      if (line.trim() === "") continue;
      const event = eventIn(line, place);
      state = applyEvent(state, event, place);
      lastLine = number;
      onEvent?.(event);
      if (state.seq === until) return { state, lastLine };
    }
  }
  if (state) return { state, lastLine };
  throw new ArtelError("invalid_request", `The log ${path} is empty.`, "Export one with `artel log RUN > FILE`.");
}
