import { spawnSync } from "node:child_process";
import { createInterface, type Interface } from "node:readline";
import { Writable } from "node:stream";
import { PASTE_MS } from "./prompt.ts";

/** A job in the background is stopped if it reads the terminal. */
function isInForeground(): boolean {
  const { stdout } = spawnSync("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
  const [own, foreground] = (stdout ?? "").trim().split(/\s+/);
  return !!own && own === foreground;
}

/** Takes the lines that are typed while a run works. It shows nothing itself: the live view draws `line`. */
export class Typing {
  readonly #onText: (text: string) => void;
  readonly #onContinue = (): void => {
    this.#mayRead = undefined;
  };
  #reader: Interface | undefined;
  #mayRead: boolean | undefined;
  #pasted: string[] = [];

  constructor(onText: (text: string) => void) {
    this.#onText = onText;
    process.on("SIGCONT", this.#onContinue);
  }

  /** Undefined unless it is listening. */
  get line(): string | undefined {
    return this.#reader && [...this.#pasted, this.#reader.line].join(" ");
  }

  listen(): void {
    this.#mayRead ??= isInForeground();
    if (this.#reader || !this.#mayRead || process.stdin.readableEnded) return;
    const output = new Writable({ write: (_, __, done) => done() });
    const reader = createInterface({ input: process.stdin, output, terminal: true });
    let pasting: NodeJS.Timeout | undefined;
    reader.on("line", (line) => {
      this.#pasted.push(line);
      clearTimeout(pasting);
      pasting = setTimeout(() => {
        // A paste that ends in the middle of a line waits for Enter.
        const text = reader.line ? "" : this.#pasted.splice(0).join("\n");
        if (text.trim()) this.#onText(text);
      }, PASTE_MS);
    });
    // The reader takes the keyboard raw, so Ctrl-C and Ctrl-Z arrive as keys.
    reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    reader.on("SIGTSTP", () => {
      reader.close();
      process.kill(0, "SIGTSTP");
    });
    reader.on("error", () => reader.close());
    reader.once("close", () => {
      // Unless `pause` closed it, the person did.
      if (this.#reader) {
        this.#reader = undefined;
        this.#mayRead = false;
      }
    });
    this.#reader = reader;
  }

  /** Leaves the keyboard to a prompt. */
  pause(): void {
    const reader = this.#reader;
    this.#reader = undefined;
    reader?.close();
  }

  close(): void {
    this.pause();
    process.off("SIGCONT", this.#onContinue);
  }
}
