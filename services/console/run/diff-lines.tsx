import { Fragment, memo, type ReactNode, startTransition, useDeferredValue, useEffect, useMemo, useState } from "react";
import {
  type ChangeData,
  Diff,
  type GutterOptions,
  getChangeKey,
  type HunkData,
  type TokenNode,
} from "react-diff-view";
import { plural } from "../format.ts";
import { languageOf, tokensOf } from "../model/diff-colours.ts";
import { type Piece, piecesOf } from "../model/diff-pieces.ts";
import type { Hunk, Line } from "../model/diff-reading.ts";
import { spelledOut } from "../ui/spelled-out.tsx";
import "../styles/diff.css";

const PIECES_AT_A_TIME = 4;

/** Numbered from 1, since the viewer does work for every line of the file before the last that it is given. */
function changeOf({ type, text: content, oldNumber, newNumber }: Line, first: Line): ChangeData {
  const oldLineNumber = oldNumber - first.oldNumber + 1;
  const newLineNumber = newNumber - first.newNumber + 1;
  if (type === "insert") return { type, content, isInsert: true, lineNumber: newLineNumber };
  if (type === "delete") return { type, content, isDelete: true, lineNumber: oldLineNumber };
  return { type, content, isNormal: true, oldLineNumber, newLineNumber };
}

/** A grammar's names are no classes, since the console has a `number` and a `table` of its own. */
function drawn({ type, value, properties, children }: TokenNode, key: number): ReactNode {
  const content = typeof value === "string" ? spelledOut(value) : children?.map(drawn);
  if (type === "text") return <Fragment key={key}>{content}</Fragment>;
  return (
    <span key={key} data-token={type === "edit" ? "changed-word" : properties?.className?.join(" ")}>
      {content}
    </span>
  );
}

const renderToken = (token: TokenNode, _: unknown, key: number): ReactNode => drawn(token, key);

function remarkOn({ omitted, ending }: Line): string | undefined {
  if (omitted > 0) return `This line has ${plural(omitted, "more character")}.`;
  return ending === "none" ? "No line break at the end of the file." : undefined;
}

interface PieceProps {
  readonly piece: Piece;
  readonly language: string | undefined;
}

const PieceView = memo(function PieceView({ piece: { heading, lines }, language }: PieceProps): ReactNode {
  const lineOf = new Map(lines.map((line) => [changeOf(line, lines[0] ?? line), line]));
  const changes = [...lineOf.keys()];
  const oldLines = lines.filter(({ type }) => type !== "insert").length;
  const newLines = lines.filter(({ type }) => type !== "delete").length;
  const hunk: HunkData = { content: "", oldStart: 1, newStart: 1, oldLines, newLines, changes };
  const remarks = Object.fromEntries([...lineOf].map(([change, line]) => [getChangeKey(change), remarkOn(line)]));
  const renderGutter = ({ change, side }: GutterOptions): ReactNode => {
    if (side === "old") return change.type !== "insert" && lineOf.get(change)?.oldNumber;
    return change.type !== "delete" && lineOf.get(change)?.newNumber;
  };
  return (
    <div className="diff-piece">
      {heading && <p className="diff-heading clipped">{spelledOut(heading)}</p>}
      <Diff
        viewType="unified"
        diffType="modify"
        hunks={[hunk]}
        tokens={tokensOf(hunk, language)}
        widgets={remarks}
        renderToken={renderToken}
        renderGutter={renderGutter}
        generateLineClassName={({ changes: [change] }) => `ends-${change && lineOf.get(change)?.ending}`}
      />
    </div>
  );
});

/** React draws them in the background, but would hold up the page to finish any one change that took too long. */
function useFewAtATime(wanted: readonly Piece[]): readonly Piece[] {
  const pieces = useDeferredValue(wanted);
  const [count, setCount] = useState(1);
  useEffect(() => {
    if (count < pieces.length) startTransition(() => setCount(count + PIECES_AT_A_TIME));
  }, [count, pieces]);
  return pieces.slice(0, count);
}

export function DiffLines({ hunks, path }: { readonly hunks: readonly Hunk[]; readonly path: string }): ReactNode {
  const wanted = useMemo(() => hunks.flatMap(piecesOf), [hunks]);
  const pieces = useFewAtATime(wanted);
  const last = wanted.at(-1)?.lines.at(-1);
  const digits = String(Math.max(last?.oldNumber ?? 0, last?.newNumber ?? 0)).length;
  const endings = new Set(hunks.flatMap(({ lines }) => lines.map(({ ending }) => ending)));
  const isMixed = endings.has("crlf") && endings.has("lf");
  return (
    <div
      className="diff-lines"
      data-digits={digits}
      data-mixed-endings={isMixed}
      aria-busy={pieces.at(-1) !== wanted.at(-1)}
    >
      {endings.has("crlf") && !isMixed && <p className="diff-remark">These lines end in CRLF.</p>}
      {[...pieces.entries()].map(([place, piece]) => (
        <PieceView key={place} piece={piece} language={languageOf(path)} />
      ))}
    </div>
  );
}
