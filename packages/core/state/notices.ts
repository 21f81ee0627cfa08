import type { Event, Team } from "../../../schemas/types.ts";
import type { NoticeType, NotifyTarget } from "../../../schemas/upkeep.ts";

/** Something that the team's `notify` is to be told, and has not yet taken. */
export interface Notice {
  readonly id: string;
  readonly type: NoticeType;
  readonly target: NotifyTarget;
  readonly seq: number;
  readonly at: string;
}

const ANNOUNCED: Partial<Record<Event["type"], NoticeType>> = {
  "person.asked": "question",
  "run.completed": "ended",
  "run.failed": "ended",
  "run.cancelled": "ended",
};

export function noteNotices(notices: Map<string, Notice>, { notify = [] }: Team, { type, data, seq, at }: Event): void {
  if (type === "run.forked") notices.clear();
  if (type === "run.notified") notices.delete(data.notice);
  const announced = notify.length > 0 && ANNOUNCED[type];
  if (!announced) return;
  for (const [index, target] of notify.entries())
    if (target.on.includes(announced))
      notices.set(`${seq}-${index}`, { id: `${seq}-${index}`, type: announced, target, seq, at });
}
