import { CodeXml } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { sliceWhole } from "../../../packages/core/text.ts";
import type { Json } from "../../../schemas/types.ts";
import { formatCount, formatJson } from "../format.ts";
import { keepNames } from "./keep-names.ts";
import { Boundary } from "./states.tsx";

/** Markdown parsers take quadratic time on some input, so a longer text is shown as it is. */
const MAX_MARKDOWN_CHARS = 20_000;
/** Dozens of quotes or lists inside one another would overflow the parser's stack. */
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){32}/m;
/** Markdown may drop or replace these. */
const MARKUP = /[*_`~\\&#|>[]/;
const FIRST_CHARS = 20_000;
const PLUGINS = [remarkGfm, keepNames];
const LINKABLE = /^(?:https?:\/\/|mailto:)/i;

export function OutsideLink({ href, children }: { readonly href?: unknown; readonly children?: ReactNode }): ReactNode {
  if (typeof href !== "string" || !LINKABLE.test(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** An image becomes a link: fetching it would let a model send what it knows to an address of its choice. */
const COMPONENTS: Components = {
  a: OutsideLink,
  img: ({ src, alt }) => <OutsideLink href={src}>[image{alt ? `: ${alt}` : ""}]</OutsideLink>,
};

/** Text exactly as it is. A long one opens in pieces. */
export function Verbatim({ text, isCode = true }: { readonly text: string; readonly isCode?: boolean }): ReactNode {
  const [shownChars, setShownChars] = useState(FIRST_CHARS);
  return (
    <>
      <pre className={isCode ? "code" : "plain-text"}>{sliceWhole(text, 0, shownChars)}</pre>
      {text.length > shownChars && (
        <button type="button" className="button small" onClick={() => setShownChars(shownChars * 4)}>
          Show more ({formatCount(text.length - shownChars)} characters left)
        </button>
      )}
    </>
  );
}

/** Markdown from a model, with a switch to the text as it was written. HTML in it is shown as text. */
export const Prose = memo(function Prose({ text }: { readonly text: string }): ReactNode {
  const [isAsWritten, setAsWritten] = useState(false);
  const plain = <Verbatim text={text} isCode={false} />;
  if (text.length > MAX_MARKDOWN_CHARS || DEEP_NESTING.test(text)) return plain;
  const drawn = (
    <Boundary fallback={plain}>
      <div className="prose">
        <Markdown remarkPlugins={PLUGINS} components={COMPONENTS}>
          {text}
        </Markdown>
      </div>
    </Boundary>
  );
  if (!MARKUP.test(text)) return drawn;
  return (
    <div className="switched-text">
      <div className="fill">{isAsWritten ? plain : drawn}</div>
      <button
        type="button"
        className="button small"
        aria-label="Show as written"
        title="Show as written"
        aria-pressed={isAsWritten}
        onClick={() => setAsWritten(!isAsWritten)}
      >
        <CodeXml />
      </button>
    </div>
  );
});

export function Output({ value }: { readonly value: Json }): ReactNode {
  return typeof value === "string" ? <Prose text={value} /> : <Verbatim text={formatJson(value)} />;
}
