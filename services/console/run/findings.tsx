import { Stethoscope } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { diagnose } from "../../../packages/core/diagnosis/index.ts";
import type { Finding } from "../../../schemas/types.ts";
import { plural } from "../format.ts";
import { isWithin } from "../model/scope.ts";
import { amendQuery } from "../route.ts";
import { TaskLink } from "./task-link.tsx";
import type { ViewProps } from "./view-props.ts";

/** A diagnosis replays the whole log, so it waits until the run has stood still for a moment. */
const SETTLE_MS = 250;
const FIRST_SHOWN = 5;

/** What `artel diagnose` prints. It is of the whole log, so it stays while the slider visits the events. */
export function Findings({ feed, view: { history, within } }: Pick<ViewProps, "feed" | "view">): ReactNode {
  const { seq, hasEnded, busy } = history.state;
  const isAtRest = hasEnded || busy.size === 0;
  const [diagnosed, setDiagnosed] = useState<{ readonly seq: number; readonly findings: readonly Finding[] }>();
  const [shown, setShown] = useState(FIRST_SHOWN);
  useEffect(() => {
    const timer = isAtRest
      ? setTimeout(() => setDiagnosed({ seq, ...diagnose(history.events) }), SETTLE_MS)
      : undefined;
    return () => clearTimeout(timer);
  }, [history, seq, isAtRest]);
  const all = diagnosed?.seq === seq ? diagnosed.findings : [];
  const findings = all.filter(({ task }) => isWithin(within, history.state.tasks.get(task)));
  if (findings.length === 0) return null;

  const showEvent = (at: number): void => {
    feed.seek(at);
    amendQuery({ view: "events", events: undefined });
  };
  return (
    <section className="card tinted stack" data-tone="warn" aria-label="Findings">
      <h2 className="card-title">
        <Stethoscope /> {plural(findings.length, "finding")}
      </h2>
      {findings.slice(0, shown).map(({ kind, task, seqs, text, remedy }) => (
        <div key={`${kind} ${task} ${seqs}`} className="stack tight">
          <p>
            <strong>{kind.replaceAll("_", " ")}</strong> in <TaskLink task={task} />
          </p>
          <p className="plain-text">{text}</p>
          <p className="plain-text muted small">{remedy}</p>
          <div className="row" style={{ flexWrap: "wrap" }}>
            {seqs.map((at) => (
              <button
                key={at}
                type="button"
                className="badge figures"
                data-tone="busy"
                aria-label={`Show event ${at}`}
                onClick={() => showEvent(at)}
              >
                {at}
              </button>
            ))}
          </div>
        </div>
      ))}
      {findings.length > shown && (
        <button type="button" className="button small" onClick={() => setShown(shown * 4)}>
          Show more findings
        </button>
      )}
    </section>
  );
}
