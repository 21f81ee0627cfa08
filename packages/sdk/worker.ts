import { randomBytes } from "node:crypto";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ArtelError } from "../../schemas/errors.ts";
import type { ShiftStart, WorkerNews } from "../hosting/held-partition.ts";
import type { Member } from "../hosting/partitions.ts";
import { Partitions } from "../hosting/partitions.ts";
import { queueShifts } from "../hosting/queue/queue-shift.ts";
import { runShifts } from "../hosting/run-shift.ts";
import { isPassing, type KafkaAddress, kafkaType, Link, readSettings } from "../log/kafka/driver/index.ts";
import { Membership } from "../log/kafka/driver/membership.ts";
import { KafkaKnowledgeLog } from "../log/kafka/knowledge-log.ts";
import { type Layout, openLayout, openQueue, queueGroup, readLayout, workerGroup } from "../log/kafka/layout.ts";
import { PartitionLog } from "../log/kafka/partition-log.ts";
import { QueueClient, type QueueLoad } from "../log/kafka/queues/queue-client.ts";
import { QueuePartition, type QueueParts } from "../log/kafka/queues/queue-partition.ts";
import { SignalSender } from "../log/kafka/signals.ts";
import { makeDataFolder } from "../log/sqlite/driver/index.ts";
import { systemClock } from "../runtime/clock.ts";
import { Slots } from "../runtime/index.ts";
import { Line } from "../runtime/slots.ts";
import { realOrGiven } from "../workspaces/paths.ts";
import { admission } from "./admit.ts";
import { openKnowledge } from "./knowledge.ts";
import { StandIns } from "./stand-ins.ts";
import { programOf, type TeamParts } from "./team-parts.ts";
import { type Wiring, type WiringOptions, wire } from "./wiring.ts";

export interface WorkerOptions
  extends KafkaAddress,
    Pick<WiringOptions, "data" | "clock" | "observer" | "service" | "onWarning"> {
  /** The gateways' folder of workspaces. */
  readonly workspaces?: string | undefined;
  readonly teams?: readonly TeamParts[] | undefined;
  /** With it, the worker makes the calls of this queue, and owns no runs. */
  readonly queue?: string | undefined;
  /** How many runs it works on at once, or how many calls of its queue. The others wait their turn. */
  readonly maxRuns?: number | undefined;
  /** How long a partition that is being handed on waits for its `once` calls. */
  readonly drainLimitMs?: number | undefined;
  /** How long the records of a deleted run may stay in the topics. */
  readonly eraseLimitMs?: number | undefined;
  readonly report?: ((news: WorkerNews) => void) | undefined;
  /** Gives up waiting for brokers that are away at the start. */
  readonly signal?: AbortSignal | undefined;
}

const DEFAULT_MAX_RUNS = 500;
const DEFAULT_DRAIN_LIMIT_MS = 5 * 60_000;
const DEFAULT_ERASE_LIMIT_MS = 30 * 24 * 60 * 60_000;
const CONNECT_RETRY_MS = 1000;

/** Does the work in the partitions that its consumer group gives it. */
export interface Worker {
  /** Whether it is in the group, and is not stopping. */
  isReady(): boolean;
  load(): { readonly partitions: number; readonly workingRuns: number; readonly queuedRuns: number };
  /** Of the calls that its own runs have on each queue. */
  queues(): ReadonlyMap<string, QueueLoad>;
  /** Hands each partition on as soon as it has no `once` call in flight. */
  close(): Promise<void>;
}

/** Worktrees, snapshots and changes lie where every worker and gateway finds them. No run's id begins with a dot. */
export const sharedData = (workspaces: string): string => resolve(workspaces, ".artel");

interface Common {
  readonly reads: Link;
  readonly layout: Layout;
  readonly wiring: Wiring;
  readonly maxRuns: number;
  readonly drainLimitMs: number;
  readonly eraseLimitMs: number;
  readonly report: (news: WorkerNews) => void;
}

type Duty = Omit<Worker, "queues">;

function ownRuns(
  { wiring, maxRuns, reads, layout, drainLimitMs, eraseLimitMs, report }: Common,
  queues: QueueClient,
): Duty {
  const line = new Line();
  const clock = systemClock;
  const open = ({ partition, fail }: ShiftStart): Promise<PartitionLog> =>
    PartitionLog.open({
      eraseLimitMs,
      reads,
      layout,
      partition,
      queues,
      onFailure: fail,
      onDeadLetter: (reason) => report({ type: "dead_letter", partition, reason }),
      onProblem: (error, run) => report({ type: "problem", error, partition, run }),
    });
  const partitions = new Partitions({
    join: (member) => new Membership(reads.settings, workerGroup(layout), member),
    begin: runShifts({ open, adapters: wiring, line, maxRuns, isService: true, clock, drainLimitMs, report }),
    clock,
    report,
  });
  return {
    isReady: () => partitions.isReady,
    load: () => ({ partitions: partitions.count, workingRuns: line.granted, queuedRuns: line.waiting }),
    close: () => partitions.close(),
  };
}

