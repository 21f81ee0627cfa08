import type { EventData, Finding, Json } from "../../../schemas/types.ts";
import type { RunState } from "../run/run-state.ts";
import type { Result } from "../state/result.ts";
import type { Task } from "../state/task.ts";
import { parseArguments } from "../toolset/arguments.ts";
import { handsOutWork } from "../toolset/builtins.ts";
import type { Detector } from "./detector.ts";

/** Less costs too little to matter. */
const LONG_CHARS = 1000;
/** Keeps a lead with thousands of children from costing their square. */
const CHILDREN_COMPARED = 50;

/** As it would stand inside a larger JSON value. */
const spelled = (value: Json): string =>
  typeof value === "string" ? JSON.stringify(value.trim()).slice(1, -1) : JSON.stringify(value);

interface Part {
  readonly text: string;
  readonly isFile: boolean;
}

/** The long parts of a reply in whose place a reference could have stood. */
function longParts({ text, calls }: EventData<"model.replied">): Part[] {
  if (calls.length === 0) return text.length < LONG_CHARS ? [] : [{ text: spelled(text), isFile: false }];
  return calls.flatMap(({ name, arguments: written }) => {
    const isFile = name === "write_file";
    if (written.length < LONG_CHARS || !(isFile || name === "finish" || handsOutWork(name))) return [];
    const args = parseArguments(written);
    return { text: spelled((isFile ? args?.content : name === "finish" ? args?.result : args) ?? null), isFile };
  });
}

function resultsAtHand(state: RunState, task: Task): Result[] {
  const children = task.plans.slice(-CHILDREN_COMPARED).flatMap(({ steps }) => steps.slice(-CHILDREN_COMPARED));
  return [...children.flatMap(({ result }) => result ?? []), ...state.resultsOf(task.context.basis)];
}

export const retyped: Detector = (state) => {
  const spellings = new Map<Result, string>();
  const spellingOf = (result: Result): string => {
    if (!spellings.has(result)) spellings.set(result, spelled(result.output));
    return spellings.get(result) ?? "";
  };
  const found: Finding[] = [];
  return {
    see(event, task) {
      if (event.type !== "model.replied") return;
      const parts = longParts(event.data);
      const role = parts.length > 0 ? state.roleOf(task) : undefined;
      // Neither an answer to a question nor an outside agent's message can hold a reference.
      if (!role || role.agent || !task.plan) return;
      // An agent that hands out no work can refer to a result only as the whole of its own.
      const holds = (part: Part, text: string): boolean =>
        role.delegates.length > 0 && !part.isFile ? part.text.includes(text) : part.text === text;
      const copied = resultsAtHand(state, task).find((result) => {
        const text = spellingOf(result);
        return text.length >= LONG_CHARS && parts.some((part) => holds(part, text));
      });
      if (!copied) return;
      const reference = `{"$from": "${copied.task.id}"}`;
      const saving = `{"tool": "write_file", "args": {"path": …, "content": ${reference}}}`;
      // A reference reaches only the steps of its own plan.
      const whose =
        copied.task.plan?.owner === task ? "Tell the role to put that work in one plan with" : "Save it with";
      const instead = parts.some((part) => part.isFile && holds(part, spellingOf(copied)))
        ? `${whose} the step ${saving}.`
        : `Tell the role to hand it on with "needs", or to finish with ${reference}.`;
      found.push({
        kind: "retyped",
        task: task.id,
        seqs: [copied.version, event.seq],
        text: `${task.id} wrote out the long result of ${copied.task.id} again, word for word.`,
        remedy: `${instead} That costs almost no tokens, and cannot garble it.`,
      });
    },
    findings: () => found,
  };
};
