import type { Reply, Topic } from "../../../schemas/types.ts";

export interface Warning {
  readonly title: string;
  readonly text: string;
  readonly action: string;
}

export interface Situation {
  readonly topic: Topic;
  /** An `ask` step that takes only a yes or a no. */
  readonly isGate: boolean;
  /** No agent is there to hear of a denial and try something else. */
  readonly isToolStep: boolean;
  readonly typed: string;
}

const FAILS = "Denying fails this step, and the run may fail with it.";

const ALWAYS: Warning = {
  title: "Allow all repeats of this tool?",
  text: "This call is made, and for the rest of the run nobody is asked before the tool does something a second time.",
  action: "Allow all repeats",
};

function onApproval({ topic, isGate, typed }: Situation): Warning | undefined {
  // Only an agent whose approach is approved gets the words as an instruction.
  if (typed === "" || topic === "approach") return undefined;
  const fate = topic === "step" ? "only becomes this step's result" : "is not passed on";
  const instead = topic === "doubt" || (topic === "step" && !isGate) ? "Send answer" : "Deny";
  const text = `What you wrote ${fate}. It sets no condition, and all goes ahead as shown. If something must change, use ${instead}.`;
  return { title: "Approve it unchanged?", text, action: "Approve unchanged" };
}

function whatDenialDoes({ topic, isGate, isToolStep, typed }: Situation): string | undefined {
  if (topic === "unconfined") return "No command of this run will be carried out, so the run may fail.";
  if (topic === "compensation") return "The call is not taken back, and whatever it did stays. The run goes on.";
  if (isGate) return FAILS;
  if (topic !== "step") return topic === "doubt" || isToolStep ? FAILS : undefined;
  return typed === ""
    ? `${FAILS} To ask for a change instead, write it and use Send answer.`
    : `If this step reviews other work, that is sent back with your words. If not, ${FAILS.toLowerCase()}`;
}

/** What a person must know first, if a reply would drop their words or fail a step. */
export function warningFor(reply: Reply, situation: Situation): Warning | undefined {
  if ("text" in reply) {
    if (situation.typed === "" || reply.text.trim() === situation.typed) return undefined;
    return { title: "Send only this option?", text: "What you wrote is not sent with it.", action: "Send option" };
  }
  if (reply.always)
    return situation.typed === "" ? ALWAYS : { ...ALWAYS, text: `${ALWAYS.text} What you wrote is not sent.` };
  if (reply.approve) return onApproval(situation);
  const text = whatDenialDoes(situation);
  return text === undefined ? undefined : { title: "Deny it?", text, action: "Deny anyway" };
}
