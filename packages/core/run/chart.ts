import { type ActorRefFrom, assign, setup } from "xstate";
import type { Trial } from "../../../schemas/trial.ts";
import type { Attachment, Context, Event, Failure, Json, LedgerLine, Team } from "../../../schemas/types.ts";

/** What a fork knows of the run that it was made from. */
export interface ForkFacts {
  readonly from: string;
  readonly parentCalls: readonly LedgerLine[];
  readonly sharedKeys: ReadonlySet<string>;
  /** The tools that its parent had called, where no more is known. */
  readonly calledTools: readonly string[];
}

export interface RunContext {
  readonly request: string;
  readonly constraints: readonly string[];
  readonly attachments: readonly Attachment[];
  /** The run's `context`. */
  readonly labels: Context;
  /** The span that started it. A fork has a trace of its own. */
  readonly traceparent: string | undefined;
  readonly trial: Trial | undefined;
  readonly team: Team;
  readonly workspace: string;
  /** The workspace was made for this run, as on a server. */
  readonly isFresh: boolean;
  /** Artel chose and made the workspace, which goes with the last run that works in it. */
  readonly isMade: boolean;
  /** The paths of the files that the request brought. */
  readonly uploads: readonly string[];
  readonly nonce: string;
  /** The id of the command that started or forked it. */
  readonly command: string | undefined;
  readonly startedAt: string;
  /** A fork belongs to whoever made it. */
  readonly startedBy: string | undefined;
  /** Tasks that failed before this seq get another go. */
  readonly resumedSeq: number;
  /** What was looked up for the team before this seq may be out of date. */
  readonly teamChangedSeq: number;
  readonly fork: ForkFacts | undefined;
  /** The person's word on running commands without a sandbox, once it is given. */
  readonly unconfined: boolean | undefined;
  readonly output: Json | undefined;
  readonly error: Failure | undefined;
}

const ended = { on: { "run.resumed": { target: "running", actions: "resume" } } } as const;

export const runMachine = setup({
  types: {} as { context: RunContext; input: Event<"run.started">; events: Event },
  actions: { resume: assign(({ event }) => ({ resumedSeq: event.seq, output: undefined, error: undefined })) },
}).createMachine({
  id: "run",
  context: ({ input: { at, by, data } }) => ({
    request: data.request,
    constraints: data.constraints,
    attachments: data.attachments ?? [],
    labels: data.context ?? {},
    traceparent: data.traceparent,
    trial: data.trial,
    team: data.team,
    workspace: data.workspace,
    isFresh: data.fresh === true,
    isMade: data.made === true,
    uploads: data.uploads ?? [],
    nonce: data.nonce,
    command: data.command,
    startedAt: at,
    startedBy: by,
    resumedSeq: 0,
    teamChangedSeq: 0,
    fork: undefined,
    unconfined: undefined,
    output: undefined,
    error: undefined,
  }),
  initial: "running",
  on: {
    "run.team_changed": { actions: assign(({ event }) => ({ team: event.data.team, teamChangedSeq: event.seq })) },
    "run.forked": {
      actions: assign(({ event: { at, by, data } }) => ({
        nonce: data.nonce,
        traceparent: undefined,
        workspace: data.workspace,
        isFresh: data.fresh === true,
        isMade: data.made === true,
        command: data.command,
        startedAt: at,
        startedBy: by,
        fork: {
          from: data.from,
          parentCalls: data.parentCalls ?? [],
          sharedKeys: new Set(data.sharedKeys),
          calledTools: data.pastEffects?.map(({ tool }) => tool) ?? [],
        },
      })),
    },
  },
  states: {
    running: {
      on: {
        "person.replied": {
          actions: assign({ unconfined: ({ event: { data } }) => "approve" in data.reply && data.reply.approve }),
        },
        "run.nudged": { actions: "resume" },
        "run.cancelling": "cancelling",
        "run.completed": { target: "completed", actions: assign({ output: ({ event }) => event.data.output }) },
        "run.failed": {
          target: "failed",
          actions: assign(({ event: { data } }) => ({ error: data.error, output: data.output })),
        },
      },
    },
    cancelling: { on: { "run.cancelled": "cancelled" } },
    completed: ended,
    failed: ended,
    cancelled: ended,
  },
});

export type RunActor = ActorRefFrom<typeof runMachine>;
export type RunPhase = ReturnType<RunActor["getSnapshot"]>["value"];
