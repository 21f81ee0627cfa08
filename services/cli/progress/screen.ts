import { inert } from "../output.ts";

const COLOURS = { dim: 2, red: 31, green: 32, yellow: 33 } as const;

export interface Row {
  readonly text: string;
  readonly colour?: keyof typeof COLOURS | undefined;
}

/** A terminal that reports no size. */
const FALLBACK = { columns: 80, rows: 24 };

/**
 * Cuts a row to the terminal's width, since one that wrapped would put the next erasure out by a line.
 * Terminals disagree on which characters are wide, so any that may be counts as two.
 */
function fit(text: string, columns: number): string {
  let fitted = "";
  let used = 0;
  for (const char of inert(text).replace(/[\t\n]/g, " ")) {
    used += char < "\u1100" || "·…✓✗".includes(char) || (char >= "\u2800" && char <= "\u28ff") ? 1 : 2;
    if (used > columns - 2) return `${fitted}…`;
    fitted += char;
  }
  return fitted;
}

/** The foot of the terminal, drawn again and again. Lines that are to stay scroll up above it. */
export class Screen {
  readonly #out = process.stderr;
  #drawnRows = 0;
  #drawn = "";

  /** Rows that have scrolled off the top could not be erased. */
  get maxRows(): number {
    return Math.max(2, (this.#out.rows || FALLBACK.rows) - 2);
  }

  get maxColumns(): number {
    return this.#out.columns || FALLBACK.columns;
  }

  draw(lasting: readonly string[], rows: readonly Row[]): void {
    const columns = this.maxColumns;
    const hasColour = this.#out.hasColors();
    const painted = rows.map(({ text, colour }) =>
      colour && hasColour ? `\x1b[${COLOURS[colour]}m${fit(text, columns)}\x1b[0m\n` : `${fit(text, columns)}\n`,
    );
    const frame = painted.join("");
    if (frame === this.#drawn && lasting.length === 0) return;
    const erase = this.#drawnRows > 0 ? `\r\x1b[${this.#drawnRows}A\x1b[J` : "";
    this.#out.write(erase + lasting.map((line) => `${inert(line)}\n`).join("") + frame);
    this.#drawn = frame;
    this.#drawnRows = rows.length;
  }
}
