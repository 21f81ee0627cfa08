import { Hourglass, SendHorizontal } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Task } from "../../../packages/core/index.ts";
import { useMay } from "../api/caller.ts";
import { plural } from "../format.ts";
import { shownWait, stepWaitOf } from "../model/activity.ts";
import { isWithin, tasksWithin } from "../model/scope.ts";
import { SendDialog } from "./dialogs.tsx";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const MAX_LISTED = 12;

type Props = Pick<ViewProps, "feed" | "view">;

/** For data that its sender failed to send. */
export function SendButton({ feed, view, task }: Props & { readonly task: Task }): ReactNode {
  const mayReply = useMay("reply", view.history.state);
  const [isOpen, setOpen] = useState(false);
  const name = stepWaitOf(view.state, task)?.for;
  if (name === undefined || !mayReply || view.isReplay) return null;
  return (
    <>
      <button type="button" className="button small centred" onClick={() => setOpen(true)}>
        <SendHorizontal /> Send data
      </button>
      {isOpen && <SendDialog feed={feed} view={view} name={name} onClose={() => setOpen(false)} />}
    </>
  );
}

/** A list's items all wait for the same, so they are counted. */
function serviceWaits(tasks: readonly Task[]): string[] {
  const counts = new Map<string, number>();
  for (const { context } of tasks) {
    const { waitingFor, outage } = context;
    const what =
      (waitingFor === "batch" && "a batch, which may take up to a day") ||
      (waitingFor === "model" && `${outage?.model}, which is away`);
    if (what) counts.set(what, (counts.get(what) ?? 0) + 1);
  }
  return [...counts].map(([what, count]) => `${plural(count, "task")} ${count === 1 ? "waits" : "wait"} for ${what}`);
}

/** The steps that wait for a time or for data, and the tasks that wait for a model's service. */
export function Waits({ view: { state, within } }: Pick<ViewProps, "view">): ReactNode {
  const waits = [...state.waits.keys()].flatMap((task) => {
    const wait = isWithin(within, task) && stepWaitOf(state, task);
    return wait ? { task, wait } : [];
  });
  const waiting = state.phase === "running" ? tasksWithin(state, within).filter((task) => task.is("waiting")) : [];
  const forServices = serviceWaits(waiting);
  if (waits.length + forServices.length === 0) return null;
  return (
    <section className="card stack tight" data-tone="ask" aria-label="Waits">
      <h2 className="card-title">
        <Hourglass /> Waiting
      </h2>
      {forServices.map((text) => (
        <p key={text} className="plain-text">
          {text}
        </p>
      ))}
      {waits.slice(0, MAX_LISTED).map(({ task, wait }) => (
        <p key={task.id} className="plain-text">
          <TaskLink task={task.id} /> waits {shownWait(wait)}
        </p>
      ))}
      {waits.length > MAX_LISTED && (
        <p className="muted small">And {plural(waits.length - MAX_LISTED, "more step")}.</p>
      )}
    </section>
  );
}
