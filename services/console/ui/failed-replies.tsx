import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Reply } from "../../../schemas/types.ts";
import { mayPass } from "../api/gateway.ts";
import { describeFailure } from "../api/use-action.ts";
import { Store, useStore } from "../store.ts";

/** By question. A reply is mostly refused because its question is closed, and then its card is gone too. */
const failures = new Store<ReadonlyMap<string, string>>(new Map());

export function forgetFailure(question: string): void {
  failures.set(new Map([...failures.get()].filter(([each]) => each !== question)));
}

export function reportFailure(question: string, run: string, reply: Reply, failure: unknown): void {
  const what = "text" in reply ? "answer" : reply.approve ? "approval" : "denial";
  const outcome = mayPass(failure) ? "may not have been recorded, and is safe to send again" : "was not recorded";
  const text = `Your ${what} for run ${run} ${outcome}. ${describeFailure(failure)}`;
  failures.set(new Map([...failures.get(), [question, text]]));
}

export function FailedReplies(): ReactNode {
  return [...useStore(failures)].map(([question, text]) => (
    <div key={question} className="problem banner" data-tone="bad" role="alert">
      <CircleAlert />
      <span className="plain-text fill">{text}</span>
      <button type="button" className="button small" onClick={() => forgetFailure(question)}>
        Dismiss
      </button>
    </div>
  ));
}
