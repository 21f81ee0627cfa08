import { type ReactNode, useMemo } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import type { Topic } from "../../../schemas/types.ts";
import { isPlainText, type Piece, splitArguments } from "../model/arguments.ts";
import { splitDiffs } from "../model/diff.ts";
import { Fold } from "./fold.tsx";

function Words({ text }: { readonly text: string }): ReactNode {
  const passages = useMemo(() => [...splitDiffs(undisguised(text)).entries()], [text]);
  return passages.map(([place, passage]) =>
    passage.kind === "text" ? (
      <p key={place} className="plain-text">
        {passage.text.replace(/^\n+/, "").trimEnd()}
      </p>
    ) : (
      <pre key={place} className="code diff">
        {[...passage.lines.entries()].map(([line, { kind, text }]) => (
          <span key={line} data-line={kind}>{`${text}\n`}</span>
        ))}
      </pre>
    ),
  );
}

function Arguments({ text, rows }: Required<Piece>): ReactNode {
  return (
    <div>
      <table className="arguments" aria-label="Arguments">
        <tbody>
          {rows.map(([name, value]) => (
            <tr key={name}>
              <th scope="row">{undisguised(name)}</th>
              <td>{undisguised(isPlainText(value) ? value : JSON.stringify(value, null, 2))}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <Fold summary="Exact JSON">{() => <pre className="code">{undisguised(text)}</pre>}</Fold>
    </div>
  );
}

/** Word for word, never as Markdown, which can hide text. */
export function QuestionText({ text, topic }: { readonly text: string; readonly topic?: Topic }): ReactNode {
  const isOfCall = topic === "call" || topic === "doubt";
  const pieces = useMemo((): Piece[] => (isOfCall ? splitArguments(text) : [{ text }]), [text, isOfCall]);
  return [...pieces.entries()].map(([place, { text, rows }]) =>
    rows ? <Arguments key={place} text={text} rows={rows} /> : <Words key={place} text={text} />,
  );
}
