import { Play, Users } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { mayStart } from "../../../schemas/rights.ts";
import type { TeamEntry } from "../../../schemas/types.ts";
import { attachmentsOf } from "../api/attachments.ts";
import { useCaller } from "../api/caller.ts";
import { gateway, loadTeams } from "../api/gateway.ts";
import { useAction } from "../api/use-action.ts";
import { useResource } from "../api/use-resource.ts";
import { navigate } from "../route.ts";
import { Field, submitOnControlEnter } from "../ui/field.tsx";
import { fieldsOf } from "../ui/form-dialog.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded, Problem } from "../ui/states.tsx";
import { TeamProblems } from "../ui/team-problems.tsx";
import { useKeptForm } from "../ui/use-kept-form.ts";
import { ContextFields, contextIn } from "./context-fields.tsx";

function describeTeam({ lead, steps, roles }: TeamEntry): string {
  const names = roles.map(({ name }) => name).join(", ");
  return lead === undefined ? `A fixed plan: ${steps.join(", ")}.` : `Led by ${lead}. Its roles: ${names}.`;
}

function StartForm({ teams }: { readonly teams: readonly TeamEntry[] }): ReactNode {
  const caller = useCaller();
  const [team, setTeam] = useState(teams[0]);
  // The id is chosen here, so that trying again after a lost answer cannot start the run twice.
  const { props, id: ownId, forget } = useKeptForm("start");
  const [files, setFiles] = useState<readonly File[]>([]);
  const picker = useRef<HTMLInputElement>(null);
  const removeFiles = (): void => {
    if (picker.current) picker.current.value = "";
    setFiles([]);
  };
  const { isBusy, error, perform } = useAction();
  const start = async (field: (name: string) => string): Promise<void> => {
    const constraints = field("constraints")
      .split("\n")
      .filter((line) => line.trim() !== "");
    const id = field("id").trim() || ownId;
    const attachments = await attachmentsOf(files);
    const context = contextIn(field, caller, field("team"));
    await gateway().start({ team: field("team"), request: field("request"), constraints, attachments, context, id });
    forget();
    navigate(["runs", id]);
  };
  return (
    <form
      {...props}
      className="card roomy stack"
      onSubmit={(event) => {
        event.preventDefault();
        const field = fieldsOf(event.currentTarget);
        perform(() => start(field));
      }}
    >
      <Field label="Team" hint={team && describeTeam(team)}>
        {(control) => (
          <select {...control} name="team" onChange={(event) => setTeam(teams[event.target.selectedIndex])}>
            {teams.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      </Field>
      <Field label="Request" hint="Every agent gets it word for word. Each paragraph and list item is one requirement.">
        {(control) => <textarea {...control} name="request" rows={7} required onKeyDown={submitOnControlEnter} />}
      </Field>
      {team && <ContextFields team={team.name} />}
      <Field label="Constraints" hint="Optional. One on each line.">
        {(control) => <textarea {...control} name="constraints" rows={3} onKeyDown={submitOnControlEnter} />}
      </Field>
      <Field
        label="Attachments"
        hint="Optional. PNG, JPEG, WebP, PDF or text files. Every agent gets them with the brief."
      >
        {(control) => (
          <div className="row">
            <input
              {...control}
              ref={picker}
              type="file"
              multiple
              className="fill"
              onChange={({ target }) => setFiles([...(target.files ?? [])])}
            />
            {files.length > 0 && (
              <button type="button" className="button" onClick={removeFiles}>
                Remove
              </button>
            )}
          </div>
        )}
      </Field>
      <Field
        label="Run id"
        hint="Optional. If a run already has this id, team and brief, it is opened and no new run starts."
      >
        {(control) => <input {...control} name="id" className="mono" placeholder={ownId} autoComplete="off" />}
      </Field>
      <Problem text={error} />
      <div className="row end">
        <button type="submit" className="button primary" disabled={isBusy}>
          <Play /> Start run
        </button>
      </div>
    </form>
  );
}

export function NewRunPage(): ReactNode {
  const caller = useCaller();
  return (
    <Page title="New run" about="Give a team its brief." isNarrow>
      <Loaded resource={useResource(loadTeams)} what="the teams">
        {({ teams, problems }) => {
          const offered = teams.filter(({ name }) => mayStart(caller, name));
          return (
            <>
              <TeamProblems problems={problems} />
              {offered.length > 0 && <StartForm teams={offered} />}
              {offered.length === 0 && caller.sub !== undefined && (
                <Empty icon={Users} title="There is no team that you may start">
                  <p>Ask whoever keeps this gateway's access file.</p>
                </Empty>
              )}
              {offered.length === 0 && caller.sub === undefined && !problems && (
                <Empty icon={Users} title="This server has no teams">
                  <p>It shows runs, and can start them once whoever runs it has given it a folder of team files.</p>
                </Empty>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
