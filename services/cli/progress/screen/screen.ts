import { CURSOR_MARKER, Editor, matchesKey, TUI, visibleWidth } from "@earendil-works/pi-tui";
import { divertOutput } from "../../output.ts";
import { type Block, dim, fit, plain, printed } from "./blocks.ts";
import { isInForeground, Tty } from "./tty.ts";

/** The library compares all lines for every frame. Older ones are left to the terminal's scrollback. */
const MAX_KEPT_LINES = 1000;

const LOOK_EVERY_MS = 1000;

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
  readonly #tty = new Tty(() => this.#startOver());
  readonly #tui = new TUI(this.#tty);
  readonly #editor: Editor;
  readonly #owner: ScreenOwner;
  readonly #onExit = (): void => this.close();
  readonly #onContinue = (): void => this.#takeBack();
  #kept: string[] = [];
  /** The lines last drawn under the transcript, as far as the cursor. */
  #footToCursor: string[] = [];
  #undrawn: Block[] = [];
  #isShown = true;
  #isLeft = false;
  #deafUntilMs = 0;
  #lookedMs = 0;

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

  /** No signal says that a running job has been brought to the foreground. */
  seekKeyboard(): void {
    if (this.#tty.isReading || !process.stdin.isTTY || Date.now() < this.#lookedMs + LOOK_EVERY_MS) return;
    this.#lookedMs = Date.now();
    if (isInForeground()) this.#takeBack();
  }

  add(block: Block): void {
    this.#undrawn.push(block);
    this.refresh();
  }

  refresh(): void {
    if (this.#kept.length > MAX_KEPT_LINES) this.#startOver();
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
    this.#drawNow();
    this.#tui.stop();
    // It has left the cursor two rows below the empty one that ends the transcript.
    this.#tty.write("\x1b[2A");
  }

  /** After Ctrl-Z, `fg` or `bg`. The shell has written below the transcript, so that is not drawn again. */
  #takeBack(): void {
    this.#giveUp();
    this.#forget();
    this.#isShown = true;
    this.#tui.start();
  }

  /**
   * Erases the foot, and leaves the transcript to the terminal. At a new size the library would erase the
   * scrollback instead, with the person's own commands, and draw everything again.
   */
  #startOver(): void {
    if (!this.#isShown) return;
    // The terminal has wrapped them at its new width.
    const heights = this.#footToCursor.map((line) => Math.max(1, Math.ceil(visibleWidth(line) / this.#tty.columns)));
    const up = heights.reduce((sum, height) => sum + height, -1);
    if (up >= 0) this.#tty.write(`\r${up > 0 ? `\x1b[${up}A` : ""}\x1b[J`);
    this.#forget();
    this.#drawNow();
  }

  // These two use private members of the library, which has no public way to do either.
  #forget(): void {
    this.#kept = [];
    this.#footToCursor = [];
    Object.assign(this.#tui, { previousLines: [], previousWidth: 0, previousHeight: 0, renderRequested: false });
  }

  #drawNow(): void {
    (this.#tui as unknown as { doRender(): void }).doRender();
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

  #render(width: number): string[] {
    for (const line of this.#undrawn.splice(0).flatMap((block) => block(width))) this.#kept.push(fit(line, width));
    if (!this.#isShown) return [...this.#kept, ""];
    const editor = this.hasKeyboard ? this.#editor.render(width) : [];
    const { above, below } = this.#owner.live(width, this.#tty.rows - editor.length - 1);
    // A row that has scrolled off the top could not be drawn again.
    const foot = [...above, ...editor, ...below].slice(-this.#tty.rows).map((line) => fit(line, width));
    // The library leaves the cursor at its marker. Without an editor, that is put on the foot's last line.
    if (!foot.some((line) => line.includes(CURSOR_MARKER))) foot.push(CURSOR_MARKER + (foot.pop() ?? ""));
    const at = foot.findIndex((line) => line.includes(CURSOR_MARKER));
    this.#footToCursor = [...foot.slice(0, at), `${foot[at]?.split(CURSOR_MARKER)[0]} `];
    return [...this.#kept, ...foot];
  }
}
