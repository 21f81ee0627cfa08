import { Ban, Check, CircleDashed, Clock, LoaderCircle, type LucideIcon, Pause, SkipForward, X } from "lucide-react";
import type { ReactNode } from "react";
import type { TaskStatus } from "../../../schemas/types.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "ask" | "plain";

/** Each has a shape of its own, so that colour is never the only sign. */
const LOOKS: Record<TaskStatus, readonly [LucideIcon, Tone]> = {
  pending: [CircleDashed, "plain"],
  running: [LoaderCircle, "busy"],
  waiting: [Clock, "ask"],
  completed: [Check, "good"],
  failed: [X, "bad"],
  skipped: [SkipForward, "plain"],
  cancelled: [Ban, "plain"],
};

export function StatusIcon({ status }: { readonly status: TaskStatus }): ReactNode {
  const [Icon, tone] = LOOKS[status];
  return (
    <span className="status-icon" data-tone={tone} role="img" aria-label={status}>
      <Icon className={status === "running" ? "spinning" : undefined} />
    </span>
  );
}

export function StatusBadge({ status }: { readonly status: TaskStatus }): ReactNode {
  const [Icon, tone] = LOOKS[status];
  return (
    <span className="badge status" data-tone={tone}>
      <Icon className={status === "running" ? "spinning" : undefined} />
      {status}
    </span>
  );
}

/** For a run that has work left, and no process to do it. */
export function StoppedBadge(): ReactNode {
  return (
    <span className="badge status stopped" data-tone="warn" title="Nothing works on this run until it is resumed.">
      <Pause />
      stopped
    </span>
  );
}

export function Badge({ tone = "plain", children }: { readonly tone?: Tone; readonly children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}
