import { compensation } from "../../packages/core/kinds/compensation/index.ts";
import { STEP_KINDS } from "../../packages/core/kinds/index.ts";
import * as steps from "../../packages/core/kinds/steps.ts";
import { planMachine } from "../../packages/core/state/plan-chart.ts";
import { runMachine } from "../../packages/core/state/run-chart.ts";
import { code, entry, list, page } from "./markdown.mjs";
import { commentOf } from "./source.mjs";

const withInner = (node) => [node, ...Object.values(node.states).flatMap(withInner)];

/** Between the states directly inside `parent`, and out of it. What happens within one of them has no arrow. */
function arrowsIn(parent) {
  const shown = (node) => (node.parent === parent || !node.parent.parent ? node : shown(node.parent));
  return Object.values(parent.states).flatMap((from) =>
    withInner(from)
      .filter((node) => node === from || from.id !== "working")
      .flatMap((node) => [...node.transitions])
      .flatMap(([type, transitions]) =>
        transitions.flatMap(({ target }) => (target ? { type, to: shown(target[0]) } : [])),
      )
      .filter(({ to }) => to !== from)
      .map(({ type, to }) => ({ from: from.key, to: to.key, type: type === "*" ? "most events" : type })),
  );
}

function linesOf(parent) {
  const labels = new Map();
  for (const { from, to, type } of arrowsIn(parent))
    labels.set(`${from} --> ${to}`, [...(labels.get(`${from} --> ${to}`) ?? []), type]);
  const arrows = [...labels].map(([arrow, types]) => `${arrow}: ${types.join(", ")}`);
  return [`[*] --> ${parent.config.initial}`, ...arrows];
}

const diagram = (lines) => ["```mermaid", "stateDiagram-v2", ...lines.map((line) => `  ${line}`), "```"].join("\n");

const region = (node) => [`state ${node.key} {`, ...linesOf(node).map((line) => `  ${line}`), "}"];

const state = ({ key, description, states }) => entry(key, [states.waiting && "may wait"], description);

/** With what each state says of itself. */
function kind({ chart, key }, comment) {
  const { working } = chart().states;
  return [
    key ? `## A step with ${code(key)}` : "## A compensation",
    comment,
    diagram(linesOf(working)),
    list(Object.values(working.states), state),
  ];
}

export default page(
  "Statecharts",
  "The run, each plan and each task is a state machine: see [Architecture](../architecture.md). " +
    "An event that leaves the state as it is has no arrow.",
  "## A run",
  commentOf("packages/core/state/run-chart.ts", "runMachine"),
  diagram(Object.values(runMachine.states).flatMap(region)),
  "## A plan",
  commentOf("packages/core/state/plan-chart.ts", "planMachine"),
  diagram(linesOf(planMachine.root)),
  "## Every step",
  commentOf("packages/core/kinds/index.ts", "STEP_KINDS"),
  diagram(linesOf(STEP_KINDS[0].chart().root)),
  Object.entries(steps).map(([name, step]) => kind(step, commentOf("packages/core/kinds/steps.ts", name))),
  kind(compensation, commentOf("packages/core/kinds/compensation/index.ts", "compensation")),
);
