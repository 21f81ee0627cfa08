import { Check, MessageCircleQuestionMark, ShieldQuestionMark } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import { isAsked, mayOnRun, type Ownership } from "../../../schemas/rights.ts";
import type { Question, Reply, Topic } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { useAction } from "../api/use-action.ts";
import { formatDate } from "../format.ts";
import { splitDiffs } from "../model/diff.ts";
import { warningFor } from "../model/reply-warnings.ts";
import { useSteady } from "./clicks.ts";
import { forgetFailure, reportFailure } from "./failed-replies.tsx";
import { submitOnControlEnter } from "./field.tsx";
import { FormDialog } from "./form-dialog.tsx";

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
  readonly isToolStep: boolean;
  readonly onReply: (reply: Reply, key: string) => Promise<unknown>;
}

export function QuestionCard({ run, ownership, question, asker, isToolStep, onReply }: QuestionCardProps): ReactNode {
  const { kind, topic, text, options, groups = [], expiresAt, mayRepeat } = question;
  const caller = useCaller();
  const mayReply = mayOnRun(caller, "reply", ownership) && isAsked(caller, question);
  const place = `${run} ${question.id}`;
  const [typed, setTyped] = useState(unsent.get(place) ?? "");
  const [isSent, setSent] = useState(false);
  const [held, setHeld] = useState<Reply>();
  const form = useRef<HTMLFormElement>(null);
  const { isSteady, guard } = useSteady(form);
  const { isBusy, perform } = useAction();
  const send = (given: Reply): void =>
    perform(async (key) => {
      await onReply(given, key).catch((failure: unknown) => {
        reportFailure(place, run, given, failure);
        throw failure;
      });
      forgetFailure(place);
      unsent.delete(place);
      setSent(true);
    });
  const situation = { topic, isGate: topic === "step" && kind === "approval", isToolStep, typed: typed.trim() };
  const warning = held && warningFor(held, situation);
  const reply = (given: Reply): void => (warningFor(given, situation) ? setHeld(given) : send(given));
  const hasWords = typed.trim() !== "";
  const decide = (approve: boolean): void => reply({ approve, ...(hasWords && { reason: typed }) });
  const takesAnswer = kind === "question" || topic === "doubt";
  const takesApproval = topic !== "question";
  // Someone who has written what should change must not be led to approve.
  const leadsWithAnswer = takesAnswer && (hasWords || !takesApproval);
  const label = takesAnswer ? "Your answer" : "Your reason";
  return (
    <>
      <form
        ref={form}
        onClickCapture={guard}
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
                  <button
                    key={option}
                    type="button"
                    className="button option"
                    aria-disabled={!isSteady}
                    onClick={() => reply({ text: option })}
                  >
                    {undisguised(option)}
                  </button>
                ))}
              </div>
            )}
            <textarea
              rows={2}
              aria-label={label}
              placeholder={takesAnswer ? label : "If you deny it: why, or what should change"}
              value={typed}
              onChange={({ target }) => {
                unsent.set(place, target.value);
                setTyped(target.value);
              }}
              onKeyDown={submitOnControlEnter}
            />
            <div className="row end wrap">
              {takesApproval && (
                <button type="button" className="button" aria-disabled={!isSteady} onClick={() => decide(false)}>
                  Deny
                </button>
              )}
              {mayRepeat && (
                <button
                  type="button"
                  className="button"
                  aria-disabled={!isSteady}
                  onClick={() => reply({ approve: true, always: true })}
                >
                  Allow all repeats
                </button>
              )}
              {takesAnswer && (
                <button
                  type="submit"
                  className={leadsWithAnswer ? "button primary" : "button"}
                  disabled={!hasWords}
                  aria-disabled={!isSteady}
                >
                  Send answer
                </button>
              )}
              {takesApproval && (
                <button
                  type="button"
                  className={leadsWithAnswer ? "button" : "button primary"}
                  aria-disabled={!isSteady}
                  onClick={() => decide(true)}
                >
                  Approve
                </button>
              )}
            </div>
          </fieldset>
        )}
      </form>
      {held && warning && (
        <FormDialog
          title={warning.title}
          action={warning.action}
          isDangerous={"approve" in held && !held.approve}
          onSubmit={async () => send(held)}
          onClose={() => setHeld(undefined)}
        >
          <p>{warning.text}</p>
        </FormDialog>
      )}
    </>
  );
}
