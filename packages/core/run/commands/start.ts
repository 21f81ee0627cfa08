import { ArtelError } from "../../../../schemas/errors.ts";
import { inKeyOrder } from "../../../../schemas/json.ts";
import { cannotSee } from "../../../../schemas/model-names.ts";
import { splitModelName } from "../../../../schemas/names.ts";
import type { Brief, CommandOf, Context, Draft } from "../../../../schemas/types.ts";
import { event } from "../../state/rule.ts";
import { tenantOf } from "../../state/tenant.ts";
import { WORDING } from "../../state/wording.ts";
import { withItsTeams } from "../../team/child-teams.ts";
import { quote } from "../../text.ts";
import type { RunState } from "../run-state.ts";

const NONCE_CHARS = 16;

export const newNonce = (random: () => number): string =>
  Array.from({ length: NONCE_CHARS }, () => Math.floor(random() * 36).toString(36)).join("");

export function start(
  {
    id,
    request,
    constraints,
    attachments,
    context,
    traceparent,
    trial,
    team,
    workspace,
    fresh,
    branch,
    subfolder,
    uploads,
  }: CommandOf<"start">,
  random: () => number,
): Draft {
  return event("run.started", undefined, {
    request,
    constraints,
    ...(attachments?.length && { attachments }),
    ...(context && { context }),
    ...(traceparent && { traceparent }),
    ...(trial && { trial }),
    team,
    workspace,
    ...(fresh && { fresh, made: true }),
    ...(branch !== undefined && { branch }),
    ...(subfolder && { subfolder }),
    ...(uploads?.length && { uploads }),
    wording: WORDING,
    nonce: newNonce(random),
    command: id,
  });
}

export interface Briefed {
  readonly request: string;
  readonly constraints: Readonly<Brief["constraints"]>;
  readonly attachments?: Readonly<Brief["attachments"]>;
  readonly context?: Context | undefined;
}

export const briefOf = ({ context }: RunState): Briefed => ({ ...context, context: context.labels });

export const identityOf = ({ request, constraints, attachments = [], context = {} }: Briefed): string =>
  JSON.stringify(
    [request, constraints, attachments.map(({ name, text, media }) => [name, media?.id ?? text]), context],
    inKeyOrder,
  );

export const isSameBrief = (one: Briefed, other: Briefed): boolean => identityOf(one) === identityOf(other);

/** Starting a run again is harmless, as long as it is the same run. */
export function assertSameBrief(run: string, recorded: Briefed, given: Briefed): void {
  if (!isSameBrief(recorded, given))
    throw new ArtelError(
      "conflict",
      `Run ${run} exists with another brief.`,
      "Choose another id, or repeat the same request, constraints, attachments and context.",
    );
}

export function refuseWithoutTenant({ team, context }: CommandOf<"start">): void {
  if (!team.tenant || tenantOf({ team, labels: context }) !== undefined) return;
  const problem = `The team ${quote(team.name)} serves tenants, and the run's context has no ${quote(team.tenant.by)}.`;
  throw new ArtelError("invalid_request", problem, "Add that key to the context, with the tenant's name.");
}

/** Every agent is shown the brief, so each must be able to see its pictures. */
export function refuseUnseen({ team, attachments = [] }: CommandOf<"start">): void {
  const picture = attachments.find(({ media, text }) => media && text === undefined);
  const roles = withItsTeams(team).flatMap((each) => Object.entries(each.roles));
  const blind = picture && roles.find(([, { model }]) => cannotSee(splitModelName(model).model));
  if (!blind) return;
  const problem = `The attachment ${quote(picture.name)} is a picture, and ${blind[1].model} of the role "${blind[0]}" cannot see pictures.`;
  throw new ArtelError("invalid_request", problem, "Give that role a model that can, or leave the file out.");
}
