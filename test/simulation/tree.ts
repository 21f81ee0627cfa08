import type { Event } from "../../schemas/events.ts";
import type { PlannedStep } from "../../schemas/step.ts";
import type { Team } from "../../schemas/team.ts";

export interface Branch {
  readonly id: string;
  /** An item has the rest of its list's step. */
  step: PlannedStep;
  readonly parent: Branch | undefined;
  /** It is one of a child team's own steps. */
  readonly isOfTeam: boolean;
  /** A later list or plan lacks it. */
  isDropped: boolean;
}

export const lineOf = (branch: Branch | undefined): Branch[] => (branch ? [...lineOf(branch.parent), branch] : []);

/** Who works for whom, and in which team, as the auditors read it from the log. */
export class Tree {
  team!: Team;
  readonly #branches = new Map<string, Branch>();
  readonly #plans = new Map<string, { readonly isOfTeam: boolean; readonly members: Set<Branch> }>();
  readonly #paused = new Set<string>();

  see(event: Event) {
    if (event.type === "run.started" || event.type === "run.team_changed") this.team = event.data.team;
    if (event.type === "plan.paused") this.#paused.add(event.data.plan);
    else if (event.type !== "plan.revised" && "plan" in event.data) this.#paused.delete(event.data.plan);
    if (event.type !== "plan.started" && event.type !== "plan.revised") return;
    const isOfTeam = event.type === "plan.started" && event.data.mode === "team";
    const plan = this.#plans.get(event.data.plan) ?? { isOfTeam, members: new Set<Branch>() };
    this.#plans.set(event.data.plan, plan);
    const parent = this.get(event.task);
    // Early items join those that are there.
    if (!event.data.early) for (const member of plan.members) member.isDropped = true;
    for (const written of event.data.steps) {
      const step = written.item ? { ...parent?.step, each: undefined, when: undefined, ...written } : written;
      const id = step.taskId;
      const branch = this.get(id) ?? { id, step, parent, isOfTeam: plan.isOfTeam, isDropped: false };
      Object.assign(branch, { step, isDropped: false });
      this.#branches.set(id, branch);
      plan.members.add(branch);
    }
  }

  get(id: string | undefined): Branch | undefined {
    return this.#branches.get(id ?? "");
  }

  /** Whether it works in a paused plan, or under a task that does. */
  isPaused(id: string | undefined): boolean {
    const line = lineOf(this.get(id));
    return [...this.#paused].some((plan) => line.some((branch) => this.#plans.get(plan)?.members.has(branch)));
  }

  /** The steps whose teams it works in, from the top down. */
  teamStepsOf(id: string | undefined): Branch[] {
    return lineOf(this.get(id)).flatMap(({ isOfTeam, parent }) => (isOfTeam && parent) || []);
  }

  teamUnder(branch: Branch | undefined): Team {
    return this.team.teams?.[branch?.step.team ?? ""] ?? this.team;
  }

  teamOf(id: string | undefined): Team {
    return this.teamUnder(this.teamStepsOf(id).at(-1));
  }

  roleOf(id: string | undefined): Team["roles"][string] | undefined {
    return this.teamOf(id).roles[this.get(id)?.step.role ?? ""];
  }

  /** The least of its own team's and of those that this works for. */
  limitOf(id: string | undefined, name: "depth" | "children" | "reworks"): number {
    const teams = [this.team, ...this.teamStepsOf(id).map((step) => this.teamUnder(step))];
    return Math.min(...teams.map(({ limits }) => limits[name]));
  }
}
