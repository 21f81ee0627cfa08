import type { Run } from "../state/run.ts";
import { amendmentsOf } from "../state/words.ts";
import { quote, shortList } from "../text.ts";

/**
 * Every agent that was to hear an amendment may have been passed over, or have had an empty list. That fails the run
 * once, and a `resume` lets it stand.
 */
export function whyUnheard(state: Run): string | undefined {
  const last = amendmentsOf(state).at(-1);
  if (!last || last.seq < state.unmetSeq) return undefined;
  const agents = state.steps.filter(({ kind }) => kind.canBeTold);
  const hears = agents.some((task) => task.context.heardSeq >= last.seq && task.kind.listens);
  if (hears || agents.some(({ hasEnded }) => !hasEnded)) return undefined;
  const done = agents.filter(({ kind, isPassedOver }) => kind.listens && !isPassedOver).map(({ id }) => id);
  const rework = done.length > 0 ? `Send one of these back with rework: ${shortList(done)}. Or resume` : "Resume";
  return `No agent had work left in which to hear the amendment ${quote(last.text)}. ${rework} the run to go on without it.`;
}
