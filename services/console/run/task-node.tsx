import { Handle, type Node, type NodeProps, Position, useReactFlow } from "@xyflow/react";
import { Bot, CircleSlash, Hourglass, RotateCw, Undo2, UserRound, Users, Wrench } from "lucide-react";
import { type FocusEvent, memo, type ReactNode, useCallback } from "react";
import { headingOf } from "../../../packages/core/debugging/describe-event.ts";
import { type Task, taskStatus } from "../../../packages/core/index.ts";
import { formatCount } from "../format.ts";
import { rowLabel, stepWaitOf } from "../model/activity.ts";
import { failedItemCount, rowIdOf } from "../model/folding.ts";
import { NODE } from "../model/layout.ts";
import type { RunView } from "../model/run-feed.ts";
import { setbacksOf } from "../model/setbacks.ts";
import { Badge, type ShownStatus, StatusIcon, shownStatus } from "../ui/status.tsx";
import { selectTask } from "./task-link.tsx";

const KINDS = { agent: Bot, tool: Wrench, person: UserRound, wait: Hourglass, team: Users } as const;

/** Plain values only, so that a task that has not changed is not drawn again. */
type Card = {
  readonly kind: keyof typeof KINDS;
  readonly name: string;
  readonly doer: string;
  readonly status: ShownStatus;
  readonly activity: string;
  readonly isList: boolean;
  readonly isLong: boolean;
  /** Its latest call has been taken back or, for a list, so many of its items' have. */
  readonly takenBack: number;
  readonly failedItems: number;
  readonly sentBack: number;
  readonly invalidated: number;
  /** Its result no longer counts, and it has not started again. */
  readonly isVoid: boolean;
  /** Its panel is open, or that of an item that it stands for. */
  readonly isSelected: boolean;
  readonly isOpen: boolean;
};
export type TaskNode = Node<Card, "task">;

const isTakenBack = ({ state }: RunView, task: Task): boolean =>
  task.compensation !== undefined && state.ledger.madeUnder(task).at(-1)?.isCompensated === true;

export function cardOf(view: RunView, task: Task, selected: string | undefined, isStopped: boolean): Card {
  const setbacks = setbacksOf(view, task.id);
  const sentBack = setbacks.filter(({ type }) => type === "task.sent_back").length;
  const standing = task.isUnstarted ? setbacks.findLast(({ seq }) => seq > task.context.startedSeq) : undefined;
  return {
    kind: task.kind.icon,
    name: task.kind.title(task),
    doer: task.kind.doer(task.step),
    status: shownStatus(taskStatus(view.state, task), isStopped),
    activity: standing ? headingOf(standing) : rowLabel(view.state, task, isStopped),
    isList: task.kind.hasParts,
    isLong: task.kind.hasParts || stepWaitOf(view.state, task) !== undefined,
    takenBack: (task.kind.hasParts ? task.parts : [task]).filter((each) => isTakenBack(view, each)).length,
    failedItems: failedItemCount(view.state, task),
    sentBack,
    invalidated: setbacks.length - sentBack,
    isVoid: standing !== undefined,
    isSelected: task.id === rowIdOf(view.history.state, selected, view.within),
    isOpen: task.id === selected,
  };
}

const times = (count: number): string => (count > 1 ? ` ×${count}` : "");

type CardProps = Card & { readonly id: string; readonly onFocus: (event: FocusEvent) => void };

const TaskCard = memo(function TaskCard({ id, onFocus, ...card }: CardProps): ReactNode {
  const Kind = KINDS[card.kind];
  return (
    <button
      type="button"
      className="task-card"
      data-task={id}
      data-status={card.status}
      data-list={card.isList}
      data-void={card.isVoid}
      aria-pressed={card.isSelected}
      title={`${id}: ${card.activity}`}
      onFocus={onFocus}
      onClick={() => selectTask(card.isOpen ? undefined : id)}
    >
      <StatusIcon status={card.status} />
      <span className="task-card-text">
        <span className="task-card-name">
          <strong className="clipped">{card.name}</strong>
          <span className="doer">
            <Kind /> <span className="clipped">{card.doer}</span>
          </span>
        </span>
        <span className={card.isLong ? "activity two-lines" : "clipped activity"}>{card.activity}</span>
      </span>
      <span className="task-card-badges">
        {card.failedItems > 0 && <Badge tone="bad">{formatCount(card.failedItems)} failed</Badge>}
        {card.takenBack > 0 && <Badge tone="warn">taken back{times(card.takenBack)}</Badge>}
        {card.sentBack > 0 && (
          <Badge tone="warn">
            <Undo2 /> {card.status === "completed" ? "reworked" : "sent back"}
            {times(card.sentBack)}
          </Badge>
        )}
        {card.invalidated > 0 && (
          <Badge>
            {card.isVoid ? <CircleSlash /> : <RotateCw />} {card.isVoid ? "invalidated" : "rerun"}
            {times(card.invalidated)}
          </Badge>
        )}
      </span>
    </button>
  );
});

/** React Flow draws an edge only between handles. The lines themselves come from the layout. */
export function TaskNodeView({ id, data, positionAbsoluteX: x, positionAbsoluteY: y }: NodeProps<TaskNode>): ReactNode {
  const flow = useReactFlow();
  // The keyboard can reach a task that lies outside the part of the graph that is in view.
  const reveal = useCallback(
    ({ target }: FocusEvent): void => {
      const frame = target.closest(".graph")?.getBoundingClientRect();
      const corner = flow.flowToScreenPosition({ x, y });
      const zoom = flow.getZoom();
      if (!frame || !target.matches(":focus-visible")) return;
      const fitsAcross = corner.x >= frame.left && corner.x + NODE.width * zoom <= frame.right;
      const fitsDown = corner.y >= frame.top && corner.y + NODE.height * zoom <= frame.bottom;
      if (!fitsAcross || !fitsDown) void flow.setCenter(x + NODE.width / 2, y + NODE.height / 2, { zoom });
    },
    [flow, x, y],
  );
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={false} />
      <TaskCard id={id} {...data} onFocus={reveal} />
      <Handle type="source" position={Position.Bottom} isConnectable={false} />
    </>
  );
}
