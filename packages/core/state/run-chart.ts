import { type ActorRefFrom, and, assertEvent, assign, setup, stateIn } from "xstate";
import type { Trial } from "../../../schemas/trial.ts";
import type { Attachment, Context, Event, Failure, Json, LedgerLine, Team } from "../../../schemas/types.ts";
import { FIRST_WORDING } from "./wording.ts";

/** What a fork knows of the run that it was made from. */
export interface ForkFacts {
  readonly from: string;
  readonly parentCalls: readonly LedgerLine[];
  readonly sharedKeys: ReadonlySet<string>;
  readonly deadKeys: ReadonlySet<string>;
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
  /** The branch that it commits to when it completes. A fork has none. */
  readonly branch: string | undefined;
  readonly subfolder: string | undefined;
  /** The paths of the files that the request brought. */
  readonly uploads: readonly string[];
  readonly wording: number;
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
  /** The same for the MCP servers that came with a repository. */
  readonly serversAllowed: boolean | undefined;
  readonly output: Json | undefined;
  readonly error: Failure | undefined;
}

/** Of a person's replies, only those about the sandbox and a repository's servers concern the run. */
export type RunEvent = Event & { readonly topic?: "unconfined" | "servers" };

const isYes = ({ data: { reply } }: Event<"person.replied">): boolean => "approve" in reply && reply.approve;

const types: { context?: RunContext; input?: Event<"run.started">; events?: RunEvent } = {};

const charts = setup({
  types,
  guards: {
    startsNothing: and([stateIn({ phase: "cancelling" }), ({ event }) => !("mayCompensate" in event.data)]),
  },
  actions: {
    resume: assign(({ event }) => ({ resumedSeq: event.seq, output: undefined, error: undefined })),
    noteFailure: assign(({ event }) => {
      assertEvent(event, ["run.failing", "run.failed"]);
      return { error: event.data.error, output: event.data.output };
    }),
  },
});

const ended = charts.createStateConfig({ on: { "run.resumed": { target: "running", actions: "resume" } } });

/** An event that leaves a mode as it is. */
const KEEP = {};

/**
 * A run is in one state of each region at once. A `dormant` run is a fork that nobody has set going. A `suspended` one
 * was let go in good order, so its next owner counts no crash. One that is `cutOff` has only just been taken over in
 * the middle of its work. While it is `failing` or `cancelling`, only its compensations move.
 */
export const runMachine = charts.createMachine({
  id: "run",
  type: "parallel",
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
    branch: data.branch,
    subfolder: data.subfolder,
    uploads: data.uploads ?? [],
    wording: data.wording ?? FIRST_WORDING,
    nonce: data.nonce,
    command: data.command,
    startedAt: at,
    startedBy: by,
    resumedSeq: 0,
    teamChangedSeq: 0,
    fork: undefined,
    unconfined: undefined,
    serversAllowed: undefined,
    output: undefined,
    error: undefined,
  }),
  states: {
    phase: {
      initial: "running",
      on: {
        "run.team_changed": { actions: assign(({ event }) => ({ team: event.data.team, teamChangedSeq: event.seq })) },
        "person.replied": [
          {
            guard: ({ event }) => event.topic === "unconfined",
            actions: assign({ unconfined: ({ event }) => isYes(event) }),
          },
          {
            guard: ({ event }) => event.topic === "servers",
            actions: assign({ serversAllowed: ({ event }) => isYes(event) }),
          },
        ],
        "run.forked": {
          actions: assign(({ event: { at, by, data } }) => ({
            nonce: data.nonce,
            traceparent: undefined,
            branch: undefined,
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
              deadKeys: new Set(data.deadKeys),
              calledTools: data.pastEffects?.map(({ tool }) => tool) ?? [],
            },
          })),
        },
      },
      states: {
        running: {
          on: {
            "run.nudged": { guard: ({ event }) => !!event.data.retries, actions: "resume" },
            "run.cancelling": "cancelling",
            "run.completed": { target: "completed", actions: assign({ output: ({ event }) => event.data.output }) },
            "run.failing": { target: "failing", actions: "noteFailure" },
            "run.failed": { target: "failed", actions: "noteFailure" },
          },
        },
        failing: {
          description: "Only its compensations move.",
          on: {
            "run.failed": { target: "failed", actions: "noteFailure" },
            "run.cancelling": { target: "cancelling", actions: assign({ error: undefined, output: undefined }) },
          },
        },
        cancelling: {
          on: { "run.cancelled": "cancelled", "run.failed": { target: "failed", actions: "noteFailure" } },
        },
        completed: ended,
        failed: ended,
        cancelled: ended,
      },
    },
    activity: {
      initial: "awake",
      states: {
        // A cancellation with nothing to take back just ends.
        awake: { on: { "run.forked": [{ guard: "startsNothing" }, { target: "dormant" }] } },
        dormant: {
          description: "It is a fork that nobody has set going.",
          on: {
            "run.forked": KEEP,
            "run.team_changed": KEEP,
            "run.told": KEEP,
            "run.sent": KEEP,
            "run.undone": KEEP,
            "run.redone": KEEP,
            "run.recovered": KEEP,
            "task.continued": KEEP,
            "tool.requested": KEEP,
            "tool.held": KEEP,
            "tool.in_doubt": KEEP,
            "person.released": KEEP,
            "*": "awake",
          },
        },
      },
    },
    handOver: {
      initial: "none",
      states: {
        none: { on: { "run.suspended": "suspended", "run.recovered": "cutOff" } },
        suspended: {
          description: "Its last process let go of it in good order.",
          on: { "run.suspended": KEEP, "run.notified": KEEP, "run.recovered": "cutOff", "*": "none" },
        },
        cutOff: {
          description: "It has only just been taken over from a process that stopped in the middle of its work.",
          on: { "run.recovered": KEEP, "tool.in_doubt": KEEP, "run.suspended": "suspended", "*": "none" },
        },
      },
    },
  },
});

export type RunActor = ActorRefFrom<typeof runMachine>;
export type RunModes = ReturnType<RunActor["getSnapshot"]>["value"];
export type RunPhase = RunModes["phase"];
