import {
  Background,
  Controls,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  getViewportForBounds,
  Position,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { Workflow } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { formatCount } from "../format.ts";
import { rowIdOf } from "../model/folding.ts";
import { type Layout, layOut, loopBack, MAX_GRAPH_TASKS, NODE, type Point, shapeOf } from "../model/layout.ts";
import type { RunView } from "../model/run-feed.ts";
import { setbacksOf } from "../model/setbacks.ts";
import { Empty } from "../ui/states.tsx";
import { selectTask } from "./task-link.tsx";
import { cardOf, type TaskNode, TaskNodeView } from "./task-node.tsx";
import type { ViewProps } from "./view-props.ts";

const LINE_KINDS = ["needs", "delegates", "rework", "takesBack"] as const;
const VERBS = { delegates: "delegated", rework: "sent back", takesBack: "is taken back by" } as const;
type Line = Edge<{ readonly path: string; readonly kind: (typeof LINE_KINDS)[number]; readonly label?: Point }, "line">;

/** Further out the names cannot be read, so a big graph opens on its middle. */
const FIT = { padding: "28px", minZoom: 0.5, maxZoom: 1 } as const;
/** Given, not measured, so that a task is drawn in its place at once. */
const HANDLES: TaskNode["handles"] = [
  { type: "target", position: Position.Top, x: NODE.width / 2, y: 0 },
  { type: "source", position: Position.Bottom, x: NODE.width / 2, y: NODE.height },
];

function LineView({ data }: EdgeProps<Line>): ReactNode {
  if (!data) return null;
  const { path, kind, label } = data;
  return (
    <>
      <path className="line" data-kind={kind} d={path} markerEnd={`url(#arrow-${kind})`} />
      {label && (
        <EdgeLabelRenderer>
          <span className="badge line-label" data-tone="warn" style={{ left: label.x, top: label.y }}>
            rework
          </span>
        </EdgeLabelRenderer>
      )}
    </>
  );
}

const NODE_TYPES = { task: TaskNodeView };
const EDGE_TYPES = { line: LineView };

function nodesOf(view: RunView, { centres }: Layout, selected: string | undefined, isStopped: boolean): TaskNode[] {
  return [...centres].flatMap(([id, { x, y }]) => {
    const task = view.state.tasks.get(id);
    if (!task) return [];
    const position = { x: x - NODE.width / 2, y: y - NODE.height / 2 };
    const data = cardOf(view, task, selected, isStopped);
    return { id, type: "task", position, ...NODE, measured: NODE, handles: HANDLES, data };
  });
}

function linesOf(view: RunView, layout: Layout): Line[] {
  const line = (source: string, target: string, data: NonNullable<Line["data"]>): Line => ({
    id: `${data.kind} ${source} ${target}`,
    type: "line",
    source,
    target,
    data,
    ariaLabel: data.kind === "needs" ? `${target} needs ${source}` : `${source} ${VERBS[data.kind]} ${target}`,
  });
  const { tasks } = view.state;
  const loops = [...layout.centres].flatMap(([id, centre]) => {
    const reviewers = setbacksOf(view, id).flatMap(
      (setback) =>
        (setback.type === "task.sent_back" && rowIdOf(view.history.state, setback.data.by, view.within)) || [],
    );
    return [...new Set(reviewers)].flatMap((reviewer) => {
      const from = layout.centres.get(reviewer);
      return from ? line(reviewer, id, { kind: "rework", ...loopBack(layout, from, centre) }) : [];
    });
  });
  const links = layout.links.filter(({ from, to }) => tasks.has(from) && tasks.has(to));
  return [...links.map(({ from, to, kind, path }) => line(from, to, { kind, path })), ...loops];
}

/** Keeps the whole graph in view as it grows, until the person moves it themselves. */
function KeepInView({ layout, wasMoved }: { layout: Layout; wasMoved: { readonly current: boolean } }): ReactNode {
  const { setViewport } = useReactFlow();
  const width = useViewportStore((store) => store.width);
  const height = useViewportStore((store) => store.height);
  useEffect(() => {
    if (!wasMoved.current && width > 0) {
      void setViewport(getViewportForBounds(layout.bounds, width, height, FIT.minZoom, FIT.maxZoom, FIT.padding));
    }
  }, [layout, width, height, wasMoved, setViewport]);
  return null;
}

export function TaskGraph({ view, selected, isStopped }: ViewProps): ReactNode {
  // The layout is the whole run's, so that no task moves as the slider does.
  const { rowCount, ...drawn } = shapeOf(view.history.state, view.within);
  const shape = JSON.stringify(drawn);
  const layout = useMemo(() => layOut(JSON.parse(shape)), [shape]);
  const wasMoved = useRef(false);
  const nodes = nodesOf(view, layout, selected, isStopped && !view.isReplay);
  if (nodes.length === 0) return <Empty icon={Workflow} title="No tasks yet" />;
  return (
    <div className="graph">
      <svg className="arrow-heads" aria-hidden="true">
        {LINE_KINDS.map((kind) => (
          <marker
            key={kind}
            id={`arrow-${kind}`}
            data-kind={kind}
            viewBox="0 0 8 8"
            refX="6.5"
            refY="4"
            markerWidth="5.5"
            markerHeight="5.5"
            orient="auto"
          >
            <path d="M0 0 8 4 0 8z" />
          </marker>
        ))}
      </svg>
      <ReactFlow
        nodes={nodes}
        edges={linesOf(view, layout)}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        minZoom={0.05}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        zoomOnDoubleClick={false}
        panActivationKeyCode={null}
        deleteKeyCode={null}
        onPaneClick={() => selectTask(undefined)}
        onMove={(gesture) => {
          if (gesture) wasMoved.current = true;
        }}
      >
        <Background gap={20} size={1.2} />
        <Controls showInteractive={false} fitViewOptions={{ maxZoom: FIT.maxZoom }} />
        <KeepInView layout={layout} wasMoved={wasMoved} />
      </ReactFlow>
      {rowCount > MAX_GRAPH_TASKS && (
        <p className="badge graph-note" data-tone="plain">
          The first {MAX_GRAPH_TASKS} of {formatCount(rowCount)} tasks. The timeline has them all.
        </p>
      )}
    </div>
  );
}
