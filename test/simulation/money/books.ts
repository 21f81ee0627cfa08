import type { Event } from "../../../schemas/events.ts";
import type { Summary } from "../../../schemas/summary.ts";
import { check } from "../check.ts";
import type { Tree } from "../tree.ts";
import type { Transfer, Try } from "./bank.ts";

/** A judge of what the bank does for a run and its forks. It sees no key, and shares no code with the core. */
export interface Books {
  /** Each event that a run writes itself. */
  see(event: Event, log: readonly Event[]): void;
  /** Just after its `tool.started`. */
  seeStart?(made: Try, log: readonly Event[]): void;
  /** `isWanted`: the process that made the call holds that it needs approval. */
  seePayment?(made: Try, log: readonly Event[], isWanted: boolean): void;
  seeRest(summary: Summary, tree: Tree, log: readonly Event[]): void;
}

export const teamAt = (log: readonly Event[], seq: number) =>
  (
    log.findLast((event) => event.seq < seq && (event.type === "run.started" || event.type === "run.team_changed")) as
      | Event<"run.started">
      | Event<"run.team_changed">
  ).data.team;

export const describe = ({ run, seq, task, tool, args }: Try): string =>
  `${tool} ${JSON.stringify(args)} (${run}, event ${seq}, "${task}")`;

/** Each payment that a run made has a line of its own in its `effects`, as `done` or `unknown`. */
export function checkRecorded({ id, effects }: Summary, tree: Tree, transfers: readonly Transfer[]): void {
  const name = ({ task, tool, args }: Pick<Try, "task" | "tool" | "args">) => `${task} ${tool} ${JSON.stringify(args)}`;
  const lines = effects.filter(({ outcome }) => outcome !== "not_done").map(name);
  for (const { paidBy } of transfers) {
    if (paidBy?.run !== id) continue;
    // What a compensation or a child team does is its step's.
    const [own = ""] = paidBy.task.split("~");
    const index = lines.indexOf(name({ ...paidBy, task: tree.teamStepsOf(own)[0]?.id ?? own }));
    check(index >= 0, "unrecorded", `the bank paid ${describe(paidBy)}, and the summary does not say that it may have`);
    lines.splice(index, 1);
  }
}
