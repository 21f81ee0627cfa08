import type { Event, EventType } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { isBuiltin, touchesWorkspace } from "../toolset/builtins.ts";
import { findTool } from "../toolset/look-up.ts";
import { isCheck, isJudge, stepOf } from "./judges.ts";
import { claimOf, isolationOf, worksWithoutFolder } from "./place.ts";
import type { Run } from "./run.ts";
import type { Task } from "./task.ts";

/** The isolated task in whose copy something happens, or `WORKSPACE`. */
export type Site = string;
export const WORKSPACE: Site = "";

export const siteOf = (state: Run, task: Task | undefined): Site => isolationOf(state, task).at(-1) ?? WORKSPACE;

export interface Change {
  readonly seq: number;
  /** A task, or words for a cause outside the run's tasks. */
  readonly by: Task | string;
  readonly site: Site;
  readonly paths: readonly string[];
  /** Whether it may have changed files that `paths` does not name. */
  readonly isPartial: boolean;
  /** It is none of the run's changes, and so in no diff. */
  readonly isForeign?: boolean;
}

/** The files that a check or review went by. */
export interface Sight {
  readonly seq: number;
  readonly site: Site;
  /** Equal for checks that make the same call. */
  readonly call?: string | undefined;
  readonly snapshot?: string | undefined;
}

const CUTS_WORK_SHORT: ReadonlySet<EventType> = new Set([
  "tool.in_doubt",
  "task.failed",
  "task.sent_back",
  "task.invalidated",
  "task.cancelled",
  "call.undelivered",
] as const);

function writesFiles(state: Run, task: Task, name: string): boolean {
  const tool = findTool(task.kind.tools(state, task), name);
  if (!tool || tool.effect === "none" || worksWithoutFolder(tool, state.teamOf(task))) return false;
  return !isBuiltin(name) || touchesWorkspace(name);
}

export function isWriting(state: Run, task: Task): boolean {
  if (task.state === "landing") return claimOf(state, task) === "isolated";
  if (task.is("thinking")) return state.roleOf(task)?.agent?.command !== undefined;
  return task.context.calls.some(
    ({ running }) => running && running.retryAtMs === undefined && writesFiles(state, task, running.tool),
  );
}

const groupOf = ({ by }: Change): Task | string => (typeof by === "string" ? by : stepOf(by));

/** What the log says of the files: who changed which, and what each check and review saw. */
export class FileLog {
  /** All but those of checks, which outdate no verdict. */
  readonly changes: Change[] = [];
  /** The checks and reviewers that have started, each with what it saw last. */
  readonly sights: Map<Task, Sight> = new Map();
  /** The tasks that have changed files, checks too. */
  readonly byTask: Map<Task, Change[]> = new Map();
  /** The snapshot of the files as the run found them. */
  found: string | undefined;
  /** By site: its latest change, and the latest that another step made. */
  readonly #latest: Map<Site, readonly [Change, Change | undefined]> = new Map();
  /** What a task's verdict will hold for, if it comes to one. */
  readonly #looking: Map<Task, Sight> = new Map();
  /** By site and call, the seq of the latest files on which it passed. */
  readonly #passes: Map<string, number> = new Map();

  /** The seq of the site's latest change, or 0. Those of the step `except` do not count. */
  changedSeq(site: Site, except?: Task): number {
    const [latest, ofAnother] = this.#latest.get(site) ?? [];
    return (latest && groupOf(latest) === except ? ofAnother : latest)?.seq ?? 0;
  }

  changesSince(seq: number): Change[] {
    return this.changes.slice(this.changes.findLastIndex((change) => change.seq <= seq) + 1);
  }

  /** The seq of the latest files on which this call passed there, whichever check made it, or 0. */
  passedSeq(site: Site, call: string | undefined): number {
    return this.#passes.get(`${site} ${call}`) ?? 0;
  }

