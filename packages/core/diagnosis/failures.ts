import type { Finding } from "../../../schemas/types.ts";
import type { Task } from "../state/task.ts";
import type { Detector } from "./detector.ts";

function findingsOf({ id, role, context }: Task): Finding[] {
  const where = { task: id, seqs: [context.startedSeq, context.enteredSeq] };
  switch (context.error?.code) {
    case "invalid_output": {
      const text = `${id} gave no result of the form that was asked for, though it was told what was wrong.`;
      const remedy = `Show a valid result in the instructions of the role "${role}", or ask for a simpler form.`;
      return [{ kind: "malformed", ...where, text, remedy }];
    }
    case "turn_limit": {
      const text = `${id} used all its turns, and neither finished nor gave up.`;
      const remedy = `Say in its task when the work is done. If it was getting somewhere, raise "turns" for the role "${role}".`;
      return [{ kind: "out_of_turns", ...where, text, remedy }];
    }
    default:
      return [];
  }
}

/** Failures that were an agent's own doing, and that still stand. A step with `each` only repeats its items'. */
export const failures: Detector = (state) => ({
  findings: () => state.steps.filter((task) => task.state === "failed" && task.role !== undefined).flatMap(findingsOf),
});
