import {
  Ban,
  Check,
  CircleDashed,
  Clock,
  LoaderCircle,
  type LucideIcon,
  Pause,
  SkipForward,
  Undo2,
  X,
} from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import type { RunEntry, TaskStatus } from "../../../schemas/types.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "ask" | "plain";

/** True on the page of a run that has work left, and no process to do it. */
export const StoppedContext = createContext(false);

export type ShownStatus = TaskStatus | "stopped";

/** The log of a process that has died still says that its tasks are running. */
export const shownStatus = (status: ShownStatus, isStopped: boolean): ShownStatus =>
  isStopped && status === "running" ? "stopped" : status;

/** Each has a shape of its own, so that colour is never the only sign. */
const LOOKS: Record<ShownStatus, readonly [LucideIcon, Tone]> = {
  pending: [CircleDashed, "plain"],
  running: [LoaderCircle, "busy"],
  stopped: [Pause, "warn"],
  waiting: [Clock, "ask"],
  completed: [Check, "good"],
  failed: [X, "bad"],
  skipped: [SkipForward, "plain"],
  cancelled: [Ban, "plain"],
};

export function StatusIcon({ status: logged }: { readonly status: ShownStatus }): ReactNode {
  const status = shownStatus(logged, useContext(StoppedContext));
  const [Icon, tone] = LOOKS[status];
  return (
    <span className="status-icon" data-tone={tone} role="img" aria-label={status}>
      <Icon className={status === "running" ? "spinning" : undefined} />
    </span>
  );
}

export function StatusBadge({ status: logged }: { readonly status: ShownStatus }): ReactNode {
  const status = shownStatus(logged, useContext(StoppedContext));
  const title = status === "stopped" ? "Nothing works on this run until it is resumed." : undefined;
  const [Icon, tone] = LOOKS[status];
  return (
    <span className="badge status" data-tone={tone} title={title}>
      <Icon className={status === "running" ? "spinning" : undefined} />
      {status}
    </span>
  );
}

export function UndoneBadge({ undone }: Pick<RunEntry, "undone">): ReactNode {
  if (!undone) return null;
  return (
    <Badge tone="warn">
      <Undo2 /> {undone === "all" ? "undone" : "partly undone"}
    </Badge>
  );
}

export function Badge({ tone = "plain", children }: { readonly tone?: Tone; readonly children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}