  /** Call it before the event is applied. */
  note(state: Run, event: Event, task: Task | undefined): void {
    const { type, data, seq } = event;
    if (type === "run.recovered" || type === "run.resumed") {
      for (const each of state.busy) this.#noteCutOff(state, each, seq);
    } else if (type === "run.forked" && data.hasLaterFiles) {
      this.#add({ seq, by: "the run that this is a fork of", site: WORKSPACE, paths: [], isPartial: true });
    } else if ((type === "run.undone" || type === "run.redone") && data.count > 0) {
      const by = type === "run.undone" ? "an undo" : "a redo";
      this.#add({ seq, by, site: WORKSPACE, paths: data.paths, isPartial: data.count > data.paths.length });
    } else if (type === "run.compared" && (data.count > 0 || data.gap)) {
      const isPartial = data.count > data.paths.length;
      this.#add({
        seq,
        by: "someone outside this run",
        site: WORKSPACE,
        paths: data.paths,
        isPartial,
        isForeign: true,
      });
    }
    if (type === "run.forked") this.found ??= data.snapshot;
    if (!task) return;
    if (type === "workspace.changed") {
      const { paths, count } = data;
      this.#add({ seq, by: task, site: writingSite(state, task), paths, isPartial: count > paths.length });
    } else if ((type === "workspace.acquired" || type === "workspace.captured") && this.byTask.size === 0)
      this.found ??= data.snapshot;
    else if (type === "tool.started") this.#noteCall(state, task, event);
    else if (CUTS_WORK_SHORT.has(type)) this.#noteCutOff(state, task, seq);
    if (isJudge(task)) this.#noteJudge(state, task, event);
  }

  /** What an isolated task does itself is recorded only when it is merged. */
  #noteCall(state: Run, task: Task, { seq, data }: Event<"tool.started">): void {
    if (task.everyPlan.length > 0 && claimOf(state, task) === "isolated" && writesFiles(state, task, data.tool))
      this.#add({ seq, by: task, site: task.id, paths: [], isPartial: true });
  }

  /** Work that is cut off never reports what it changed. */
  #noteCutOff(state: Run, task: Task, seq: number): void {
    if (isWriting(state, task))
      this.#add({ seq, by: task, site: writingSite(state, task), paths: [], isPartial: true });
  }

  #noteJudge(state: Run, task: Task, { type, data, seq }: Event): void {
    const look = (call?: string): unknown => this.#looking.set(task, { seq, site: siteOf(state, task.parent), call });
    if (type === "task.started") look();
    // A reviewer is prepared again for each step of a playbook, and is then shown no new diff.
    else if (type === "task.preparing" && task.context.transcript?.last.kind === "briefing") look();
    else if (type === "tool.started" && isCheck(task) && !task.context.isOnFoundFiles)
      look(`${data.tool} ${task.context.calls[0]?.arguments}`);
    else if (type === "tool.completed" && data.snapshot) this.#noteSnapshot(task, data.snapshot);
    else if (type === "task.completed" && !data.rework) this.#noteVerdict(task);
  }

  #noteSnapshot(task: Task, snapshot: string): void {
    const sight = this.#looking.get(task);
    if (sight) this.#looking.set(task, { ...sight, snapshot });
  }

  #noteVerdict(task: Task): void {
    const sight = this.#looking.get(task);
    if (!sight) return;
    this.sights.set(task, sight);
    if (sight.call !== undefined && sight.seq > this.passedSeq(sight.site, sight.call))
      this.#passes.set(`${sight.site} ${sight.call}`, sight.seq);
  }

  #add(change: Change): void {
    const { by, site } = change;
    if (typeof by !== "string") {
      kept(this.byTask, by, (): Change[] => []).push(change);
      if (isCheck(by)) return;
    }
    this.changes.push(change);
    const [latest, ofAnother] = this.#latest.get(site) ?? [];
    this.#latest.set(site, [change, latest && groupOf(latest) !== groupOf(change) ? latest : ofAnother]);
  }
}

/** A merge changes the folder around the task's copy. */
const writingSite = (state: Run, task: Task): Site => siteOf(state, task.state === "landing" ? task.parent : task);
