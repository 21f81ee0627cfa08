/** The pieces that the screen is made of. Each makes its text inert before it adds any colour. */

import {
  Markdown,
  type MarkdownTheme,
  setCapabilities,
  truncateToWidth,
  visibleWidth,
  wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { inert } from "../../output.ts";

// A link's address is spelled out, so that its label cannot disguise it.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

/** Lines for a screen of that width. */
export type Block = (width: number) => string[];
export type Style = (text: string) => string;

const style = (on: number, off: number): Style =>
  process.env.NO_COLOR ? (text) => text : (text) => `\x1b[${on}m${text}\x1b[${off}m`;

export const plain: Style = (text) => text;
export const bold: Style = style(1, 22);
export const dim: Style = style(2, 22);
export const red: Style = style(31, 39);
export const green: Style = style(32, 39);
export const yellow: Style = style(33, 39);
export const cyan: Style = style(36, 39);

const MARKDOWN: MarkdownTheme = {
  heading: bold,
  link: cyan,
  linkUrl: dim,
  code: process.env.NO_COLOR ? (text) => `\`${text}\`` : cyan,
  codeBlock: plain,
  codeBlockBorder: dim,
  quote: plain,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic: style(3, 23),
  strikethrough: style(9, 29),
  underline: style(4, 24),
};

/** The parser takes quadratic time on some texts, so a longer one is shown as it was written. */
const MAX_MARKDOWN_CHARS = 12_000;
/** No screen is wider, and measuring a line of megabytes would hold the run up. */
const MAX_ROW_CHARS = 1000;

const untabbed = (text: string): string => text.replaceAll("\t", "  ");
const safe = (text: string): string => untabbed(inert(text));

/** The library takes quadratic time on a line without spaces, so it gets a long one in pieces. */
const wrapped = (text: string, width: number): string[] =>
  wrapTextWithAnsi(
    text.replace(/[^\n]+/g, (line) => line.replace(/.{2000}(?=.)/gsuy, "$&\n")),
    width,
  );

export const fit = (line: string, width: number): string =>
  visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line;

/** One line, cut at the screen's edge. */
export const row =
  (text: string, paint: Style = plain): Block =>
  (width) => [fit(paint(safe(text.slice(0, MAX_ROW_CHARS)).replaceAll("\n", " ")), width)];

export const stack =
  (...blocks: readonly Block[]): Block =>
  (width) =>
    blocks.flatMap((block) => block(width));

export const gap: Block = () => [""];

/** `first` goes before the first line, and `rest` before the others. */
export function beside(first: string, block: Block, rest: string = " ".repeat(visibleWidth(first))): Block {
  return (width) => block(Math.max(2, width - visibleWidth(first))).map((line, at) => (at === 0 ? first : rest) + line);
}

/** Text that output.ts has made inert, and may have coloured. A quoted line keeps its margin when it wraps. */
export const printed =
  (text: string): Block =>
  (width) =>
    untabbed(text)
      .split("\n")
      .flatMap((line) => {
        const margin = /^ {2}│ /.exec(line)?.[0] ?? "";
        return beside(margin, (room) => wrapped(line.slice(margin.length), room), margin)(width);
      });

export const prose =
  (text: string, paint: Style = plain): Block =>
  (width) =>
    wrapped(safe(text), width).map(paint);

export function markdown(text: string): Block {
  if (text.length > MAX_MARKDOWN_CHARS) return prose(text);
  return (width) => {
    try {
      return new Markdown(safe(text), 0, 0, MARKDOWN).render(width).map((line) => line.trimEnd());
    } catch {
      // Quotes or lists may be nested deeper than the stack.
      return prose(text)(width);
    }
  };
}
