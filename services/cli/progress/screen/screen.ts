import { Editor, matchesKey, TUI } from "@earendil-works/pi-tui";
import { divertOutput } from "../../output.ts";
import { type Block, dim, fit, plain, printed } from "./blocks.ts";
import { Tty } from "./tty.ts";

/** The library compares all lines for every frame. Older ones are left to the terminal's scrollback. */
const MAX_KEPT_LINES = 3000;

/** Whoever the screen works for. */
export interface ScreenOwner {
  /** What changes from frame to frame, above and below the editor. `rows` is the room for both. */
  live(width: number, rows: number): { readonly above: string[]; readonly below: string[] };
  entered(text: string): void;
  escaped(): void;
  /** Ctrl-D in an empty editor. */
  left(): void;
}

/** A transcript that scrolls, and under it what is under way, an editor and a footer. All output goes here meanwhile. */
export class Screen {
  readonly #tty = new Tty();
  readonly #tui = new TUI(this.#tty);
  readonly #editor: Editor;
  readonly #owner: ScreenOwner;
  readonly #onExit = (): void => this.close();
  readonly #onContinue = (): void => this.#takeBack();
  #kept: { readonly block: Block; lines: string[] }[] = [];
  #undrawn: Block[] = [];
  #width = 0;
  #isShown = true;
  #isLeft = false;
  #deafUntilMs = 0;

  constructor(owner: ScreenOwner) {
    this.#owner = owner;
    const selectList = { selectedPrefix: plain, selectedText: plain, description: dim, scrollInfo: dim, noMatch: dim };
    this.#editor = new Editor(this.#tui, { borderColor: dim, selectList }, { paddingX: 1 });
    this.#editor.onSubmit = (text) => {
      this.#editor.addToHistory(text);
      if (text) owner.entered(text);
    };
    this.#tui.addChild({ render: (width) => this.#render(width), invalidate() {} });
    this.#tui.setFocus(this.#editor);
    this.#tui.addInputListener((keys) => ({ consume: this.#takes(keys) }));
    this.#tui.start();
    divertOutput((text) => this.add(printed(text.replace(/\n$/, ""))));
    process.on("exit", this.#onExit).on("SIGCONT", this.#onContinue);
  }

  get hasKeyboard(): boolean {
    return this.#tty.isReading && !this.#isLeft;
  }

  get isListening(): boolean {
    return this.hasKeyboard && Date.now() >= this.#deafUntilMs;
  }

  /** What is in the editor. */
  get draft(): string {
    return this.#editor.getExpandedText();
  }

  /** Empties the editor into its history, and for a moment takes no keys, since they were meant for what is gone. */
  shelveDraft(deafMs = 0): void {
    this.#editor.addToHistory(this.draft);
    this.#editor.setText("");
    this.#deafUntilMs = Date.now() + deafMs;
    this.refresh();
  }

  add(block: Block): void {
    this.#undrawn.push(block);
    this.refresh();
  }

  refresh(): void {
    this.#tui.requestRender();
  }

  /** Leaves the transcript, and the terminal as it was found. */
  close(): void {
    process.off("exit", this.#onExit).off("SIGCONT", this.#onContinue);
    divertOutput(undefined);
    this.#giveUp();
  }

  #giveUp(): void {
    if (!this.#isShown) return;
    this.#isShown = false;
    // biome-ignore lint/complexity/useLiteralKeys: the library has no public way to draw at once
    this.#tui["doRender"]();
    this.#tui.stop();
    // It has left the cursor two rows below the empty one that ends the transcript.
    this.#tty.write("\x1b[2A");
  }

  /** After Ctrl-Z, `fg` or `bg`. The shell has written below the transcript, so that is not drawn again. */
  #takeBack(): void {
    this.#giveUp();
    this.#kept = [];
    Object.assign(this.#tui, { previousLines: [], previousWidth: 0, previousHeight: 0, renderRequested: false });
    this.#isShown = true;
    this.#tui.start();
  }

  /** The keyboard is raw, so Ctrl-C and Ctrl-Z arrive as keys. Returns whether the editor is not to get them. */
  #takes(keys: string): boolean {
    const isEmpty = this.#editor.getText() === "";
    if (matchesKey(keys, "ctrl+c")) {
      if (isEmpty) process.kill(process.pid, "SIGINT");
      else this.shelveDraft();
    } else if (matchesKey(keys, "ctrl+z")) {
      this.#giveUp();
      process.kill(0, "SIGTSTP");
    } else if (!this.isListening) return true;
    else if (matchesKey(keys, "escape")) this.#owner.escaped();
    else if (matchesKey(keys, "ctrl+d") && isEmpty) {
      this.#isLeft = true;
      this.#owner.left();
    } else return false;
    return true;
  }

  #transcript(width: number): string[] {
    const laidOut = (block: Block): string[] => block(width).map((line) => fit(line, width));
    const isResized = width !== this.#width;
    const isLong = this.#kept.reduce((sum, { lines }) => sum + lines.length, 0) > MAX_KEPT_LINES;
    // Either makes the library draw one screenful anew, so what is new waits for the next frame.
    const startsOver = this.#kept.length > 0 && (isResized || (isLong && this.#kept.length > 2 * this.#tty.rows));
    if (startsOver && this.#isShown) {
      this.#kept = this.#kept.slice(-this.#tty.rows).map(({ block }) => ({ block, lines: laidOut(block) }));
      setImmediate(() => this.refresh());
    } else for (const block of this.#undrawn.splice(0)) this.#kept.push({ block, lines: laidOut(block) });
    this.#width = width;
    return this.#kept.flatMap(({ lines }) => lines);
  }

  #render(width: number): string[] {
    const transcript = this.#transcript(width);
    if (!this.#isShown) return [...transcript, ""];
    const editor = this.hasKeyboard ? this.#editor.render(width) : [];
    const { above, below } = this.#owner.live(width, this.#tty.rows - editor.length - 1);
    // A row that has scrolled off the top could not be drawn again.
    const foot = [...above, ...editor, ...below].slice(-this.#tty.rows);
    return [...transcript, ...foot.map((line) => fit(line, width))];
  }
}
