import type { Finding } from "../../../schemas/types.ts";
import { kept } from "../kept.ts";
import { resultStep } from "../team/root-steps.ts";
import { excerpt, shortList } from "../text.ts";
import type { Detector } from "./detector.ts";

const SHOWN_CHARS = 200;

export const unconfirmed: Detector = (state) => ({
  findings() {
    const output = state.phase === "completed" ? state.root?.taskOf(resultStep(state.team))?.result : undefined;
    if (!output) return [];
    // A person and the verifier are shown the assumptions behind what they accept.
    const judges = state.steps.filter(
      ({ step, kind, isPassedOver }) => (kind.isDoneByPerson || step.verifies) && !isPassedOver,
    );
    const accepted = new Set(judges.flatMap(({ result }) => (result && !result.rework ? result.restsOn : [])));
    const byTask = new Map<string, string[]>();
    for (const assumption of output.restsOn) {
      if (accepted.has(assumption)) continue;
      kept(byTask, assumption.task, (): string[] => []).push(`"${excerpt(assumption.text, SHOWN_CHARS)}"`);
    }
    return [...byTask].map(
      ([task, texts]): Finding => ({
        kind: "unconfirmed",
        task,
        seqs: [state.tasks.get(task)?.lastResult?.version ?? output.version, output.version],
        text: `The output rests on what ${task} assumed and nobody confirmed: ${shortList(texts)}`,
        remedy: `If that is wrong, send ${task} back with the facts. For later runs, put them in the brief, or give the role ask_user.`,
      }),
    );
  },
});
