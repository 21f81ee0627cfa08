import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export async function timeMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(tries, measure) {
  const values = [];
  for (let index = 0; index < tries; index++) values.push(await measure(index));
  return median(values);
}

/** How much longer `large` takes than `small`, which is a tenth of the work. They take turns, to meet the same load. */
export const tenfoldRatio = (large, small) =>
  medianOf(5, async () => {
    const largeMs = await timeMs(large);
    const tenSmallMs = await timeMs(async () => {
      for (let index = 0; index < 10; index++) await small();
    });
    return (10 * largeMs) / tenSmallMs;
  });

export function folderBytes(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) =>
    statSync(join(folder, name), { throwIfNoEntry: false }),
  );
  return files.reduce((bytes, file) => bytes + (file?.isFile() ? file.size : 0), 0);
}

export const atMost = (measure, value, limit, unit = "times") => ({
  measure,
  value,
  unit,
  target: `at most ${limit.toLocaleString("en")}`,
  met: value <= limit,
});
export const atLeast = (measure, value, limit, unit = "times") => ({
  measure,
  value,
  unit,
  target: `at least ${limit.toLocaleString("en")}`,
  met: value >= limit,
});

export function printRow({ measure, value, unit = "", target = "", met }) {
  const figure = typeof value === "number" ? Number(value.toPrecision(3)).toLocaleString("en") : value;
  console.log(
    `| ${measure} | ${`${figure} ${unit}`.trim()} | ${target} | ${met === undefined ? "" : met ? "met" : "MISSED"} |`,
  );
}
