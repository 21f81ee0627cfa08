import { createParser } from "eventsource-parser";
import { parseJson } from "../../../schemas/json.ts";
import type { Json } from "../../../schemas/types.ts";
import { asObject } from "../json.ts";

export interface FrameListener {
  value(value: Json): void;
  /** The `[DONE]` that closes a Chat Completions stream. */
  done(): void;
  unreadable(text: string): void;
}

/** Cuts the text of a response into JSON values. */
export interface Frames {
  feed(text: string): void;
  end(): void;
}

function serverSentEvents(listener: FrameListener): Frames {
  // Each text that is not JSON costs an exception, so nothing is read after the first.
  let isSpoilt = false;
  const refuse = (text: string): void => {
    isSpoilt = true;
    listener.unreadable(text);
  };
  const parser = createParser({
    onEvent({ event, data }) {
      if (isSpoilt) return;
      isSpoilt = event === "error";
      const text = data.trim();
      const value = data.startsWith("[DONE]") || event === "ping" || !/\S/.test(data) ? undefined : parseJson(data);
      if (event === "error") listener.value({ error: asObject(value).error ?? value ?? text });
      else if (value !== undefined) listener.value(value);
      else if (text === "[DONE]") listener.done();
      else if (text !== "" && event !== "ping") refuse(text);
    },
    // Older builds of llama.cpp report a failure in a field of their own, and some servers as a bare line of JSON.
    onError({ field, value = "", line = "" }) {
      if (isSpoilt || (field !== "error" && !line.startsWith("{"))) return;
      isSpoilt = field === "error";
      const found = isSpoilt ? { error: parseJson(value) ?? value } : parseJson(line);
      if (found === undefined) refuse(line);
      else listener.value(found);
    },
  });
  // The last event may lack the blank line that should end it.
  return { feed: (text) => parser.feed(text), end: () => parser.feed("\n\n") };
}

/** One value a line, as Ollama streams; or one value over any number of lines, from a server that does not stream. */
function jsonLines(listener: FrameListener): Frames {
  let pending = "";
  let isByLine = true;
  return {
    feed(text) {
      let start = 0;
      for (let end = text.indexOf("\n"); isByLine && end >= 0; end = text.indexOf("\n", start)) {
        const line = pending + text.slice(start, end);
        const value = line.trim() === "" ? undefined : parseJson(line);
        isByLine = value !== undefined || line.trim() === "";
        pending = isByLine ? "" : `${line}\n`;
        start = end + 1;
        if (value !== undefined) listener.value(value);
      }
      pending += text.slice(start);
    },
    end() {
      const value = parseJson(pending);
      if (value !== undefined) listener.value(value);
      else if (pending.trim() !== "") listener.unreadable(pending);
    },
  };
}

/** Goes by how the body starts, since servers often give the wrong content type. */
export function frames(listener: FrameListener): Frames {
  let chosen: Frames | undefined;
  return {
    feed(text) {
      const rest = chosen ? text : text.trimStart();
      if (rest === "") return;
      chosen ??= /^[[{]/.test(rest) ? jsonLines(listener) : serverSentEvents(listener);
      chosen.feed(rest);
    },
    end: () => chosen?.end(),
  };
}
