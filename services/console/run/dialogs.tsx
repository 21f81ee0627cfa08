import { type ReactNode, useState } from "react";
import type { Task } from "../../../packages/core/index.ts";
import { isTakenBack } from "../../../packages/core/projections/status.ts";
import { owesAtEnd } from "../../../packages/core/task/compensating.ts";
import type { TeamList } from "../../../schemas/api.ts";
import { parseJson } from "../../../schemas/json.ts";
import { mayGiveRunTo } from "../../../schemas/rights.ts";
import { versionOf } from "../../../schemas/team-version.ts";
import { useCaller } from "../api/caller.ts";
import { gateway, loadTeams, unlessGone } from "../api/gateway.ts";
import { type Resource, useResource } from "../api/use-resource.ts";
import { formatCount, plural } from "../format.ts";
import { failedItemCount } from "../model/folding.ts";
import type { RunFeed, RunView } from "../model/run-feed.ts";
import { navigate } from "../route.ts";
import { Field, submitOnControlEnter } from "../ui/field.tsx";
import { FormDialog } from "../ui/form-dialog.tsx";
import { Problem } from "../ui/states.tsx";
import { TeamProblems } from "../ui/team-problems.tsx";

/** The log wants a reason, though no model will read it. */
const RUN_AGAIN = "Run it again.";

interface DialogProps {
  readonly feed: RunFeed;
  readonly view: RunView;
  readonly onClose: () => void;
}

interface TeamFieldProps {
  readonly view: RunView;
  readonly served: Resource<TeamList>;
  /** Whether the file is chosen at first, if it has changed. */
  readonly takesChange?: boolean;
}

function TeamField({ view, served: { value, error }, takesChange }: TeamFieldProps): ReactNode {
  const caller = useCaller();
  const [chosen, setChosen] = useState<string>();
  const { team, context } = view.history.state;
  const teams = value?.teams.filter(({ name }) => name === team.name || mayGiveRunTo(caller, name, context.labels));
  const version = teams?.find(({ name }) => name === team.name)?.version;
  const hasChanged = version !== undefined && version !== versionOf(team);
  const hint = hasChanged
    ? `The file of ${team.name} differs from what the run recorded.`
    : "Pick a team file to take up a change, such as a raised budget or new instructions.";
  return (
    <>
      <Field label="Team" hint={hint}>
        {(control) => (
          <select
            {...control}
            name="team"
            value={chosen ?? (hasChanged && takesChange ? team.name : "")}
            onChange={({ target }) => setChosen(target.value)}
          >
            <option value="">As the run recorded it</option>
            {teams?.map(({ name }) => (
              <option key={name} value={name}>
                {name}, as its file is now
              </option>
            ))}
          </select>
        )}
      </Field>
      <Problem text={error} />
      <TeamProblems problems={value?.problems} />
    </>
  );
}

export function CancelDialog({ feed, view, onClose }: DialogProps): ReactNode {
  const cancel = (_: unknown, key: string): Promise<void> =>
    gateway()
      .cancel(view.state.id, key)
      .then(() => feed.catchUp());
  return (
    <FormDialog title="Cancel this run?" action="Cancel run" isDangerous onSubmit={cancel} onClose={onClose}>
      <p>Its agents, model calls and processes are stopped. What they have done so far is kept.</p>
      {owesAtEnd(view.history.state) && <p>The calls of its steps that have a compensation are taken back first.</p>}
    </FormDialog>
  );
}

export function DeleteDialog({ view, onClose }: DialogProps): ReactNode {
  const erase = (): Promise<void> =>
    gateway()
      .delete(view.state.id)
      .catch(unlessGone)
      .then(() => navigate(["runs"]));
  return (
    <FormDialog title="Delete this run?" action="Delete run" isDangerous onSubmit={erase} onClose={onClose}>
      <p>
        Its log is erased, with every conversation and result. So is the workspace that the server made for it, with
        every file in it. This cannot be undone.
      </p>
      <p className="muted">A run that was started in a folder of your own leaves that folder as it is.</p>
    </FormDialog>
  );
}

export function ResumeDialog({ feed, view, onClose }: DialogProps): ReactNode {
  const served = useResource(loadTeams);
  const isReady = served.value !== undefined || served.error !== undefined;
  const resume = (field: (name: string) => string, key: string): Promise<void> =>
    gateway()
      .resume(view.state.id, { team: field("team") || undefined }, key)
      .then(() => feed.catchUp());
  return (
    <FormDialog title="Resume this run" action="Resume run" isReady={isReady} onSubmit={resume} onClose={onClose}>
      <p>
        It goes on from its log. All that succeeded is kept, and tasks that failed get another go. A run that is at work
        is not disturbed.
      </p>
      {[...view.history.state.ledger.entries.values()].some(({ isCompensated }) => isCompensated) && (
        <p>A step that was taken back runs anew, with all that rests on it.</p>
      )}
      {/* A team is mended after a failure. A fork or a run at work may keep an older one on purpose. */}
      <TeamField view={view} served={served} takesChange={view.history.state.phase === "failed"} />
    </FormDialog>
  );
}

