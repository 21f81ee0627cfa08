import { CAPS } from "../../schemas/caps.ts";
import { clip } from "../core/text.ts";

/** Room for the notes that say what was left out. */
const NOTE_CHARS = 2000;
const KEPT = CAPS.storedResultChars - NOTE_CHARS;

export const capped = (text: string): string => (text.length > CAPS.storedResultChars ? clip(text, KEPT) : text);

const continuesCharacter = (byte: number | undefined): boolean => ((byte ?? 0) & 0xc0) === 0x80;

/** Keeps both ends of a stream of any length, in bounded memory. */
export class Capture {
  readonly #halfBytes: number;
  readonly #head: Buffer[] = [];
  #headBytes = 0;
  /** A ring, made only when the head is full. */
  #tail: Buffer | undefined;
  #bytesPastHead = 0;

  constructor(keptBytes: number = KEPT) {
    this.#halfBytes = Math.floor(keptBytes / 2);
  }

  add(chunk: Buffer): void {
    const forHead = chunk.subarray(0, this.#halfBytes - this.#headBytes);
    if (forHead.length > 0) this.#head.push(forHead);
    this.#headBytes += forHead.length;
    for (let from = forHead.length; from < chunk.length; ) {
      this.#tail ??= Buffer.alloc(this.#halfBytes);
      const copied = chunk.copy(this.#tail, this.#bytesPastHead % this.#halfBytes, from);
      from += copied;
      this.#bytesPastHead += copied;
    }
  }

  text(): string {
    const ring = this.#tail ?? Buffer.alloc(0);
    const lostBytes = this.#bytesPastHead - this.#halfBytes;
    if (lostBytes <= 0) return Buffer.concat([...this.#head, ring.subarray(0, this.#bytesPastHead)]).toString();
    const oldest = this.#bytesPastHead % this.#halfBytes;
    const tail = Buffer.concat([ring.subarray(oldest), ring.subarray(0, oldest)]);
    const start = [0, 1, 2].find((index) => !continuesCharacter(tail[index])) ?? 3;
    // As a stream, the decoder holds back a character that the cut has split.
    const head = new TextDecoder().decode(Buffer.concat(this.#head), { stream: true });
    return `${head}\n[${lostBytes} bytes left out]\n${tail.subarray(start).toString()}`;
  }
}