function serveQueue(
  { wiring, maxRuns, reads, layout, drainLimitMs, report }: Common,
  queue: string,
  standIns: StandIns,
  { teams, workspaces = "workspaces" }: WorkerOptions,
): Duty {
  const own = teams && new Map(teams.map(({ recorded }) => [recorded.name, recorded]));
  const group = queueGroup(layout, queue);
  const context = {
    queue,
    worker: `${hostname()}-${process.pid}-${randomBytes(3).toString("hex")}`,
    ports: wiring.ports,
    slots: new Slots(),
    maxCalls: maxRuns,
    admit: admission({ queue, teams: own, standIns, workspaces: realOrGiven(workspaces) }, wiring),
  };
  const parts: QueueParts = {
    queue,
    reads,
    layout,
    group,
    onErased: (run) => standIns.dropRun(run),
    onRunFailure: (error, run) => report({ type: "problem", error, run }),
  };
  const begin = queueShifts({
    ...context,
    open: (partition, listener) => new QueuePartition(partition, parts, listener),
    dropFolders: (partition) => standIns.dropPartition(partition),
    drainLimitMs,
    report,
  });
  const join = (member: Member): Membership => new Membership(reads.settings, group, member);
  const partitions = new Partitions({ join, begin, clock: systemClock, report });
  return {
    isReady: () => partitions.isReady,
    load() {
      const calls = partitions.shifts.reduce((sum, { worker }) => sum + worker.openCalls, 0);
      return {
        partitions: partitions.count,
        workingRuns: Math.min(calls, maxRuns),
        queuedRuns: Math.max(calls - maxRuns, 0),
      };
    },
    close: () => partitions.close().finally(() => standIns.close()),
  };
}

/** Waits for brokers that are away, and rejects for settings or topics that can never work. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const {
    queue,
    workspaces,
    maxRuns = DEFAULT_MAX_RUNS,
    drainLimitMs = DEFAULT_DRAIN_LIMIT_MS,
    eraseLimitMs = DEFAULT_ERASE_LIMIT_MS,
    report = () => {},
  } = options;
  const settings = readSettings(options);
  const data = resolve(options.data);
  makeDataFolder(data);
  const reads = new Link(settings);
  try {
    const layout = await connect(reads, options);
    const signals = new SignalSender(settings, layout);
    const queues = new QueueClient(reads, layout, (error) => report({ type: "problem", error }));
    const library = new KafkaKnowledgeLog(settings, async () => layout, { isReadOnly: queue !== undefined });
    const standIns = queue === undefined ? undefined : new StandIns(data, layout.partitionOf);
    await standIns?.sweep().catch((error) => report({ type: "problem", error }));
    const wiringOptions: WiringOptions = {
      ...options,
      ...(workspaces !== undefined && { hidden: [resolve(workspaces)], worktrees: sharedData(workspaces) }),
      data,
      queues,
      knowledge: openKnowledge({ data, log: library }),
      standIns: standIns?.folder,
      program: programOf(() => options.teams ?? []),
      isReplaceable: true,
      // Each run has a workspace of its own, and a frozen worker's lock on it would hold the next owner up.
      sharedAcrossProcesses: false,
    };
    const wiring = await wire(wiringOptions, { signalled: (signal) => signals.send(signal) });
    // A queue's workers read scripts too, and cannot do this themselves. The next read reports a fault that lasts.
    if (queue === undefined) wiring.knowledge.upgrade().catch(() => {});
    const common = { reads, layout, wiring, maxRuns, drainLimitMs, eraseLimitMs, report };
    const duty =
      queue !== undefined && standIns ? serveQueue(common, queue, standIns, options) : ownRuns(common, queues);
    return {
      ...duty,
      queues: () => queues.load(),
      async close() {
        await duty.close();
        for (const part of [queues, signals]) part.close();
        await wiring.close();
        reads.close();
      },
    };
  } catch (error) {
    reads.close();
    throw error;
  }
}

const noTopics = (prefix: string, queue: string): ArtelError =>
  new ArtelError(
    "unavailable",
    `${prefix}.meta, ${prefix}.queue.${queue} or ${prefix}.answers.${queue} is not there yet, or this user may not see it.`,
    "The first call of the queue creates its topics. If there has been one, check the ACLs.",
  );

async function connect(link: Link, { queue, report, signal }: WorkerOptions): Promise<Layout> {
  for (;;) {
    try {
      if (queue === undefined) return await openLayout(link);
      const layout = await readLayout(link);
      await openQueue(link, layout, queue);
      return layout;
    } catch (error) {
      const isDenied = queue !== undefined && kafkaType(error) === "TOPIC_AUTHORIZATION_FAILED";
      if (!isDenied && !isPassing(error)) throw error;
      report?.({ type: "problem", error: isDenied ? noTopics(link.settings.prefix, queue) : error });
      await sleep(CONNECT_RETRY_MS, undefined, { signal });
    }
  }
}
