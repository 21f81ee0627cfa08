import { ChartNoAxesGantt, CircleSlash, Undo2 } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import { headingOf } from "../../../packages/core/debugging/describe-event.ts";
import { taskStatus } from "../../../packages/core/index.ts";
import { formatDuration, plural } from "../format.ts";
import { rowLabel } from "../model/activity.ts";
import { isFolded, rowIdOf } from "../model/folding.ts";
import { type History, MIN_IDLE_MS } from "../model/history.ts";
import { indentOf, inTreeOrder, type Lane, laneOf } from "../model/lanes.ts";
import { type TimeScale, timeScale } from "../model/time-scale.ts";
import { Empty } from "../ui/states.tsx";
import { StatusIcon } from "../ui/status.tsx";
import { useNow } from "../ui/use-now.ts";
import { selectTask } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

const LANES_PER_PAGE = 250;
const LANE_PX = 32;
const INDENT_PX = 14;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const LEGEND = { model: "Model", tool: "Tool", waiting: "Waiting", person: "Waiting for a person" } as const;

interface Chart {
  readonly scale: TimeScale;
  readonly lanes: readonly Lane[];
  readonly startMs: number;
  /** The lanes that are on later pages. */
  readonly unshown: number;
}

const percent = (share: number): string => `${(share * 100).toFixed(3)}%`;

/** `nowMs` is undefined once time stands still for the run. */
function chartOf(history: History, within: string | undefined, nowMs: number | undefined, laneCount: number): Chart {
  const { state, events, idles } = history;
  const startMs = Date.parse(events[0]?.at ?? "");
  const lastMs = Date.parse(state.updatedAt);
  const endMs = Math.max(lastMs, nowMs ?? lastMs);
  const isIdle = (state.busy.size === 0 || history.state.isDormant) && endMs - lastMs > MIN_IDLE_MS;
  const scale = timeScale(
    { fromMs: startMs, toMs: endMs },
    isIdle ? [...idles, { fromMs: lastMs, toMs: endMs }] : idles,
  );
  const tasks = inTreeOrder(history, within);
  const lanes = tasks.slice(0, laneCount).map((task) => laneOf(history, task, scale, endMs, within));
  return { scale, startMs, lanes, unshown: tasks.length - lanes.length };
}

const Bars = memo(function Bars({ chart: { lanes, scale } }: { readonly chart: Chart }): ReactNode {
  const rows = new Map(lanes.map(({ task }, row) => [task.id, row]));
  const middle = (row: number): number => (row + 0.5) * LANE_PX;
  return (
    <>
      {scale.shortened.map(({ fromMs, toMs }) => (
        <div
          key={fromMs}
          className="idle"
          title={`Nothing worked for ${formatDuration(toMs - fromMs)}. That time is drawn shorter.`}
          style={{ left: percent(scale.place(fromMs)), right: percent(1 - scale.place(toMs)) }}
        />
      ))}
      <svg className="handovers" aria-hidden="true">
        {lanes.flatMap(({ task, handovers }, row) =>
          handovers.map(({ seq, from, at }) => (
            <g key={`${task.id} ${seq}`}>
              <line x1={percent(at)} x2={percent(at)} y1={middle(rows.get(from) ?? row)} y2={middle(row)} />
              <circle cx={percent(at)} cy={middle(rows.get(from) ?? row)} r={2.5} />
            </g>
          )),
        )}
      </svg>
      {lanes.map(({ task, bars, setbacks }) => (
        <div key={task.id} className="lane" data-task={task.id} data-folded={isFolded(task)}>
          {bars.map(({ seq, doing, label, durationMs, from, to, isRedone }) => (
            <span
              key={seq}
              className="bar"
              data-doing={doing}
              data-redone={isRedone}
              title={`${label}, ${formatDuration(durationMs)}${isRedone ? " (done again later)" : ""}`}
              style={{ left: percent(from), width: percent(to - from) }}
            />
          ))}
          {setbacks.map((setback) => (
            <span
              key={setback.seq}
              className="setback"
              data-tone={setback.type === "task.sent_back" ? "warn" : "plain"}
              role="img"
              title={headingOf(setback)}
              style={{ left: percent(scale.place(Date.parse(setback.at))) }}
            >
              {setback.type === "task.sent_back" ? <Undo2 /> : <CircleSlash />}
            </span>
          ))}
        </div>
      ))}
    </>
  );
});

export function Timeline({ view: { history, state, isReplay, within }, selected, isStopped }: ViewProps): ReactNode {
  const [laneCount, setLaneCount] = useState(LANES_PER_PAGE);
  const isTicking = !history.state.hasEnded && !isStopped;
  const tickMs = useNow(isTicking);
  const nowMs = isTicking ? tickMs : undefined;
  // The history is mutable, and its seq says when it grew.
  const chart = useMemo(
    () => chartOf(history, within, nowMs, laneCount),
    [history, within, history.state.seq, nowMs, laneCount],
  );
  const { scale, lanes, startMs, unshown } = chart;
  const selectedRow = rowIdOf(history.state, selected, within);
  if (lanes.length === 0) return <Empty icon={ChartNoAxesGantt} title="No tasks yet" />;
  return (
    <>
      <div className="timeline">
        <div className="timeline-axis">
          {TICKS.map((tick) => (
            <span key={tick} style={{ left: percent(tick), translate: percent(-tick) }}>
              {tick === 0 ? "0" : formatDuration(scale.timeAt(tick) - startMs)}
            </span>
          ))}
        </div>
        <div className="timeline-names">
          {lanes.map(({ task: own }) => {
            const { id } = own;
            const task = state.tasks.get(id);
            return (
              <button
                key={id}
                type="button"
                disabled={!task}
                aria-pressed={id === selectedRow}
                title={id}
                onClick={() => selectTask(id)}
              >
                <span style={{ flex: `0 0 ${indentOf(own, within) * INDENT_PX}px` }} />
                <StatusIcon status={task ? taskStatus(state, task) : "pending"} />
                <span className="clipped">{own.kind.title(own)}</span>
              </button>
            );
          })}
        </div>
        <div className="timeline-lanes">
          <Bars chart={chart} />
          {isReplay && <div className="future" style={{ left: percent(scale.place(Date.parse(state.updatedAt))) }} />}
          {lanes.map(({ task: own }, row) => {
            const task = isFolded(own) && state.tasks.get(own.id);
            const label = task && rowLabel(state, task, isStopped && !isReplay);
            return (
              label && (
                <span key={own.id} className="lane-counts clipped" title={label} style={{ top: row * LANE_PX }}>
                  {label}
                </span>
              )
            );
          })}
        </div>
        {unshown > 0 && (
          <button type="button" className="button small" onClick={() => setLaneCount(laneCount * 2)}>
            {plural(unshown, "more task")}
          </button>
        )}
      </div>
      <ul className="legend">
        {Object.entries(LEGEND).map(([doing, name]) => (
          <li key={doing}>
            <i className="bar" data-doing={doing} /> {name}
          </li>
        ))}
        <li>
          <i className="bar" data-doing="model" data-redone="true" /> Done again later
        </li>
        <li>
          <i className="handover-key" /> What it waited on
        </li>
        {scale.shortened.length > 0 && (
          <li>
            <i className="idle" /> Idle, shortened
          </li>
        )}
      </ul>
    </>
  );
}
