import { Check, MessageCircleQuestionMark, ShieldQuestionMark } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { undisguised } from "../../../packages/core/disguises.ts";
import { mayReplyTo, type Ownership } from "../../../schemas/rights.ts";
import type { Context, Question, Reply, Topic } from "../../../schemas/types.ts";
import { useCaller } from "../api/caller.ts";
import { mayPass } from "../api/gateway.ts";
import { describeFailure, useAction } from "../api/use-action.ts";
import { useDraft } from "../drafts.ts";
import { formatDate } from "../format.ts";
import type { Message } from "../model/latest-messages.ts";
import { warningFor } from "../model/reply-warnings.ts";
import { amendUnsent, noteCard, placeOf, unsentReplies } from "../model/unsent-replies.ts";
import { useSteady } from "./clicks.ts";
import { ContextFacts } from "./context-facts.tsx";
import { submitOnControlEnter } from "./field.tsx";
import { FormDialog } from "./form-dialog.tsx";
import { LatestMessages } from "./latest-messages.tsx";
import { QuestionText } from "./question-text.tsx";

interface QuestionCardProps {
  readonly run: string;
  readonly ownership: Ownership;
  readonly question: Question & { readonly topic: Topic };
  readonly asker: ReactNode;
  readonly isToolStep: boolean;
  readonly messages: readonly Message[];
  /** Left out where the page already shows it. */
  readonly context?: Context | undefined;
  readonly onReply: (reply: Reply, key: string) => Promise<unknown>;
}

export function QuestionCard({
  run,
  ownership,
  question,
  asker,
  isToolStep,
  messages,
  context = {},
  onReply,
}: QuestionCardProps): ReactNode {
  const { kind, topic, text, options, groups = [], expiresAt, mayRepeat } = question;
  const caller = useCaller();
  const mayReply = mayReplyTo(caller, ownership, question);
  const address = { run, question: question.id };
  const place = placeOf(address);
  const typed = useDraft(unsentReplies, place)?.typed ?? "";
  useEffect(() => noteCard(place), [place]);
  const [isSent, setSent] = useState(false);
  const [held, setHeld] = useState<Reply>();
  const form = useRef<HTMLFormElement>(null);
  const { isSteady, guard } = useSteady(form);
  const { isBusy, perform } = useAction();
  const send = (given: Reply): void =>
    perform(async (key) => {
      await onReply(given, key).catch((failure: unknown) => {
        amendUnsent(address, { failure: { reply: given, why: describeFailure(failure), isUnsure: mayPass(failure) } });
        throw failure;
      });
      unsentReplies.delete(place);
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
        data-question={question.id}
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
        <QuestionText text={text} topic={topic} />
        {topic !== "question" && <LatestMessages question={text} messages={messages} />}
        {(groups.length > 0 || expiresAt || Object.keys(context).length > 0) && (
          <ul className="facts">
            <ContextFacts context={context} />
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
              onChange={({ target }) => amendUnsent(address, { typed: target.value })}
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
