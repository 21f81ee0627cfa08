import { binds } from "../state/ledger/binding.ts";
import type { Entry } from "../state/ledger/entry.ts";
import type { Run } from "../state/run.ts";
import type { Task } from "../state/task.ts";
import { lineOf } from "../state/under-review.ts";
import { names } from "../toolset/look-up.ts";
import { MAX_CALLS_LISTED } from "./wording.ts";

/** The open calls that an agent must know of as it starts: its own and its children's, and those that bind its tools. */
export function openCallsFor(state: Run, task: Task): Entry[] {
  const tools = state.roleOf(task)?.tools;
  if (!tools) return [];
  const found: Entry[] = [];
  for (const entry of state.ledger.looseEnds.open(undefined, task)) {
    if (!entry.isGuarded || !binds(entry, task)) continue;
    if (lineOf(entry.task).includes(task) || tools.some((name) => names(name, entry.tool))) found.push(entry);
    if (found.length > MAX_CALLS_LISTED) break;
  }
  return found.sort((a, b) => a.seq - b.seq);
}
