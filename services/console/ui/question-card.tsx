import { Check, MessageCircleQuestionMark, ShieldQuestionMark } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { isAsked, mayOnRun, type Ownership } from "../../../schemas/rights.ts";
import type { Question, Reply, Topic } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { useAction } from "../api/use-action.ts";
import { formatDate } from "../format.ts";
import { splitDiffs } from "../model/diff.ts";
import { submitOnControlEnter } from "./field.tsx";
import { Problem } from "./states.tsx";

/** Characters that are invisible, or that reorder their neighbours: either could disguise what is being approved. */
const DISGUISING = /[\u200b\u2028\u2029\u202a-\u202e\u2060\u2066-\u2069\ufeff]|(?![\n\t]|\r\n)\p{Cc}/gu;

const undisguised = (text: string): string =>
  text.replace(DISGUISING, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Word for word, never as Markdown, which can hide text. */
export function QuestionText({ text }: { readonly text: string }): ReactNode {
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

/** What has been typed outlasts its card, which goes when the slider moves or another task is opened. */
const unsent = new Map<string, string>();

interface QuestionCardProps {
  readonly run: string;
  readonly ownership: Ownership;
  readonly question: Question & { readonly topic: Topic };
  readonly asker: ReactNode;
  readonly onReply: (reply: Reply) => Promise<unknown>;
}

export function QuestionCard({ run, ownership, question, asker, onReply }: QuestionCardProps): ReactNode {
  const { kind, topic, text, options, groups = [], expiresAt } = question;
  const caller = useCaller();
  const mayReply = mayOnRun(caller, "reply", ownership) && isAsked(caller, question);
  const key = `${run} ${question.id}`;
  const [typed, setTyped] = useState(unsent.get(key) ?? "");
  const [isSent, setSent] = useState(false);
  const { isBusy, error, perform } = useAction();
  const reply = (given: Reply): void =>
    perform(async () => {
      await onReply(given);
      unsent.delete(key);
      setSent(true);
    });
  const hasWords = typed.trim() !== "";
  const decide = (approve: boolean): void => reply({ approve, ...(hasWords && { reason: typed }) });
  const takesAnswer = kind === "question" || topic === "doubt";
  const takesApproval = topic !== "question";
  // Someone who has written what should change must not be led to approve.
  const leadsWithAnswer = takesAnswer && (hasWords || !takesApproval);
  const label = takesAnswer ? "Your answer" : "Your reason";
  return (
    <form
      className="card question stack tight"
      data-tone="ask"
      aria-label={kind === "approval" ? "Approval" : "Question"}
      onSubmit={(event) => {
        event.preventDefault();
        if (takesAnswer && hasWords) reply({ text: typed });
      }}
    >
      <header className="card-title">
        {kind === "approval" ? <ShieldQuestionMark /> : <MessageCircleQuestionMark />}
        <span>
          {kind === "approval" ? "Approval for" : "Question from"} {asker}
        </span>
      </header>
      <QuestionText text={text} />
      {(groups.length > 0 || expiresAt) && (
        <ul className="facts">
          {groups.length > 0 && <li>For {groups.join(" or ")}</li>}
          {expiresAt && (
            <li>
              Expires <time dateTime={expiresAt}>{formatDate(expiresAt)}</time>
            </li>
          )}
        </ul>
      )}
      {!mayReply ? (
        <p className="muted">Someone else has to reply to this.</p>
      ) : isSent ? (
        <p className="row muted" role="status">
          <Check /> Your reply is recorded.
        </p>
      ) : (
        <fieldset className="stack tight" disabled={isBusy}>
          {options.length > 0 && (
            <div className="row wrap">
              {[...new Set(options)].map((option) => (
                <button key={option} type="button" className="button option" onClick={() => reply({ text: option })}>
                  {undisguised(option)}
                </button>
              ))}
            </div>
          )}
          <textarea
            rows={2}
            aria-label={label}
            placeholder={takesAnswer ? label : "A reason, if you want to give one"}
            value={typed}
            onChange={({ target }) => {
              unsent.set(key, target.value);
              setTyped(target.value);
            }}
            onKeyDown={submitOnControlEnter}
          />
          <Problem text={error} />
          <div className="row end wrap">
            {takesApproval && (
              <button type="button" className="button" onClick={() => decide(false)}>
                Deny
              </button>
            )}
            {takesAnswer && (
              <button type="submit" className={leadsWithAnswer ? "button primary" : "button"} disabled={!hasWords}>
                Send answer
              </button>
            )}
            {takesApproval && (
              <button
                type="button"
                className={leadsWithAnswer ? "button" : "button primary"}
                onClick={() => decide(true)}
              >
                Approve
              </button>
            )}
          </div>
        </fieldset>
      )}
    </form>
  );
}
