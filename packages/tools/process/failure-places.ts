import { StringDecoder } from "node:string_decoder";
import { reportsFailure } from "../../core/prompts/failure-lines.ts";
import { plainText } from "./plain-text.ts";

const LINES_BEFORE = 2;
const LINES_AFTER = 12;
export const LINE_CHARS = 1000;
const GAP = "[…]\n";

/** Keeps the lines of a stream that report a failure, with those around them, until it has `chars`. */
export class FailurePlaces {
  readonly #decoder = new StringDecoder();
  readonly #kept: string[] = [];
  #room: number;
  #unended = "";
  #before: string[] = [];
  #isAfterGap = false;
  #owed = 0;
  #previous = "";

  constructor(chars: number) {
    this.#room = chars;
  }

  add(chunk: Buffer): void {
    if (this.#room <= 0) return;
    const text = this.#unended + this.#decoder.write(chunk);
    const end = text.lastIndexOf("\n");
    this.#unended = text.slice(end + 1, end + 1 + LINE_CHARS);
    if (end >= 0) for (const line of plainText(text.slice(0, end)).split("\n")) this.#take(line);
  }

  /** Whole lines, or nothing. */
  text(): string {
    return this.#kept.join("") + (this.#kept.length > 0 ? GAP : "");
  }

  #take(whole: string): void {
    // A loop that prints one error without end would leave no room for the next.
    if (whole === this.#previous) return;
    this.#previous = whole;
    const line = whole.slice(0, LINE_CHARS);
    if (reportsFailure(line)) {
      if (this.#isAfterGap && this.#kept.length > 0) this.#keep(GAP);
      for (const earlier of this.#before) this.#keep(`${earlier}\n`);
      this.#before = [];
      this.#isAfterGap = false;
      this.#owed = LINES_AFTER + 1;
    }
    if (this.#owed > 0) {
      this.#owed -= 1;
      this.#keep(`${line}\n`);
    } else {
      this.#before.push(line);
      if (this.#before.length > LINES_BEFORE) {
        this.#before.shift();
        this.#isAfterGap = true;
      }
    }
  }

  #keep(line: string): void {
    this.#room -= line.length;
    // A copy, since a slice would hold on to its whole chunk.
    if (this.#room >= 0) this.#kept.push(Buffer.from(line).toString());
  }
}
