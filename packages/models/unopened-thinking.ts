import type { ModelOutcome } from "../core/index.ts";
import { afterUnopenedThinking, END_THINK, THINK } from "../core/kinds/agent/reply-text.ts";
import type { ModelCall } from "../runtime/index.ts";

// Some chat templates write `<think>` themselves. Unless the server parts the reasoning from the reply, it then comes
// as plain text, and only the closing tag shows what it was. By then it must not have been shown to anybody.

const KNOWN_MODELS =
  /deepseek-r1|qwq|exaone-deep|minimax-m2|nemotron|glm-(?:4\.7|5)|qwen3\.[5-9]|(?:qwen|kimi|olmo).*think/i;

/** Reasoning speaks of the person, where a reply speaks to them. */
const SPEAKS_OF_PERSON = /^\s*(?:thinking process|[^\n]{0,60}?\bthe (?:user|customer)\b)/i;
const OPENING_CHARS = 100;

/** Passes a reply's text on, but not the reasoning before it. */
class Filter {
  /** Whether its server has sent reasoning apart from the text. */
  isParted = false;
  readonly #habit: boolean | undefined;
  #state: "unsure" | "thinking" | "replying" = "unsure";
  #text = "";
  #hasShown = false;

  constructor(habit: boolean | undefined) {
    this.#habit = habit;
  }

  /** `chars` counts all that the reply has brought so far. */
  take(piece: string, chars: number): string {
    if (this.#state === "replying" || piece === "") return piece;
    if (this.#text === "") this.isParted = chars > piece.length;
    this.#text += piece;
    if (this.#state === "unsure") this.#state = this.#judgeOpening();
    if (this.#state === "thinking") return this.#afterThinking(piece);
    this.#hasShown = true;
    return piece;
  }

  #judgeOpening(): "unsure" | "thinking" | "replying" {
    if (this.isParted || this.#habit === false || this.#text.trimStart().startsWith("<")) return "replying";
    if (this.#habit || SPEAKS_OF_PERSON.test(this.#text)) return "thinking";
    return this.#text.length < OPENING_CHARS ? "unsure" : "replying";
  }

  #afterThinking(piece: string): string {
    // Only the end is kept, which may hold the start of the tag.
    const recent = this.#text.slice(-piece.length - END_THINK.length);
    const end = recent.indexOf(END_THINK);
    this.#text = recent;
    if (end < 0) return "";
    this.#state = "replying";
    const rest = recent.slice(end + END_THINK.length);
    // Whoever has been shown its first words learns what they were.
    return this.#hasShown ? `${END_THINK}\n${rest}` : rest;
  }
}

/** Knows which models reason without an opening tag: by their last reply, or before that by their name. */
export class UnopenedThinking {
  readonly #habits: Map<string, boolean> = new Map();

  async around(
    address: string,
    call: ModelCall,
    send: (call: ModelCall) => Promise<ModelOutcome>,
  ): Promise<ModelOutcome> {
    const key = `${address} ${call.request.model}`;
    const habit = this.#habits.get(key) ?? (KNOWN_MODELS.test(call.request.model) || undefined);
    const filter = new Filter(habit);
    const outcome = await send({
      ...call,
      onProgress: (piece, chars) => call.onProgress(filter.take(piece, chars), chars),
    });
    if (outcome.kind !== "reply" || outcome.text.trim() === "") return outcome;
    const { text, finish } = outcome;
    const isCutOff = finish === "length";
    const isExpected = habit === true && !filter.isParted && !outcome.opaque && !text.trimStart().startsWith(THINK);
    const hasClosed = isExpected ? text.includes(END_THINK) : afterUnopenedThinking(text) !== undefined;
    // Its thinking may be turned off, so a name alone must not cost a long reply its text.
    const wasThinking = isExpected && isCutOff && (this.#habits.get(key) === true || SPEAKS_OF_PERSON.test(text));
    // A server may drop the reasoning from the text beside a call.
    if (hasClosed || (!isCutOff && outcome.calls.length === 0)) this.#habits.set(key, hasClosed);
    return hasClosed || wasThinking ? { ...outcome, text: THINK + text } : outcome;
  }
}
