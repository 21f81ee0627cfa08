// How long `artel --help` takes, against a Node that does nothing. The two are started in turn, so that both meet the
// same load, and each is given by its median.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const ARTEL = fileURLToPath(new URL("../../dist/services/cli/main.js", import.meta.url));
const ROUNDS = 31;
const TARGET = 4;

function timeMs(...args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { stdio: "ignore" });
  return performance.now() - start;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export default async function () {
  const rounds = Array.from({ length: ROUNDS }, () => ({ bare: timeMs("-e", "0"), help: timeMs(ARTEL, "--help") }));
  const [bareMs, helpMs] = ["bare", "help"].map((key) => median(rounds.map((round) => round[key])));
  const ratio = helpMs / bareMs;
  return [
    { measure: "`artel --help`", value: helpMs, unit: "ms" },
    {
      measure: "`artel --help` against bare Node",
      value: ratio,
      unit: "times",
      target: `under ${TARGET}`,
      met: ratio < TARGET,
    },
  ];
}
