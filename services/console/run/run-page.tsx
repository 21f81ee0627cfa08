import { CircleAlert, WifiOff } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import { canBeTold } from "../../../packages/core/run/commands/tell.ts";
import { useMay } from "../api/caller.ts";
import { RunFeed, type RunView } from "../model/run-feed.ts";
import { amendQuery, href, type Route } from "../route.ts";
import { useStore } from "../store.ts";
import { useTitle } from "../ui/page.tsx";
import { Boundary, Empty, Loading, Problem } from "../ui/states.tsx";
import { StoppedContext } from "../ui/status.tsx";
import { Brief } from "./brief.tsx";
import { Changes } from "./changes.tsx";
import { ChildRunHeader } from "./child-runs.tsx";
import { EventList } from "./event-list.tsx";
import { Files } from "./files.tsx";
import { TaskGraph } from "./graph.tsx";
import { Overview } from "./overview.tsx";
import { ReplayBar } from "./replay-bar.tsx";
import { RunHeader } from "./run-header.tsx";
import { SIDE_PANEL_ID, selectTask } from "./task-link.tsx";
import { TaskPanel } from "./task-panel.tsx";
import { TellBox } from "./tell-box.tsx";
import { Timeline } from "./timeline.tsx";
import { Usage } from "./usage.tsx";
import { useLinkedQuestion } from "./use-linked-question.ts";
import { useStopped } from "./use-stopped.ts";
import type { ViewProps } from "./view-props.ts";

/** Browsers limit how often a page may change its address. */
const ADDRESS_DELAY_MS = 300;

const VIEWS: ReadonlyMap<string, (props: ViewProps) => ReactNode> = new Map([
  ["graph", TaskGraph],
  ["timeline", Timeline],
  ["brief", Brief],
  ["usage", Usage],
  ["events", EventList],
  ["changes", Changes],
  ["files", Files],
]);

interface RunPageProps {
  readonly run: string;
  readonly query: Route["query"];
}

const seqIn = (text: string | undefined): number | undefined =>
  /^[1-9]\d{0,14}$/.test(text ?? "") ? Number(text) : undefined;

/** Keeps the slider and the address's `at` in step, so that a link leads to one moment of a run. */
function useCursorInAddress(feed: RunFeed, at: string | undefined): void {
  useEffect(() => feed.seek(seqIn(at)), [feed, at]);
  useEffect(() => {
    let timer: number | undefined;
    const unsubscribe = feed.cursor.subscribe(() => {
      clearTimeout(timer);
      timer = setTimeout(() => amendQuery({ at: feed.cursor.get()?.toString() }), ADDRESS_DELAY_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [feed]);
}

function closeOnEscape({ key, target }: KeyboardEvent): void {
  if (key === "Escape" && target instanceof Element && !target.closest("dialog")) selectTask(undefined);
}

function Workbench({ feed, view, query }: { feed: RunFeed; view: RunView; query: Route["query"] }): ReactNode {
  useLinkedQuestion(view, query);
  const isChild = view.within !== undefined;
  // The brief and its verdicts are the parent's.
  const names = [...VIEWS.keys()].filter((each) => !isChild || each !== "brief");
  const name = names.includes(query.view ?? "") ? query.view : "graph";
  const View = VIEWS.get(name ?? "") ?? TaskGraph;
  const task = view.state.tasks.get(query.task ?? "");
  const maySteer = useMay("steer", view.history.state);
  const isStopped = useStopped(view.history);
  const props = { feed, view, isStopped, selected: query.task };
  return (
    <StoppedContext value={isStopped && !view.isReplay}>
      {isChild ? <ChildRunHeader view={view} /> : <RunHeader {...props} />}
      <div className="workbench">
        <section className="stage">
          <nav className="tabs" aria-label="Views">
            {names.map((each) => (
              <button key={each} type="button" aria-current={each === name} onClick={() => amendQuery({ view: each })}>
                {each}
              </button>
            ))}
          </nav>
          <Boundary key={name}>
            <View {...props} />
          </Boundary>
        </section>
        <aside
          id={SIDE_PANEL_ID}
          className="side"
          tabIndex={-1}
          onKeyDown={closeOnEscape}
          aria-label={task ? `Task ${task.id}` : "Overview"}
        >
          <Boundary key={task?.id}>
            {task ? <TaskPanel {...props} task={task} /> : <Overview {...props} />}
            {maySteer && !view.isReplay && (task ? canBeTold(task) : !isChild) && <TellBox {...props} task={task} />}
          </Boundary>
        </aside>
      </div>
      <ReplayBar {...props} />
    </StoppedContext>
  );
}

function FedRun({ feed, query }: { readonly feed: RunFeed; readonly query: Route["query"] }): ReactNode {
  const view = useStore(feed.view);
  const failure = useStore(feed.failure);
  const isConnected = useStore(feed.isConnected);
  useCursorInAddress(feed, query.at);
  if (!view && failure !== undefined) {
    return (
      <Empty icon={CircleAlert} title="Could not open this run">
        <p role="alert">{failure}</p>
        <a href={href(["runs"])}>Go to the runs</a>
      </Empty>
    );
  }
  return (
    <div className="run" data-replay={view?.isReplay}>
      {!isConnected && failure === undefined && (
        <p className="problem" data-tone="warn" role="status">
          <WifiOff /> The connection is lost. Reconnecting…
        </p>
      )}
      <Problem text={failure} />
      {view ? <Workbench feed={feed} view={view} query={query} /> : <Loading what="the run" />}
    </div>
  );
}

export function RunPage({ run, query }: RunPageProps): ReactNode {
  const [feed, setFeed] = useState<RunFeed>();
  useTitle(run);
  useEffect(() => {
    const opened = new RunFeed(run);
    setFeed(opened);
    return () => opened.close();
  }, [run]);
  return feed && <FedRun feed={feed} query={query} />;
}
