import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { compensation } from "../../packages/core/kinds/compensation/index.ts";
import { STEP_KINDS } from "../../packages/core/kinds/index.ts";
import { planMachine } from "../../packages/core/state/plan-chart.ts";
import { runMachine } from "../../packages/core/state/run-chart.ts";

const PAGE = fileURLToPath(new URL("../../docs/architecture.md", import.meta.url));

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

/** With what each state says of itself. */
function ofKind({ chart }) {
  const { working } = chart().states;
  const states = Object.values(working.states).map(
    ({ key, description, states }) => `- \`${key}\`${states.waiting ? " (may wait)" : ""}: ${description}`,
  );
  return [chart().root.description, `${diagram(linesOf(working))}\n${states.join("\n")}`];
}

const CHARTS = Object.fromEntries([
  ["run", diagram(Object.values(runMachine.states).flatMap(region))],
  ["plan", diagram(linesOf(planMachine.root))],
  ["step", diagram(linesOf(STEP_KINDS[0].chart().root))],
  ...[...STEP_KINDS, compensation].map(ofKind),
]);

test("the charts of the architecture page are those of the machines (`npm run charts` draws them)", async () => {
  const page = readFileSync(PAGE, "utf8").replace(
    /<!-- chart: (\w+) -->\n(?:```mermaid[^`]*```\n(?:- .*\n)*)?/g,
    (_, id) => `<!-- chart: ${id} -->\n${CHARTS[id]}\n`,
  );
  await expect(page).toMatchFileSnapshot(PAGE);
});
