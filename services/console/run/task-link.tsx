import type { ReactNode } from "react";
import { amendQuery } from "../route.ts";

export const SIDE_PANEL_ID = "side-panel";

let opener: Element | null = null;

/** Opens a task's panel, or closes it. The focus follows, and goes back to where it came from. */
export function selectTask(task: string | undefined): void {
  const panel = document.getElementById(SIDE_PANEL_ID);
  const wasInPanel = panel?.contains(document.activeElement);
  amendQuery({ task });
  if (task !== undefined && !wasInPanel) opener = document.activeElement;
  if (task === undefined && !wasInPanel) return;
  const next = task === undefined && opener instanceof HTMLElement && opener.isConnected ? opener : panel;
  next?.focus();
}

export function TaskLink({
  task,
  children = task,
}: {
  readonly task: string;
  readonly children?: ReactNode;
}): ReactNode {
  return (
    <button type="button" className="link" onClick={() => selectTask(task)}>
      {children}
    </button>
  );
}
