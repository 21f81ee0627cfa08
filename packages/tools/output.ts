import { CAPS } from "../../schemas/caps.ts";
import { clip } from "../core/text.ts";
import { FailurePlaces, LINE_CHARS } from "./process/failure-places.ts";

/** Room for the notes that say what was left out. */
const NOTE_CHARS = 2000;
const KEPT = CAPS.storedResultChars - NOTE_CHARS;
/** The share of a cut output that is set aside for the failures in its middle. */
const FOR_FAILURES = 0.1;
const NEWLINE = 10;

/** A result of this size, with a closing note, reaches the model uncut. */
export const PAGE_CHARS = CAPS.shownResultChars - 200;

export const capped = (text: string): string => (text.length > CAPS.storedResultChars ? clip(text, KEPT) : text);

const continuesCharacter = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

/** Keeps both ends of a stream of any length, and the places between them that report a failure, in bounded memory. */
export class Capture {
  readonly #halfBytes: number;
  readonly #head: Buffer[] = [];
  #headBytes = 0;
  /** A ring, made only when the head is full. */
  #tail: Buffer | undefined;
  #bytesPastHead = 0;
  /** Reads what the ring lets go. */
  #middle: FailurePlaces | undefined;

  constructor(keptBytes: number = KEPT) {
    this.#halfBytes = Math.floor(keptBytes / 2);
  }

  add(chunk: Buffer): void {
    const forHead = chunk.subarray(0, this.#halfBytes - this.#headBytes);
    if (forHead.length > 0) this.#head.push(forHead);
    this.#headBytes += forHead.length;
    for (let from = forHead.length; from < chunk.length; ) {
      this.#tail ??= Buffer.alloc(this.#halfBytes);
      const at = this.#bytesPastHead % this.#halfBytes;
      if (this.#bytesPastHead >= this.#halfBytes) this.#letGo(this.#tail.subarray(at, at + chunk.length - from));
      const copied = chunk.copy(this.#tail, at, from);
      from += copied;
      this.#bytesPastHead += copied;
    }
  }

  /** Call it once, at the end. */
  text(): string {
    const ring = this.#tail ?? Buffer.alloc(0);
    const lostBytes = this.#bytesPastHead - this.#halfBytes;
    if (lostBytes <= 0) return Buffer.concat([...this.#head, ring.subarray(0, this.#bytesPastHead)]).toString();
    const oldest = this.#bytesPastHead % this.#halfBytes;
    const latest = Buffer.concat([ring.subarray(oldest), ring.subarray(0, oldest)]);
    const tail = latest.subarray(this.#failureBytes);
    // The middle reads on to the end of the line that the cut has split.
    this.#letGo(latest.subarray(0, this.#failureBytes + tail.subarray(0, LINE_CHARS).indexOf(NEWLINE) + 1));
    const start = [0, 1, 2].find((index) => !continuesCharacter(tail[index])) ?? 3;
    // As a stream, the decoder holds back a character that the cut has split.
    const head = new TextDecoder().decode(Buffer.concat(this.#head), { stream: true });
    const failures = this.#middle?.text() ?? "";
    const note = `[${lostBytes + this.#failureBytes} bytes left out${failures && ", but for these places"}]`;
    return `${head}\n${note}\n${failures}${tail.subarray(start).toString()}`;
  }

  get #failureBytes(): number {
    return Math.floor(2 * this.#halfBytes * FOR_FAILURES);
  }

  #letGo(bytes: Buffer): void {
    if (!this.#middle) {
      this.#middle = new FailurePlaces(this.#failureBytes);
      const end = Buffer.concat(this.#head).subarray(-LINE_CHARS);
      this.#middle.add(end.subarray(end.lastIndexOf(NEWLINE) + 1));
    }
    this.#middle.add(bytes);
  }
}

/** As `capped`, for what a command printed. */
export function cappedOutput(text: string): string {
  if (text.length <= CAPS.storedResultChars) return text;
  const capture = new Capture();
  capture.add(Buffer.from(text));
  return capture.text();
}
