import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { sideTurn } from "../../packages/core/kinds/answer/index.ts";
import { eachOf } from "../../packages/core/kinds/each/index.ts";
import { STEP_KINDS } from "../../packages/core/kinds/index.ts";
import { planMachine } from "../../packages/core/state/plan-chart.ts";
import { runMachine } from "../../packages/core/state/run-chart.ts";
import { LIFECYCLE, STOPS } from "../../packages/core/task/lifecycle.ts";

const PAGE = fileURLToPath(new URL("../../docs/architecture.md", import.meta.url));

const arrowsOf = (machine) =>
  Object.values(machine.states).flatMap((node) =>
    [...node.transitions].flatMap(([type, transitions]) =>
      transitions.flatMap(({ target }) => (target ? { from: node.key, to: target[0].key, type } : [])),
    ),
  );

function diagram(start, arrows) {
  const labels = new Map();
  for (const { from, to, type } of arrows)
    labels.set(`${from} --> ${to}`, [...(labels.get(`${from} --> ${to}`) ?? []), type]);
  const lines = [`[*] --> ${start}`, ...[...labels].map(([arrow, types]) => `${arrow}: ${types.join(", ")}`)];
  return ["```mermaid", "stateDiagram-v2", ...lines.map((line) => `  ${line}`), "```"].join("\n");
}

const isShared = ({ from }) => from in LIFECYCLE;
const isExit = ({ type }) => type in STOPS || type === "message.undeliverable";
const ofKind = ({ chart }) => [
  chart.id,
  diagram(
    "ready",
    arrowsOf(chart).filter((each) => !isShared(each) && !isExit(each)),
  ),
];

const CHARTS = Object.fromEntries([
  ["run", diagram("running", arrowsOf(runMachine))],
  ["plan", diagram("running", arrowsOf(planMachine))],
  ["step", diagram("pending", arrowsOf(STEP_KINDS[0].chart).filter(isShared))],
  ...[...STEP_KINDS, eachOf(STEP_KINDS[0]), sideTurn].map(ofKind),
]);

test("the charts of the architecture page are those of the machines (`npm run charts` draws them)", async () => {
  const page = readFileSync(PAGE, "utf8").replace(
    /<!-- chart: (\w+) -->\n(?:```mermaid[^`]*```\n)?/g,
    (_, id) => `<!-- chart: ${id} -->\n${CHARTS[id]}\n`,
  );
  await expect(page).toMatchFileSnapshot(PAGE);
});
