import { ArtelError } from "../../../../schemas/errors.ts";
import type { CommandOf, Draft } from "../../../../schemas/types.ts";
import { event } from "../../state/rule.ts";
import { wouldRedo } from "../../task/compensating.ts";
import { resultStep, rootSteps } from "../../team/root-steps.ts";
import { quote, shortList } from "../../text.ts";
import type { RunState } from "../run-state.ts";
import { refuseWhileEnding } from "./rework.ts";
import { addressee, canBeTold } from "./tell.ts";

function refuseUnheard(state: RunState, id: string): never {
  const others = state.steps.filter((task) => task.kind.listens && canBeTold(task)).map((task) => task.id);
  const problem = `${quote(id)} of run ${state.id} is no single agent that could reply.`;
  if (others.length === 0) throw new ArtelError("conflict", problem, "Start a new run.");
  throw new ArtelError("conflict", problem, `Name one that can: ${shortList(others)}.`, { means: [{ setting: "to" }] });
}

/** The run may have no tasks yet, so this goes by its team. */
function checkResultAgent(state: RunState): void {
  const id = resultStep(state.team);
  const step = rootSteps(state.team).find((each) => each.id === id);
  if (!step || !state.kindOf(step).listens || state.root?.taskOf(id)?.isPassedOver) refuseUnheard(state, id);
}

export function say(state: RunState, { id, text, to: name, inChat }: CommandOf<"say">): Draft[] {
  refuseWhileEnding(state);
  // Whoever chats may not resume a run, and must not undo its cancellation by writing on.
  if (inChat && state.phase === "cancelled")
    throw new ArtelError("conflict", `The chat ${quote(state.id)} has been cancelled.`, "Begin a new chat.");
  const task = name === undefined ? undefined : addressee(state, name);
  if (!task) checkResultAgent(state);
  else if (!task.kind.listens) refuseUnheard(state, task.id);
  if (state.hasEnded && wouldRedo(state))
    throw new ArtelError(
      "conflict",
      `Run ${state.id} has taken its calls back, and a message would have it make them again.`,
      "If you want that, resume it or send a step back first. Otherwise start a new run.",
    );
  const afterEnd = state.phase === "completed" || undefined;
  const said = event("run.said", undefined, { text, to: task?.id, afterEnd, inChat, command: id });
  return state.hasEnded ? [event("run.resumed", undefined, {}), said] : [said];
}
