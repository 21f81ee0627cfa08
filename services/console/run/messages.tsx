import { UserRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { agentFor, type PersonMessage } from "../../../packages/core/state/talk.ts";
import { formatClock, plural } from "../format.ts";
import type { RunView } from "../model/run-feed.ts";
import { isWithin } from "../model/scope.ts";
import { Badge } from "../ui/status.tsx";
import { Prose, Verbatim } from "../ui/text.tsx";
import { TaskLink } from "./task-link.tsx";

const MESSAGES_PER_PAGE = 10;

interface Props {
  readonly view: RunView;
  readonly message: PersonMessage;
}

/** Whether its agent has heard it and said something, before a withdrawn call was put back. */
function hasInterimReply({ view: { state, history }, message }: Props): boolean {
  const { heardSeq = state.seq } = message;
  const { events } = history.of(agentFor(state, message)?.id ?? "");
  const since = events.filter(({ seq }) => seq > heardSeq && seq <= state.seq);
  return since.some((event) => event.type === "tool.requested" && event.data.putBack?.reply.trim());
}

function Standing({ view, message }: Props): ReactNode {
  if (message.followedUpSeq) return <Badge tone="busy">follow-up</Badge>;
  if (message.hasFailed) return <Badge tone="bad">the reply failed</Badge>;
  const isOpen = view.state.talk.open.has(message);
  if (isOpen && hasInterimReply({ view, message })) return <Badge tone="busy">interim reply</Badge>;
  if (isOpen) return <Badge tone="warn">no reply yet</Badge>;
  return !message.bearer && <Badge>not answered</Badge>;
}

/** What a person said, word for word. */
export function SaidNote({ view, message }: Props): ReactNode {
  const at = view.history.events[message.seq - 1]?.at;
  return (
    <section className="card tinted note" data-tone="ask">
      <h3 className="card-title">
        <UserRound /> <span className="fill">A person said</span>
        <Standing view={view} message={message} />
        <time className="muted figures" dateTime={at}>
          {at && formatClock(at)}
        </time>
      </h3>
      <Verbatim text={message.text} isCode={false} />
    </section>
  );
}

/** People's messages up to the slider, each with its reply. Nothing while there are none. */
export function Messages({ view }: Pick<Props, "view">): ReactNode {
  const { state, within } = view;
  const [shown, setShown] = useState(MESSAGES_PER_PAGE);
  const messages = state.talk.all.filter((message) => isWithin(within, agentFor(state, message)));
  if (messages.length === 0) return null;
  return (
    <section className="stack tight" aria-label="Messages">
      <h2 className="label">Messages</h2>
      {messages.length > shown && (
        <button type="button" className="button small centred" onClick={() => setShown(shown * 4)}>
          {plural(messages.length - shown, "earlier message")}
        </button>
      )}
      {messages.slice(-shown).map((message) => (
        <div key={message.seq} className="stack tight">
          <SaidNote view={view} message={message} />
          {message.reply !== undefined && (
            <section className="card note" data-tone="plain">
              <h3 className="card-title">
                <TaskLink task={agentFor(state, message)?.id ?? message.resultStep} /> replied
              </h3>
              <Prose text={message.reply} />
            </section>
          )}
        </div>
      ))}
    </section>
  );
}
