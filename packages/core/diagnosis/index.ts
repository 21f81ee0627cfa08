import { damagedLog } from "../../../schemas/read-event.ts";
import type { Diagnosis, Event, Finding } from "../../../schemas/types.ts";
import { idUnder, seenFrom, stepOfChildRun, textUnder } from "../projections/child-runs.ts";
import { RunState } from "../run/run-state.ts";
import type { Task } from "../state/task.ts";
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
import { voidedCache } from "./voided-cache.ts";

// By the modes of MAST (arXiv 2503.13657): 1.1 malformed, 1.2 overstepped, 1.3 repetition, ping_pong and retyped,
// 1.4 lost_context, 1.5 out_of_turns, 2.2 unconfirmed and unanswered, 2.5 ignored_feedback, 3.2 unchecked.
const DETECTORS: readonly Detector[] = [
  repetition,
  unchecked,
  unconfirmed,
  lostContext,
  voidedCache,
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

/** Those of a child run, under its own names. */
function findingsUnder(state: RunState, within: Task, findings: readonly Finding[]): Finding[] {
  return findings.flatMap((finding) => {
    const task = state.tasks.get(finding.task);
    if (!task || !seenFrom(within, task)) return [];
    // A remedy is carried out on the holder, so it keeps the holder's names.
    return { ...finding, task: idUnder(within, task.id), text: textUnder(state, within, finding.text) };
  });
}

/**
 * What a log proves to have gone wrong, in the order in which it began. In doubt, a detector says nothing.
 * `run` may be one of its child runs.
 */
export function diagnose(events: readonly Event[], run?: string): Diagnosis {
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
  const all = detectors.flatMap((detector) => detector.findings()).map(withFewSeqs);
  const within = stepOfChildRun(state, run ?? state.id);
  const findings = within ? findingsUnder(state, within, all) : all;
  return { findings: findings.sort((a, b) => (a.seqs[0] ?? 0) - (b.seqs[0] ?? 0)) };
}
