import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { Bot, CircleSlash, Undo2, UserRound, Wrench } from "lucide-react";
import { memo, type ReactNode } from "react";
import { type Task, taskStatus } from "../../../packages/core/index.ts";
import type { TaskStatus } from "../../../schemas/summary.ts";
import { activityOf, doerOf } from "../model/activity.ts";
import type { RunView } from "../model/run-feed.ts";
import { describeSetback, setbacksOf } from "../model/setbacks.ts";
import { Badge, StatusIcon } from "../ui/status.tsx";
import { selectTask } from "./task-link.tsx";

const KINDS = { agent: Bot, tool: Wrench, person: UserRound } as const;

/** Plain values only, so that a task that has not changed is not drawn again. */
type Card = {
  readonly kind: keyof typeof KINDS;
  readonly doer: string;
  readonly status: TaskStatus;
  readonly activity: string;
  readonly sentBack: number;
  readonly invalidated: number;
  /** Its result no longer counts, and it has not started again. */
  readonly isVoid: boolean;
  readonly isSelected: boolean;
};
export type TaskNode = Node<Card, "task">;

export function cardOf(view: RunView, task: Task, isSelected: boolean): Card {
  const setbacks = setbacksOf(view, task.id);
  const sentBack = setbacks.filter(({ type }) => type === "task.sent_back").length;
  const standing = task.isUnstarted ? setbacks.findLast(({ seq }) => seq > task.context.startedSeq) : undefined;
  return {
    kind: task.step.role !== undefined ? "agent" : task.step.tool !== undefined ? "tool" : "person",
    doer: doerOf(task),
    status: taskStatus(view.state, task),
    activity: standing ? describeSetback(standing) : activityOf(view.state, task).label,
    sentBack,
    invalidated: setbacks.length - sentBack,
    isVoid: standing !== undefined,
    isSelected,
  };
}

const times = (count: number): string => (count > 1 ? ` ×${count}` : "");

const TaskCard = memo(function TaskCard({ id, ...card }: Card & { readonly id: string }): ReactNode {
  const Kind = KINDS[card.kind];
  return (
    <button
      type="button"
      className="task-card"
      data-task={id}
      data-status={card.status}
      data-void={card.isVoid}
      aria-pressed={card.isSelected}
      title={`${id}: ${card.activity}`}
      onClick={() => selectTask(card.isSelected ? undefined : id)}
    >
      <StatusIcon status={card.status} />
      <span className="task-card-text">
        <span className="task-card-name">
          <strong className="clipped">{id}</strong>
          <span className="doer">
            <Kind /> <span className="clipped">{card.doer}</span>
          </span>
        </span>
        <span className="clipped activity">{card.activity}</span>
      </span>
      <span className="task-card-badges">
        {card.sentBack > 0 && (
          <Badge tone="warn">
            <Undo2 /> sent back{times(card.sentBack)}
          </Badge>
        )}
        {card.invalidated > 0 && (
          <Badge>
            <CircleSlash /> invalidated{times(card.invalidated)}
          </Badge>
        )}
      </span>
    </button>
  );
});

/** React Flow draws an edge only between handles. The lines themselves come from the layout. */
export function TaskNodeView({ id, data }: NodeProps<TaskNode>): ReactNode {
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <TaskCard id={id} {...data} />
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  );
}
