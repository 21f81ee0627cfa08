import type { Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { siteOf } from "../state/file-log.ts";
import { isCheck } from "../state/judges.ts";
import type { Task } from "../state/task.ts";
import { asText } from "../text.ts";
import { withoutNoise } from "../verdicts/noise.ts";
import type { Detector } from "./detector.ts";

interface Streak {
  readonly output: string;
  readonly seqs: number[];
}

const finding = ({ id, step }: Task, { seqs }: Streak): Finding => ({
  kind: "stuck_check",
  task: id,
  seqs,
  text: `${id} failed the same way ${seqs.length} times, with no file changed in between.`,
  remedy: step.baseline
    ? "Look at what the check needs that the agents cannot give it, such as a dependency, a service or a permission."
    : 'Run the check without the run\'s changes. If it fails then too, give its step "baseline: true", so that a person can accept the old failures.',
});

/** A check that goes on failing, and that nobody does anything about. */
export const stuckCheck: Detector = (state) => {
  const streaks = new Map<Task, Streak[]>();
  return {
    see({ type, data, seq }, task) {
      if (type !== "task.completed" || !isCheck(task)) return;
      if (!data.rework) return void streaks.delete(task);
      const all = kept(streaks, task, (): Streak[] => []);
      const last = all.at(-1);
      const output = withoutNoise(asText(data.output));
      const isSame = last?.output === output && state.files.changedSeq(siteOf(state, task)) < (last.seqs.at(-1) ?? 0);
      if (isSame) last.seqs.push(seq);
      else all.push({ output, seqs: [seq] });
    },
    findings: () =>
      [...streaks].flatMap(([task, all]) =>
        all.filter(({ seqs }) => seqs.length > 1).map((each) => finding(task, each)),
      ),
  };
};
