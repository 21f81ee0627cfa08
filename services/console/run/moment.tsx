import {
  BookOpen,
  CircleAlert,
  CircleSlash,
  Flag,
  Hourglass,
  Info,
  type LucideIcon,
  MessageCircle,
  Undo2,
  UserRound,
  Workflow,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { describeReply, headingOf } from "../../../packages/core/debugging/describe-event.ts";
import type { Task } from "../../../packages/core/index.ts";
import { replierOf } from "../../../packages/core/replies.ts";
import type { Event, ToolCall } from "../../../schemas/types.ts";
import { formatClock, plural } from "../format.ts";
import { shownWait } from "../model/activity.ts";
import type { RunView } from "../model/run-feed.ts";
import { Fold } from "../ui/fold.tsx";
import { Picture } from "../ui/picture.tsx";
import { QuestionText } from "../ui/question-text.tsx";
import { Badge, type Tone } from "../ui/status.tsx";
import { Output, Prose, Verbatim } from "../ui/text.tsx";
import { Sources } from "./sources.tsx";
import { TaskLink } from "./task-link.tsx";
import { type Outcome, ToolCallView } from "./tool-call.tsx";

export interface Scene {
  readonly view: RunView;
  readonly task: Task;
  readonly outcomes: ReadonlyMap<string, Outcome>;
  /** The questions that have a form of their own further down. */
  readonly answerable: readonly string[];
}

function note(Icon: LucideIcon, tone: Tone, title: ReactNode, body?: ReactNode): ReactNode {
  return (
    <section className="card tinted note" data-tone={tone}>
      <h3 className="card-title">
        <Icon /> <span className="fill">{title}</span>
      </h3>
      {body}
    </section>
  );
}

const plain = (text: string): ReactNode => <Verbatim text={text} isCode={false} />;
const folded = (summary: ReactNode, text: () => string): ReactNode => (
  <Fold summary={summary}>{() => <Verbatim text={text()} />}</Fold>
);

function callView(call: ToolCall, { view, task, outcomes }: Scene): ReactNode {
  const isOpen = task.context.calls.some(({ id, result }) => id === call.id && !result);
  const outcome = outcomes.get(call.id);
  const pictures = outcome?.media?.flatMap((id) => view.state.media.get(id) ?? []);
  return (
    <Fragment key={call.id}>
      <ToolCallView call={call} outcome={outcome} isOpen={isOpen} />
      {pictures?.map((media) => (
        <Picture key={media.id} media={media} name={`A picture from ${call.name}`} />
      ))}
    </Fragment>
  );
}

/** A reply that became the result, word for word, is shown once, as the result. */
function isHandedIn({ seq, data }: Event<"model.replied">, { view: { history, state }, task }: Scene): boolean {
  const next = history.of(task.id).events.find((event) => event.seq > seq && event.type !== "task.landing");
  if (!next || next.seq > state.seq) return false;
  if (next.type === "message.answered") return next.data.answer === data.text.trim();
  if (next.type === "task.answered") return next.data.text.trim() === data.text.trim();
  return next.type === "task.completed" && next.data.output === data.text.trim();
}

function result({ seq, data }: Event<"task.completed">, { task }: Scene): ReactNode {
  const isCurrent = task.result?.version === seq;
  const title = (
    <span className="row spread">
      {data.rework ? `Asks for rework of ${data.rework.tasks.join(", ")}` : "Result"}
      {!isCurrent && <Badge>superseded</Badge>}
    </span>
  );
  const body = (
    <>
      {task.kind.givesLog && typeof data.output === "string" ? (
        <Verbatim text={data.output} />
      ) : (
        <Output value={data.output} />
      )}
      {[...new Set(data.assumptions)].map((text) => (
        <p key={text} className="plain-text muted small">
          Assumes: {text}
        </p>
      ))}
    </>
  );
  return note(Flag, isCurrent ? (data.rework ? "warn" : "good") : "plain", title, body);
}

function betweenAgents(event: Event<"message.delivered" | "message.answered">, { view, task }: Scene): ReactNode {
  const message = view.state.messages.get(event.data.message);
  if (!message) return null;
  const asker = <TaskLink task={message.asker.id} />;
  if (event.type === "message.delivered") {
    return note(MessageCircle, "busy", <>Question from {asker}</>, plain(message.question));
  }
  const answerer = <TaskLink task={message.sideTurn?.id ?? message.to}>{message.to}</TaskLink>;
  const title = message.asker === task ? <>Answer from {answerer}</> : <>Answer to {asker}</>;
  return note(MessageCircle, "busy", title, plain(event.data.answer));
}

function reply(event: Event<"person.replied">, { view }: Scene): ReactNode {
  if (event.data.expired)
    return note(Hourglass, "warn", "Expired", plain("Nobody replied in time, which counts as a denial."));
  const who = event.by === undefined ? "The person" : replierOf(event);
  return note(UserRound, "ask", `${who} replied`, plain(describeReply(event, view.state)));
}

/** One event as a part of its task's conversation. Bookkeeping shows as nothing. */
export function Moment({ event, scene }: { readonly event: Event; readonly scene: Scene }): ReactNode {
  const { history } = scene.view;
  switch (event.type) {
    case "task.started":
      return (
        <>
          <h3 className="attempt">
            Attempt {event.data.attempt} <time dateTime={event.at}>{formatClock(event.at)}</time>
          </h3>
          {scene.task.role !== undefined && folded("What it was told", () => history.promptAt(event.seq))}
        </>
      );
    case "model.replied":
      if (event.data.isSummary) return folded("Its summary of the work so far", () => event.data.text);
      return (
        <>
          {event.data.sources && <Sources sources={event.data.sources} />}
          {event.data.text.trim() !== "" && !isHandedIn(event, scene) && <Prose text={event.data.text} />}
          {event.data.calls.map((call) => callView(call, scene))}
        </>
      );
    case "agent.acted": {
      const { title, status, input, output } = event.data;
      const details = [input, output].filter(Boolean).join("\n\n") || "It gave no details.";
      return folded(`${status === "started" ? "Its own call" : `Its call ${status}`}: ${title}`, () => details);
    }
    case "tool.requested":
      return callView(event.data.call, scene);
    case "model.failed": {
      const { retryAt, message } = event.data;
      const title = `The model call failed${retryAt ? `; next try at ${formatClock(retryAt)}` : ""}`;
      return note(CircleAlert, retryAt ? "warn" : "bad", title, plain(message));
    }
    case "wait.began":
      return note(Hourglass, "plain", `Began to wait ${shownWait(event.data)}`);
    case "compensation.started":
      return note(Undo2, "warn", `Set to take back the call that began at event ${event.data.of}`);
    case "run.told":
      return note(UserRound, "ask", "A person told it", plain(event.data.text));
    case "task.answered":
      return note(Info, "plain", "Answered the message", <Prose text={event.data.text} />);
    case "task.followed_up":
      return note(Info, "plain", "Took the message as a follow-up");
    case "task.passed_over":
      return note(
        Info,
        "plain",
        "Passed over",
        plain(`It did not run, since ${event.data.reason}. Its result is null.`),
      );
    case "task.noted":
      if (["told", "said"].includes(event.data.about))
        return folded("It was shown what a person said", () => event.data.text);
      return folded(`A note to it: ${event.data.about.replaceAll("_", " ")}`, () => event.data.text);
    case "context.compacted":
      return folded(
        event.data.resultChars ? "Results were cut further" : "Earlier turns were compacted",
        () => event.data.digest || "This was done to fit the model's context.",
      );
    case "playbook.step_started":
      return folded(
        <>
          <BookOpen /> Playbook step <strong>{event.data.step}</strong>
        </>,
        () => history.promptAt(event.seq),
      );
    case "plan.started":
    case "plan.revised": {
      if (scene.task.kind.hasParts) {
        const made = event.type === "plan.started" ? "Made a list of" : "Made its list anew, with";
        return note(Workflow, "plain", `${made} ${plural(event.data.steps.length, "item")}`);
      }
      const links = event.data.steps.map(({ taskId }) => (
        <li key={taskId}>
          <TaskLink task={taskId} />
        </li>
      ));
      const title = event.type === "plan.started" ? "Handed on" : "Changed its plan";
      return note(Workflow, "plain", title, <ul className="facts">{links}</ul>);
    }
    case "message.delivered":
    case "message.answered":
      return betweenAgents(event, scene);
    case "message.undeliverable":
      return note(MessageCircle, "warn", headingOf(event), plain(event.data.reason));
    case "person.asked":
      if (scene.answerable.includes(event.data.id)) return null;
      return (
        <div data-question={event.data.id}>
          {note(UserRound, "ask", "Asked a person", <QuestionText {...event.data} />)}
        </div>
      );
    case "person.replied":
      return reply(event, scene);
    case "person.released":
      return note(Info, "plain", "The question was withdrawn before anybody replied");
    case "task.completed":
      return result(event, scene);
    case "task.sent_back":
      return note(Undo2, "warn", headingOf(event), plain(event.data.feedback));
    case "task.invalidated":
      return note(
        CircleSlash,
        "plain",
        headingOf(event),
        <p className="muted">What it built on has changed, so it starts afresh.</p>,
      );
    case "task.failed":
      return note(CircleAlert, "bad", `Failed: ${event.data.error.code}`, plain(event.data.error.message));
    case "task.skipped":
    case "task.cancelled":
      return note(Info, "plain", headingOf(event));
    default:
      return null;
  }
}
