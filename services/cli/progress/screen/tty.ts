import { spawnSync } from "node:child_process";
import { StdinBuffer, type Terminal } from "@earendil-works/pi-tui";

/** A terminal that reports no size. */
const FALLBACK = { columns: 80, rows: 24 };

/** A job in the background is stopped if it reads the terminal. */
export function isInForeground(): boolean {
  const { stdout } = spawnSync("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)], { encoding: "utf8" });
  const [own, foreground] = (stdout ?? "").trim().split(/\s+/);
  return own === foreground || !own;
}

/** Lines that come at once were pasted or typed ahead, and are one text: only a break at their end is Enter. */
function asOneText(keys: string): string {
  if (keys.length === 1 || keys.includes("\x1b")) return keys;
  return keys.replace(/\r\n?/g, "\n").replace(/\n$/, "\r");
}

/** The library's own terminal writes to standard output, which is for a run's result. This one is standard error. */
export class Tty implements Terminal {
  readonly kittyProtocolActive = false;
  /** Whether it has the keyboard. */
  isReading = false;
  readonly #onResize: () => void;
  #release = (): void => {};

  constructor(onResize: () => void) {
    this.#onResize = onResize;
  }

  get columns(): number {
    return process.stderr.columns || FALLBACK.columns;
  }

  get rows(): number {
    return process.stderr.rows || FALLBACK.rows;
  }

  start(onInput: (keys: string) => void): void {
    process.stderr.on("resize", this.#onResize);
    this.isReading = process.stdin.isTTY === true && isInForeground();
    const stopReading = this.isReading ? this.#read(onInput) : undefined;
    this.#release = () => {
      process.stderr.off("resize", this.#onResize);
      stopReading?.();
    };
  }

  stop(): void {
    this.#release();
    this.isReading = false;
  }

  #read(onInput: (keys: string) => void): () => void {
    const keys = new StdinBuffer();
    keys.on("data", onInput);
    keys.on("paste", (text) => onInput(`\x1b[200~${text}\x1b[201~`));
    // The editor would echo the controls of eight bits.
    const onData = (data: string): void => keys.process(asOneText(data.replace(/[\x80-\x9f]/g, "")));
    // A terminal that has hung up fails every call, and SIGHUP says so.
    process.stdin.on("error", () => {});
    process.stdin.setRawMode(true).setEncoding("utf8").on("data", onData).resume();
    this.write("\x1b[?2004h");
    return () => {
      this.write("\x1b[?2004l");
      keys.destroy();
      process.stdin.off("data", onData).pause().setRawMode(false);
    };
  }

  write(data: string): void {
    process.stderr.write(data);
  }

  hideCursor(): void {
    this.write("\x1b[?25l");
  }

  showCursor(): void {
    this.write("\x1b[?25h");
  }

  // The library's renderer calls none of these.
  async drainInput(): Promise<void> {}
  moveBy(): void {}
  clearLine(): void {}
  clearFromCursor(): void {}
  clearScreen(): void {}
  setTitle(): void {}
  setProgress(): void {}
}
