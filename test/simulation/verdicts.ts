import type { Event } from "../../schemas/events.ts";
import type { PlannedStep } from "../../schemas/step.ts";
import { check } from "./check.ts";
import { lineOf, type Tree } from "./tree.ts";

/** Judges that no run completes, and no person is asked at a step, on the word of a check that saw older files. */
export class Verdicts {
  readonly #steps = new Map<string, PlannedStep & { parent: string | undefined }>();
  /** By task: its call, and when it was made. */
  readonly #calls = new Map<string, { call: string; seq: number }>();
  readonly #passed = new Set<string>();
  readonly #passedSeqs = new Map<string, number>();
  readonly #landing = new Set<string>();
  readonly #tree: Tree;
  #changedSeq = 0;
  /** It had completed, and has since only been asked questions. */
  #isOnlyAsked = false;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  see(event: Event, at: string) {
    const { type, data, seq, task = "" } = event;
    if (type === "plan.started" || type === "plan.revised")
      for (const step of data.steps) this.#steps.set(step.taskId, { ...step, parent: event.task });
    if (type === "task.landing") this.#landing.add(task);
    else if (type !== "workspace.changed") this.#landing.delete(task);
    if (type === "workspace.changed" && !this.#isCheck(task) && this.#isInWorkspace(task)) this.#changedSeq = seq;
    if (["run.undone", "run.redone", "run.compared"].includes(type) && "count" in data && data.count > 0)
      this.#changedSeq = seq;
    if (this.#isCheck(task)) this.#followCheck(event, task);
    const isAsked = type === "person.asked" && data.topic === "step" && this.#steps.get(task)?.parent === undefined;
    if (type === "run.said" && data.afterEnd) this.#isOnlyAsked = true;
    const isWork = type === "workspace.changed" || (type === "task.started" && !data.forMessage);
    if (isWork || type === "task.followed_up") this.#isOnlyAsked = false;
    if ((type === "run.completed" && !this.#isOnlyAsked) || (isAsked && !this.#calls.has(task))) this.#checkPasses(at);
    if (type === "run.completed") this.#isOnlyAsked = false;
    if (isAsked) this.#calls.set(task, { call: "", seq });
    else if (type === "task.started" && this.#steps.get(task)?.ask) this.#calls.delete(task);
  }

  #followCheck({ type, data, seq }: Event, task: string) {
    if (type === "tool.requested" && !data.onFoundFiles)
      this.#calls.set(task, { call: data.call.name + data.call.arguments, seq });
    const made = this.#calls.get(task);
    if (type === "tool.started" && made) made.seq = seq;
    if (type === "task.completed" && !data.rework && made) {
      this.#passed.add(task);
      this.#passedSeqs.set(made.call, Math.max(made.seq, this.#passedSeqs.get(made.call) ?? 0));
    } else if (["task.completed", "task.invalidated", "task.sent_back"].includes(type) || "feedback" in data)
      this.#passed.delete(task);
  }

  #checkPasses(at: string) {
    for (const id of this.#passed) {
      // Whether a lead still goes by its child's check is for the specs to say.
      const isOfTeams = lineOf(this.#tree.get(id)).every(({ parent, isOfTeam }) => !parent || isOfTeam);
      if (!isOfTeams) continue;
      const seq = this.#passedSeqs.get(this.#calls.get(id)?.call ?? "") ?? 0;
      check(
        seq > this.#changedSeq,
        "verdicts",
        `${at}: "${id}" ran at ${seq}, and files changed at ${this.#changedSeq}`,
      );
    }
  }

  #isCheck(id: string): boolean {
    const step = this.#steps.get(id);
    if (step?.item) return this.#isCheck(step.parent ?? "");
    return !!step?.tool && !!step.reviews?.length;
  }

  #isInWorkspace(id: string | undefined, isMerge = this.#landing.has(id ?? "")): boolean {
    const step = this.#steps.get(id ?? "");
    if (!step) return true;
    const isIsolated = !step.each && this.#tree.teamOf(id).roles[step.role ?? ""]?.workspace === "isolated";
    return (isMerge || !isIsolated) && this.#isInWorkspace(step.parent, false);
  }
}