export function ForkDialog({ view, onClose }: DialogProps): ReactNode {
  const [at] = useState(view.state.seq);
  const served = useResource(loadTeams);
  const fork = async (field: (name: string) => string, key: string): Promise<void> => {
    const wanted = { at, id: field("id").trim() || undefined, team: field("team") || undefined };
    navigate(["runs", await gateway().fork(view.state.id, wanted, key)]);
  };
  return (
    <FormDialog title={`Fork at event ${at}`} action="Fork run" onSubmit={fork} onClose={onClose}>
      <p>
        The new run shares events 1 to {at} with this one, gets its own copy of the files as they were then, and does no
        work until you resume it. To fork at another event, move the slider first.
      </p>
      <Field label="New run id" hint="Optional.">
        {(control) => <input {...control} name="id" className="mono" autoComplete="off" />}
      </Field>
      <TeamField view={view} served={served} />
    </FormDialog>
  );
}

export function SendDialog({ feed, view, onClose, name }: DialogProps & { readonly name: string }): ReactNode {
  const send = async (field: (name: string) => string, key: string): Promise<void> => {
    const text = field("data").trim();
    const data = text === "" ? true : parseJson(text);
    if (data === undefined) throw new Error("That is not JSON. Put text in double quotes.");
    await gateway().send(view.state.id, { name, data }, key);
    feed.catchUp();
  };
  return (
    <FormDialog title={`Send ${name}`} action="Send" onSubmit={send} onClose={onClose}>
      <p>Every step that waits for this name gets it as its result. It cannot be changed afterwards.</p>
      <Field label="Data" hint="As JSON. With none, the result is true.">
        {(control) => <textarea {...control} name="data" className="mono" rows={4} onKeyDown={submitOnControlEnter} />}
      </Field>
    </FormDialog>
  );
}

function whatReworkDoes({ kind, step }: Task): string {
  if (kind.isDoneByPerson) return "Its question is asked again, with your feedback.";
  if (kind.canBeTold) return "It goes on from its conversation with your feedback.";
  if (kind.team?.(step)) return "The agents nearest behind its team's result go on with your feedback.";
  if (kind.onlyWaits) return "It waits again, with its time begun anew. Data that was sent still counts.";
  const takenBack = kind.compensation?.(step) ? "Its call is taken back first. " : "";
  return `${takenBack}It runs ${kind.doer(step)} again with the same arguments. A tool takes no feedback.`;
}

function whatListReworkDoes({ parts }: Task, takesFeedback: boolean): string {
  const all = parts.length === 1 ? "Its one item runs again" : `All ${formatCount(parts.length)} items run again`;
  const completed = parts.filter(({ state }) => state === "completed").length;
  const isMixed = completed > 0 && completed < parts.length;
  const takesBack = parts.some(({ kind, step }) => kind.compensation?.(step));
  return [
    `${all}${takesFeedback ? " with your feedback" : ""}${isMixed ? `, even the ${formatCount(completed)} that completed` : ""}.`,
    ...(takesBack ? ["Their calls are taken back first."] : []),
  ].join(" ");
}

/** The ways to do less than a whole list again. */
function LessWork({ view: { state }, task, onResume }: { view: RunView; task: Task; onResume: () => void }): ReactNode {
  const failed = failedItemCount(state, task);
  const takenBack = task.parts.filter((item) => isTakenBack(state, item)).length;
  if (failed === 0 || state.phase !== "failed")
    return <p className="muted">To run only one item again, open it in the list and send it back there.</p>;
  return (
    <div className="card tinted row wrap spread" data-tone="warn">
      <p>
        Resume runs only the {plural(failed, "item")} that failed
        {takenBack > 0 && `, and the ${formatCount(takenBack)} whose calls were taken back`}.
      </p>
      <button type="button" className="button" onClick={onResume}>
        Resume instead
      </button>
    </div>
  );
}

export function ReworkDialog({ feed, view, onClose, task }: DialogProps & { readonly task: Task }): ReactNode {
  const { id, phase, hasEnded } = view.state;
  const [resumesInstead, setResumesInstead] = useState(false);
  const { canBeTold, isDoneByPerson, hasParts } = task.kind;
  const isList = hasParts && task.parts.length > 0;
  const takesFeedback = canBeTold || isDoneByPerson || task.kind.team?.(task.step) !== undefined;
  const rework = (field: (name: string) => string, key: string): Promise<void> => {
    const feedback = takesFeedback ? field("feedback") : RUN_AGAIN;
    return gateway()
      .rework(id, { step: task.id, feedback }, key)
      .then(() => feed.catchUp());
  };
  if (resumesInstead) return <ResumeDialog feed={feed} view={view} onClose={onClose} />;
  return (
    <FormDialog
      title={`Send back ${task.id}`}
      action={isList ? `Send back ${plural(task.parts.length, "item")}` : "Send back"}
      onSubmit={rework}
      onClose={onClose}
    >
      <p>
        {isList ? whatListReworkDoes(task, takesFeedback) : whatReworkDoes(task)} Every result that was built on it is
        made again.
      </p>
      {isList && <LessWork view={view} task={task} onResume={() => setResumesInstead(true)} />}
      {hasEnded && (
        <p className="problem" data-tone="warn">
          This run {phase === "cancelled" ? "was" : "has"} {phase}. Sending a task back sets it going again, with all
          its unfinished work.
        </p>
      )}
      {takesFeedback && (
        <Field label="Feedback">
          {(control) => <textarea {...control} name="feedback" rows={5} required onKeyDown={submitOnControlEnter} />}
        </Field>
      )}
    </FormDialog>
  );
}
