import type { ReactNode } from "react";
import { amendQuery } from "../route.ts";

export const selectTask = (task: string | undefined): void => amendQuery({ task });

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
