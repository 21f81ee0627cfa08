import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Task } from "../../../packages/core/index.ts";
import { agentFor } from "../../../packages/core/state/talk.ts";
import { formatJson } from "../format.ts";
import { shownActivity } from "../model/activity.ts";
import type { RunFeed } from "../model/run-feed.ts";
import { eventsOf } from "../model/setbacks.ts";
import { useStore } from "../store.ts";
import { Fold } from "../ui/fold.tsx";
import { Verbatim } from "../ui/text.tsx";
import { ItemList } from "./item-list.tsx";
import { SaidNote } from "./messages.tsx";
import { Moment, type Scene } from "./moment.tsx";
import { openQuestionsOf, RunQuestion } from "./open-questions.tsx";
import { callOutcomes } from "./tool-call.tsx";
import type { ViewProps } from "./view-props.ts";
import { SendButton } from "./waits.tsx";

const EVENTS_PER_PAGE = 200;
const NEAR_END_PX = 48;

/** Plain text: half-written Markdown would jump about as it grows. */
function Draft({ feed, request }: { readonly feed: RunFeed; readonly request: number }): ReactNode {
  const text = useStore(feed.drafts).get(request);
  return text && <p className="plain-text draft">{text}</p>;
}

/** Stays at the end as the content grows, unless the person has scrolled away or opened something. */
function Following({
  children,
  staysAtTop,
}: {
  readonly children: ReactNode;
  readonly staysAtTop: boolean;
}): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (staysAtTop || !element?.firstElementChild) return undefined;
    let isFollowing = true;
    let placedAt = 0;
    const observer = new ResizeObserver(() => {
      if (!isFollowing) return;
      element.scrollTop = element.scrollHeight;
      placedAt = element.scrollTop;
    });
    observer.observe(element.firstElementChild);
    element.onscroll = () => {
      if (element.scrollTop === placedAt) return;
      isFollowing = element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END_PX;
    };
    element.onclick = ({ target }) => {
      if (target instanceof Element && target.closest("summary, .button.small")) isFollowing = false;
    };
    return () => observer.disconnect();
  }, [staysAtTop]);
  return (
    <div ref={scroller} className="side-body">
      <div className="conversation">{children}</div>
    </div>
  );
}

/** Every attempt of a task, from its events, up to the slider. */
export function Conversation({ feed, view, task, isStopped }: ViewProps & { readonly task: Task }): ReactNode {
  const { state, isReplay } = view;
  const [shown, setShown] = useState(EVENTS_PER_PAGE);
  const events = eventsOf(view, task.id);
  const messages = state.talk.all.filter((message) => agentFor(state, message) === task);
  const turns = [...events, ...messages].sort((a, b) => a.seq - b.seq);
  const questions = openQuestionsOf(view).filter((question) => question.task === task);
  const scene: Scene = { view, task, outcomes: callOutcomes(events), answerable: questions.map(({ id }) => id) };
  const instructions = state.roleOf(task)?.instructions;
  const { item } = task.step;
  const activity = shownActivity(state, task, isStopped && !isReplay);
  return (
    <Following staysAtTop={task.kind.hasParts}>
      {task.step.task !== undefined && task.plan && <p className="plain-text assignment">{task.step.task}</p>}
      {item && (
        <Fold summary="Its item" startsOpen>
          {() => <Verbatim text={formatJson(item.value)} />}
        </Fold>
      )}
      {task.kind.hasParts && task.everyPlan.length > 0 && !task.isPassedOver && <ItemList state={state} task={task} />}
      {instructions && <Fold summary="Instructions of its role">{() => <Verbatim text={instructions} />}</Fold>}
      {turns.length > shown && (
        <button type="button" className="button small centred" onClick={() => setShown(shown * 3)}>
          Show earlier turns
        </button>
      )}
      {turns
        .slice(-shown)
        .map((turn) =>
          "type" in turn ? (
            <Moment key={turn.seq} event={turn} scene={scene} />
          ) : (
            <SaidNote key={turn.seq} view={view} message={turn} />
          ),
        )}
      {task.is("thinking") && !isReplay && <Draft feed={feed} request={task.context.enteredSeq} />}
      {questions.map((question) => (
        <RunQuestion key={question.id} feed={feed} state={state} question={question} />
      ))}
      {!task.hasEnded && questions.length === 0 && (
        <p className="activity-line" data-doing={activity.doing}>
          {activity.label}
        </p>
      )}
      <SendButton feed={feed} view={view} task={task} />
    </Following>
  );
}
