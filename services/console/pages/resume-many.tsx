import { type ReactNode, useRef, useState } from "react";
import type { Caller } from "../../../schemas/access.ts";
import { messageOf } from "../../../schemas/errors.ts";
import { mayOnRun } from "../../../schemas/rights.ts";
import { hasEnded, isForBulkResume, type RunEntry, type RunFilter } from "../../../schemas/summary.ts";
import { useCaller } from "../api/caller.ts";
import { gateway, loadRuns, mayPass } from "../api/gateway.ts";
import { useAction } from "../api/use-action.ts";
import { formatCount, plural } from "../format.ts";
import { FormDialog } from "../ui/form-dialog.tsx";
import { Problem } from "../ui/states.tsx";
import { picksSome } from "./run-filters.tsx";

/** As many as a browser sends to one server at once. */
const AT_ONCE = 6;

const resumable = (runs: readonly RunEntry[], filter: RunFilter, caller: Caller): RunEntry[] =>
  runs.filter((run) => hasEnded(run.status) && isForBulkResume(run, filter) && mayOnRun(caller, "steer", run));

interface Found {
  /** The oldest first. */
  readonly runs: readonly RunEntry[];
  readonly passedOver: number;
  /** The teams whose files the server has. */
  readonly served: ReadonlySet<string>;
}

function ResumeDialog({ found, onClose }: { readonly found: Found; readonly onClose: () => void }): ReactNode {
  const resumed = useRef(new Set<string>()).current;
  const [count, setCount] = useState(0);

  const hasFile = ({ status, team }: RunEntry): boolean => status === "failed" && found.served.has(team);

  async function resumeRest(key: string, takesFiles: boolean): Promise<void> {
    const rest = found.runs.filter(({ id }) => !resumed.has(id)).values();
    const refusals: string[] = [];
    const work = async (): Promise<void> => {
      for (const run of rest) {
        const { id, status } = run;
        const team = takesFiles && hasFile(run) ? run.team : undefined;
        try {
          await gateway().resume(id, { team, evenIfCancelled: status === "cancelled" }, key);
          setCount(resumed.add(id).size);
        } catch (error) {
          if (mayPass(error)) throw error;
          refusals.push(`${id}: ${messageOf(error)}`);
        }
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    if (refusals.length > 0) throw new Error(`${plural(refusals.length, "run")} could not be resumed. ${refusals[0]}`);
  }

  const title = `Resume ${plural(found.runs.length, "run")}`;
  return (
    <FormDialog
      title={title}
      action={title}
      onSubmit={(field, key) => resumeRest(key, field("files") !== "")}
      onClose={onClose}
    >
      <p>Each goes on from where it stopped. Finished work is kept.</p>
      {found.runs.some(hasFile) && (
        <label className="row">
          <input type="checkbox" name="files" defaultChecked /> Give each failed run its team as the file is now, not as
          the run recorded it
        </label>
      )}
      {found.passedOver > 0 && (
        <p className="muted">
          Left as they are: {plural(found.passedOver, "run")}, which have completed, are at work, were stopped on
          purpose or are not yours to steer.
        </p>
      )}
      {count > 0 && <p role="status">{`${formatCount(count)} of ${formatCount(found.runs.length)} resumed.`}</p>}
    </FormDialog>
  );
}

interface ResumeManyProps {
  readonly filter: RunFilter;
  readonly shown: readonly RunEntry[];
  readonly onResumed: () => void;
}

/** Resumes all that the filter finds, on whatever page, by the rule of `resume --all`. */
export function ResumeMany({ filter, shown, onResumed }: ResumeManyProps): ReactNode {
  const caller = useCaller();
  const [found, setFound] = useState<Found>();
  const { isBusy, error, perform } = useAction();

  async function find(): Promise<void> {
    const all = (await loadRuns(filter, Number.POSITIVE_INFINITY)).runs;
    const runs = resumable(all, filter, caller).reverse();
    const { teams } = await gateway().teams();
    setFound({ runs, passedOver: all.length - runs.length, served: new Set(teams.map(({ name }) => name)) });
  }

  const close = (): void => {
    setFound(undefined);
    onResumed();
  };
  return (
    <>
      {picksSome(filter) && resumable(shown, filter, caller).length > 0 && (
        <div className="row end">
          <Problem text={error} />
          <button type="button" className="button" disabled={isBusy} onClick={() => perform(find)}>
            Resume all that fit
          </button>
        </div>
      )}
      {found && <ResumeDialog found={found} onClose={close} />}
    </>
  );
}
