import { damagedLog } from "../../../schemas/read-event.ts";
import type { Diagnosis, Event, Finding } from "../../../schemas/types.ts";
import { RunState } from "../run/run-state.ts";
import type { Detector } from "./detector.ts";
import { endedCall } from "./ended-call.ts";
import { failures } from "./failures.ts";
import { lostContext } from "./lost-context.ts";
import { overstepped } from "./overstepped.ts";
import { repetition } from "./repetition.ts";
import { retyped } from "./retyped.ts";
import { rework } from "./rework.ts";
import { stuckCheck } from "./stuck-check.ts";
import { unanswered } from "./unanswered.ts";
import { unchecked } from "./unchecked.ts";
import { unconfirmed } from "./unconfirmed.ts";

const DETECTORS: readonly Detector[] = [
  repetition,
  unchecked,
  unconfirmed,
  lostContext,
  unanswered,
  rework,
  stuckCheck,
  retyped,
  overstepped,
  failures,
];

const SEQS_AT_EACH_END = 10;

function withFewSeqs(finding: Finding): Finding {
  const seqs = [...new Set(finding.seqs)].sort((a, b) => a - b);
  seqs.splice(SEQS_AT_EACH_END, Math.max(seqs.length - 2 * SEQS_AT_EACH_END, 0));
  return { ...finding, seqs };
}

/** What a log proves to have gone wrong, in the order in which it began. In doubt, a detector says nothing. */
export function diagnose(events: readonly Event[]): Diagnosis {
  const [first] = events;
  if (!first) throw damagedLog("it has no events");
  const state = new RunState(first);
  const detectors = DETECTORS.map((start) => start(state));
  for (const event of events.slice(1)) {
    const task = state.tasks.get(event.task ?? "");
    if (task) {
      const call = event.type === "tool.completed" ? endedCall(event, task) : undefined;
      for (const detector of detectors) detector.see?.(event, task, call);
    }
    state.apply(event);
  }
  const findings = detectors.flatMap((detector) => detector.findings()).map(withFewSeqs);
  return { findings: findings.sort((a, b) => (a.seqs[0] ?? 0) - (b.seqs[0] ?? 0)) };
}
